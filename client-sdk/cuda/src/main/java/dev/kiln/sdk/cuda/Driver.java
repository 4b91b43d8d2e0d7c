package dev.kiln.sdk.cuda;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.sdk.KilnException;
import jcuda.NativePointerObject;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;

/** What JCuda keeps to itself: the numbers within its objects, and errors as exceptions of Kiln's. */
final class Driver {
    private static final class Handle extends NativePointerObject {
        Handle(NativePointerObject object) {
            super(object);
        }

        long value() {
            return getNativePointer();
        }
    }

    private static final class Address extends Pointer {
        Address(Pointer pointer) {
            super(pointer);
        }

        long value() {
            return getNativePointer() + getByteOffset();
        }
    }

    private Driver() {}

    static long handle(NativePointerObject object) {
        return new Handle(object).value();
    }

    static long address(CUdeviceptr pointer) {
        return new Address(pointer).value();
    }

    static CUdeviceptr pointer(long address) {
        return new CUdeviceptr().withByteOffset(address);
    }

    /** {@code doing} follows "cannot". */
    static void check(int result, String doing) {
        if (result != CUresult.CUDA_SUCCESS) {
            throw error(
                    switch (result) {
                        case CUresult.CUDA_ERROR_OUT_OF_MEMORY -> Reason.OUT_OF_MEMORY;
                        case CUresult.CUDA_ERROR_INVALID_VALUE -> Reason.INVALID_REQUEST;
                        case CUresult.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, CUresult.CUDA_ERROR_INVALID_CLUSTER_SIZE ->
                            Reason.INVALID_LAUNCH;
                        case CUresult.CUDA_ERROR_INVALID_PTX -> Reason.UNSUPPORTED_PROGRAM;
                        case CUresult.CUDA_ERROR_NOT_INITIALIZED,
                                CUresult.CUDA_ERROR_INVALID_CONTEXT,
                                CUresult.CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                                CUresult.CUDA_ERROR_NOT_SUPPORTED -> Reason.DEVICE_NOT_AVAILABLE;
                        default -> Reason.PROGRAM_FAILED;
                    },
                    "the CUDA driver cannot " + doing + ": " + CUresult.stringFor(result));
        }
    }

    static KilnException error(Reason reason, String message) {
        return error(new Failure(reason, message));
    }

    static KilnException error(Failure failure) {
        return KilnException.forError(failure.toCommandError());
    }
}
