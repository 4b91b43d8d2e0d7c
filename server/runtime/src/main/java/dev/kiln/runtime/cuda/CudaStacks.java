package dev.kiln.runtime.cuda;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.Pool;
import jcuda.driver.CUlimit;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/**
 * Sizes the threads' stacks. The driver keeps one for every thread that the GPU can hold, however small the launch. Left to
 * itself it would grow them for a large frame, uncounted, and never shrink them.
 */
final class CudaStacks {
    /** What a new context has for each thread. */
    private static final long DEFAULT_BYTES = 1024;

    private static final long MAX_BYTES = 512 << 10;

    private final CudaStatus status;
    private final CudaStreams streams;
    private final Pool pool;
    private final long threads;
    private long bytes = DEFAULT_BYTES;

    /** {@code threads} is how many the GPU can hold at once. */
    CudaStacks(CudaStatus status, CudaStreams streams, Pool pool, long threads) {
        this.status = status;
        this.streams = streams;
        this.pool = pool;
        this.threads = threads;
    }

    /** Makes room for a launch. With a dynamic part, the default is left over for the frames of calls. */
    void reserve(long frameBytes, long dynamicBytes) {
        long needed = frameBytes + (dynamicBytes == 0 ? 0 : dynamicBytes + DEFAULT_BYTES);
        if (needed > MAX_BYTES) {
            throw new RunError(
                    Reason.INVALID_LAUNCH,
                    "launches a kernel whose threads may each need " + needed + " bytes of stack, but a GPU allows "
                            + MAX_BYTES + ". Pass it a buffer in place of its memref.alloca");
        }
        if (needed > bytes) {
            grow(Math.ceilDiv(needed, DEFAULT_BYTES) * DEFAULT_BYTES);
        }
    }

    private void grow(long size) {
        // The budget may ask for a trim, which must find nothing half counted.
        trim();
        long total = extra(size);
        String need =
                "launches a kernel with " + size + " bytes of stack for each of the GPU's " + threads + " threads";
        try {
            Budget.take(0, total);
        } catch (RunError e) {
            throw new RunError(e.reason(), need + ", and so " + e.getMessage());
        }
        try {
            int result = resize(size);
            if (result == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
                pool.close();
                result = resize(size);
            }
            if (result == CUresult.CUDA_ERROR_OUT_OF_MEMORY || result == CUresult.CUDA_ERROR_INVALID_VALUE) {
                throw new RunError(Reason.OUT_OF_MEMORY, need + ", and there is no room for those " + total + " bytes");
            }
            status.check(result);
            bytes = size;
        } catch (RunError e) {
            Budget.giveBack(0, total);
            throw e;
        }
    }

    boolean areEnlarged() {
        return bytes > DEFAULT_BYTES;
    }

    void trim() {
        if (areEnlarged()) {
            Budget.giveBack(0, extra(bytes));
            bytes = DEFAULT_BYTES;
            if (!status.spoiled()) {
                status.check(resize(DEFAULT_BYTES));
            }
        }
    }

    private long extra(long size) {
        return (size - DEFAULT_BYTES) * threads;
    }

    /** Launches that are held back for a graph must have the stacks that they were promised. */
    private int resize(long size) {
        streams.drain();
        return JCudaDriver.cuCtxSetLimit(CUlimit.CU_LIMIT_STACK_SIZE, size);
    }
}
