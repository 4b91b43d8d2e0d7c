package dev.kiln.runtime.cuda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.DeviceImage;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import jcuda.Pointer;
import jcuda.driver.CUjit_option;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;
import jcuda.driver.JITOptions;

/** Gives the driver an image's cubin, or else its PTX, and explains a refusal. */
final class CudaLoader {
    private static final System.Logger LOG = System.getLogger(CudaLoader.class.getName());
    private static final int LOG_BYTES = 2000;
    private static final Pattern PTX_VERSION = Pattern.compile("\\.version (\\d+)\\.(\\d+)");

    /** In a note that ptxas leaves. */
    private static final Pattern CUBIN_VERSION = Pattern.compile("release (\\d+)\\.(\\d+)");

    private final CudaStatus status;
    private final Driver driver;
    private boolean warned;

    CudaLoader(CudaStatus status, Driver driver) {
        this.status = status;
        this.driver = driver;
    }

    CUmodule load(DeviceImage image) {
        var module = new CUmodule();
        if (image.getCubin().isEmpty() || !loadCubin(module, image.getCubin())) {
            loadPtx(module, image);
        }
        return module;
    }

    /** A driver may be too old for a cubin, or the GPU newer than its chip. That costs only time. */
    private boolean loadCubin(CUmodule module, ByteString cubin) {
        int result = JCudaDriver.cuModuleLoadData(module, cubin.toByteArray());
        if (result != CUresult.CUDA_SUCCESS && !warned) {
            warned = true;
            LOG.log(
                    Level.WARNING,
                    "The driver refused a cubin (" + CudaStatus.name(result) + "), so it compiles PTX in each executor"
                            + lack(cubin, CUBIN_VERSION, Driver::forCuda)
                                    .map(lack ->
                                            ": the cubin " + lack + ". Upgrade it, or set kiln.ptxas to an older ptxas")
                                    .orElse(""));
        }
        return result == CUresult.CUDA_SUCCESS;
    }

    private void loadPtx(CUmodule module, DeviceImage image) {
        byte[] ptx = image.getCode().toByteArray();
        var options = new JITOptions();
        options.putInt(CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_BYTES);
        options.putBytes(CUjit_option.CU_JIT_ERROR_LOG_BUFFER, new byte[LOG_BYTES]);
        int result = JCudaDriver.cuModuleLoadDataJIT(module, Pointer.to(Arrays.copyOf(ptx, ptx.length + 1)), options);
        if (result == CUresult.CUDA_SUCCESS) {
            return;
        }
        Optional<String> lack = lack(image.getCode(), PTX_VERSION, Driver::forPtx);
        if (lack.isPresent()) {
            throw new RunError(
                    Reason.DEVICE_NOT_AVAILABLE, "has PTX that " + lack.get() + ": " + CudaStatus.name(result));
        }
        String log =
                new String(options.getBytes(CUjit_option.CU_JIT_ERROR_LOG_BUFFER), UTF_8).split("\0", 2)[0].strip();
        status.check(result, log.isEmpty() ? image.getRefusal() : log);
    }

    /** If the version that some code states needs a newer driver, a predicate that names both. */
    private Optional<String> lack(ByteString code, Pattern version, BiFunction<Integer, Integer, Driver> oldest) {
        return version.matcher(code.toString(ISO_8859_1))
                .results()
                .findFirst()
                .map(found -> oldest.apply(Integer.valueOf(found.group(1)), Integer.valueOf(found.group(2))))
                .filter(driver::isOlderThan)
                .map(needed -> "needs NVIDIA's " + needed.orLater() + ", but this one is for CUDA " + driver.version());
    }
}
