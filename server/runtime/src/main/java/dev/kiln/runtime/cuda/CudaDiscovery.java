package dev.kiln.runtime.cuda;

import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Device;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Asks a driver whose library has loaded for its GPUs, and says what is wrong with it or with them. */
final class CudaDiscovery {
    private CudaDiscovery() {}

    static Cuda run(Hardware hardware) {
        int[] number = new int[1];
        boolean told = JCudaDriver.cuDriverGetVersion(number) == CUresult.CUDA_SUCCESS;
        var driver = new Driver(number[0]);
        String version = told ? driver.version() : "";
        if (told && driver.isOlderThan(Driver.OLDEST)) {
            return Cuda.failed(
                    version,
                    "NVIDIA's driver is for CUDA " + version + ", which is too old. Install "
                            + Driver.OLDEST.orLater());
        }
        int started = JCudaDriver.cuInit(0);
        int result = started == CUresult.CUDA_SUCCESS ? JCudaDriver.cuDeviceGetCount(number) : started;
        if (result == CUresult.CUDA_SUCCESS && number[0] == 0) {
            result = CUresult.CUDA_ERROR_NO_DEVICE;
        }
        if (result != CUresult.CUDA_SUCCESS) {
            return Cuda.failed(
                    version,
                    "NVIDIA's driver offers no GPU: " + CudaStatus.name(result) + ". " + remedy(result, hardware));
        }
        List<Device> devices = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (int ordinal = 0; ordinal < number[0]; ordinal++) {
            try {
                var gpu = new CudaDevice(ordinal, driver);
                gpu.obstacle().ifPresentOrElse(problems::add, () -> devices.add(gpu));
            } catch (RunError e) {
                problems.add("the query of cuda:" + ordinal + " " + e.getMessage() + ". " + hardware.remedy());
            }
        }
        return new Cuda(devices, version, problems);
    }

    private static String remedy(int result, Hardware hardware) {
        return switch (result) {
            case CUresult.CUDA_ERROR_STUB_LIBRARY ->
                "This " + Cuda.DRIVER + " is the toolkit's stub: take its directory off LD_LIBRARY_PATH";
            case CUresult.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ->
                "The library and the kernel module are of different versions: reboot after an upgrade, or take an"
                        + " old cuda-compat off LD_LIBRARY_PATH";
            case CUresult.CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE ->
                "This GPU cannot use cuda-compat: take that off LD_LIBRARY_PATH, or upgrade the driver itself";
            case CUresult.CUDA_ERROR_SYSTEM_NOT_READY -> "Start nvidia-fabricmanager, of the driver's own version";
            default ->
                Optional.ofNullable(System.getenv("CUDA_VISIBLE_DEVICES"))
                        .filter(_ ->
                                result == CUresult.CUDA_ERROR_NO_DEVICE || result == CUresult.CUDA_ERROR_INVALID_DEVICE)
                        .map(visible ->
                                "CUDA_VISIBLE_DEVICES is '" + visible + "': unset it, or name a GPU that is there")
                        .orElseGet(hardware::remedy);
        };
    }
}
