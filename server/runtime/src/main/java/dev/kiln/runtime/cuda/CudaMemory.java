package dev.kiln.runtime.cuda;

import dev.kiln.runtime.device.Pool;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.ToIntBiFunction;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** A GPU's memory by plain addresses, which JCuda hides in objects. */
final class CudaMemory implements Pool.Source {
    /** JCuda reaches host memory through a ByteBuffer, which holds less than 2 GiB. */
    private static final long CHUNK_BYTES = 1 << 30;

    private static final class Allocation extends CUdeviceptr {
        long start() {
            return getNativePointer();
        }
    }

    private final CudaStatus status;
    private final TreeMap<Long, Allocation> allocations = new TreeMap<>();

    CudaMemory(CudaStatus status) {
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

    void zero(long address, long bytes) {
        status.check(JCudaDriver.cuMemsetD8(pointer(address), (byte) 0, bytes));
    }

    @Override
    public void giveBack(long address, long bytes) {
        Allocation allocation = allocations.remove(address);
        if (!status.spoiled()) {
            status.check(JCudaDriver.cuMemFree(allocation));
        }
    }

    void upload(long to, MemorySegment from) {
        inChunks(
                to,
                from,
                (device, host) -> JCudaDriver.cuMemcpyHtoD(device, Pointer.to(host.asByteBuffer()), host.byteSize()));
    }

    void download(MemorySegment to, long from) {
        inChunks(
                from,
                to,
                (device, host) -> JCudaDriver.cuMemcpyDtoH(Pointer.to(host.asByteBuffer()), device, host.byteSize()));
    }

    void copy(long to, long from, long bytes, CUstream stream) {
        status.check(JCudaDriver.cuMemcpyDtoDAsync(pointer(to), pointer(from), bytes, stream));
    }

    private void inChunks(long device, MemorySegment host, ToIntBiFunction<CUdeviceptr, MemorySegment> transfer) {
        for (long done = 0; done < host.byteSize(); done += CHUNK_BYTES) {
            MemorySegment chunk = host.asSlice(done, Math.min(CHUNK_BYTES, host.byteSize() - done));
            status.check(transfer.applyAsInt(pointer(device + done), chunk));
        }
    }

    private CUdeviceptr pointer(long address) {
        Map.Entry<Long, Allocation> holder = Objects.requireNonNull(allocations.floorEntry(address));
        return holder.getValue().withByteOffset(address - holder.getKey());
    }
}
