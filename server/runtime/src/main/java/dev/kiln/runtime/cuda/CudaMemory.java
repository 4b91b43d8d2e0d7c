package dev.kiln.runtime.cuda;

import dev.kiln.runtime.device.Pool;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** A GPU's memory by plain addresses, which JCuda hides in objects. */
final class CudaMemory implements Pool.Source {
    static final class Allocation extends CUdeviceptr {
        long start() {
            return getNativePointer();
        }
    }

    private final CudaStatus status;
    private final CudaStreams streams;
    private final TreeMap<Long, Allocation> allocations = new TreeMap<>();

    CudaMemory(CudaStatus status, CudaStreams streams) {
        this.streams = streams;
        this.status = status;
    }

    @Override
    public long take(long bytes) {
        var allocation = new Allocation();
        int result = JCudaDriver.cuMemAlloc(allocation, bytes);
        if (result == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
            return 0;
        }
        status.check(result);
        allocations.put(allocation.start(), allocation);
        // The driver does not promise to clear what another process had here.
        zero(allocation.start(), bytes);
        return allocation.start();
    }

    /** Makes memory that another process has allocated known. */
    void adopt(Allocation opened) {
        allocations.put(opened.start(), opened);
    }

    void forget(long adopted) {
        allocations.remove(adopted);
    }

    void zero(long address, long bytes) {
        status.check(JCudaDriver.cuMemsetD8(pointer(address), (byte) 0, bytes));
    }

    @Override
    public void giveBack(long address, long bytes) {
        Allocation allocation = allocations.remove(address);
        if (!status.spoiled()) {
            // Launches that are held back may still use it.
            streams.flush();
            status.check(JCudaDriver.cuMemFree(allocation));
        }
    }

    void copy(long to, long from, long bytes, CUstream stream) {
        status.check(JCudaDriver.cuMemcpyDtoDAsync(pointer(to), pointer(from), bytes, stream));
    }

    CUdeviceptr pointer(long address) {
        Map.Entry<Long, Allocation> holder = Objects.requireNonNull(allocations.floorEntry(address));
        return holder.getValue().withByteOffset(address - holder.getKey());
    }
}
