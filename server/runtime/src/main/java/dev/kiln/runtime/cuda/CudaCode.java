package dev.kiln.runtime.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.v1.Kernel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** PTX that the driver has compiled and loaded. */
final class CudaCode implements Device.Code {
    private final CudaStatus status;
    private final List<Kernel> kernels;
    private final CUmodule module = new CUmodule();
    private final List<CUfunction> functions = new ArrayList<>();

    CudaCode(DeviceImage image, CudaStatus status) {
        this.status = status;
        this.kernels = image.getKernelsList();
        status.check(JCudaDriver.cuModuleLoadData(module, (image.getCode().toStringUtf8() + "\0").getBytes(UTF_8)));
        for (Kernel kernel : kernels) {
            var function = new CUfunction();
            status.check(JCudaDriver.cuModuleGetFunction(function, module, kernel.getName()), kernel.getName());
            functions.add(function);
        }
    }

    @Override
    public void launch(int kernel, LaunchSizes sizes, long[] parameters) {
        CUfunction function = functions.get(kernel);
        if (sizes.sharedBytes() > 0) {
            // A kernel gets more than 48 KiB in all only if it asks.
            status.check(JCudaDriver.cuFuncSetAttribute(
                    function, CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)
                            sizes.sharedBytes()));
        }
        LaunchSizes.Extent grid = sizes.grid();
        LaunchSizes.Extent block = sizes.block();
        status.check(JCudaDriver.cuLaunchKernel(
                function,
                (int) grid.x(),
                (int) grid.y(),
                (int) grid.z(),
                (int) block.x(),
                (int) block.y(),
                (int) block.z(),
                (int) sizes.sharedBytes(),
                null,
                pointers(kernels.get(kernel), parameters),
                null));
    }

    /** The driver wants a pointer to each parameter. */
    private static Pointer pointers(Kernel kernel, long[] words) {
        var pointers = new Pointer[kernel.getParametersCount()];
        int start = 0;
        for (int i = 0; i < pointers.length; i++) {
            int end = start + ParameterWords.of(kernel.getParameters(i).getSizeBytes());
            pointers[i] = Pointer.to(Arrays.copyOfRange(words, start, end));
            start = end;
        }
        return pointers.length == 0 ? new Pointer() : Pointer.to(pointers);
    }

    @Override
    public void close() {
        if (!status.spoiled()) {
            status.check(JCudaDriver.cuModuleUnload(module));
        }
    }
}
