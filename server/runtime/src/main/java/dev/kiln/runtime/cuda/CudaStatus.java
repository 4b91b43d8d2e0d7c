package dev.kiln.runtime.cuda;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import jcuda.driver.CUresult;

/** Turns the driver's result codes into errors, and remembers whether one has spoiled CUDA for this process. */
final class CudaStatus {
    private boolean spoiled;

    boolean spoiled() {
        return spoiled;
    }

    /** JCuda has no name for a code that is newer than it is. */
    static String name(int result) {
        String name = CUresult.stringFor(result);
        return name.startsWith("CUDA_") ? name : "CUDA error " + result;
    }

    void check(int result) {
        check(result, "");
    }

    void check(int result, String detail) {
        if (result == CUresult.CUDA_SUCCESS) {
            return;
        }
        String name = name(result) + (detail.isEmpty() ? "" : ": " + detail);
        throw switch (result) {
            case CUresult.CUDA_ERROR_OUT_OF_MEMORY ->
                new RunError(Reason.OUT_OF_MEMORY, "ran out of GPU memory: " + name);
            case CUresult.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ->
                new RunError(
                        Reason.INVALID_LAUNCH,
                        "has more threads in a block than the kernel's registers allow: " + name);
            case CUresult.CUDA_ERROR_UNSUPPORTED_PTX_VERSION ->
                new RunError(Reason.DEVICE_NOT_AVAILABLE, "needs a newer NVIDIA driver: " + name);
            case CUresult.CUDA_ERROR_JIT_COMPILER_NOT_FOUND ->
                new RunError(
                        Reason.DEVICE_NOT_AVAILABLE,
                        "needs the driver's libnvidia-ptxjitcompiler.so.1, which does not load. Put it on the library"
                                + " path, or set kiln.ptxas: " + name);
            case CUresult.CUDA_ERROR_INVALID_PTX ->
                new RunError(Reason.UNSUPPORTED_PROGRAM, "has PTX that the driver refused: " + name);
            case CUresult.CUDA_ERROR_ILLEGAL_ADDRESS,
                    CUresult.CUDA_ERROR_MISALIGNED_ADDRESS,
                    CUresult.CUDA_ERROR_INVALID_ADDRESS_SPACE,
                    CUresult.CUDA_ERROR_ILLEGAL_INSTRUCTION,
                    CUresult.CUDA_ERROR_INVALID_PC,
                    CUresult.CUDA_ERROR_HARDWARE_STACK_ERROR,
                    CUresult.CUDA_ERROR_ASSERT,
                    CUresult.CUDA_ERROR_LAUNCH_TIMEOUT,
                    CUresult.CUDA_ERROR_LAUNCH_FAILED ->
                spoil(Reason.PROGRAM_FAILED, "was stopped by the fault of a kernel launched before: " + name);
            default -> spoil(Reason.INTERNAL_ERROR, "failed in the CUDA driver: " + name);
        };
    }

    private RunError spoil(Reason reason, String predicate) {
        spoiled = true;
        return new RunError(reason, predicate);
    }
}
