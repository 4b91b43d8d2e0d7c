package dev.kiln.sdk.cuda;

import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** Where a function's temporaries and results come from. Threads that share a kernel share its allocator. */
public interface DeviceAllocator {
    /** The driver's own pool, by {@code cuMemAllocAsync}. */
    DeviceAllocator STREAM_ORDERED = new DeviceAllocator() {
        @Override
        public CUdeviceptr allocate(long bytes, CUstream stream) {
            var memory = new CUdeviceptr();
            Driver.check(JCudaDriver.cuMemAllocAsync(memory, bytes, stream), "allocate " + bytes + " bytes");
            return memory;
        }

        @Override
        public void free(CUdeviceptr memory, long bytes, CUstream stream) {
            Driver.check(JCudaDriver.cuMemFreeAsync(memory, stream), "free a temporary");
        }
    };

    /** Memory at a multiple of 256 bytes, for the work that the stream gets from now on. {@code bytes} is at least 1. */
    CUdeviceptr allocate(long bytes, CUstream stream);

    /** Takes back what {@link #allocate} gave. The stream's earlier work may still be using it. */
    void free(CUdeviceptr memory, long bytes, CUstream stream);
}
