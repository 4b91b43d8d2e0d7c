package dev.kiln.runtime.cuda;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.ByteString;
import dev.kiln.internal.IpcHandles;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.Ipc;
import dev.kiln.v1.Block;
import java.util.Optional;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUipcMemHandle;
import jcuda.driver.CUipcMem_flags;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** The driver's handles for memory that processes share. */
final class CudaIpc implements Ipc {
    /** The driver packs smaller allocations together, and a handle would open their neighbours too. */
    private static final long GRAIN = 2 << 20;

    private final CudaStatus status;
    private final CudaStreams streams;
    private final CudaMemory memory;

    /** The driver gives a handle that is opened again the same address, and counts the opens. */
    private final Multiset<Long> opens = HashMultiset.create();

    CudaIpc(CudaStatus status, CudaStreams streams, CudaMemory memory) {
        this.status = status;
        this.streams = streams;
        this.memory = memory;
    }

    @Override
    public Block allocate(long bytes) {
        long padded = Math.ceilDiv(Math.max(bytes, 1), GRAIN) * GRAIN;
        Budget.take(0, padded);
        long address = memory.take(padded);
        if (address == 0) {
            Budget.giveBack(0, padded);
            throw new RunError(Reason.OUT_OF_MEMORY, "needs " + padded + " bytes, and the GPU has no room for them");
        }
        var handle = new CUipcMemHandle();
        int result = JCudaDriver.cuIpcGetMemHandle(handle, memory.pointer(address));
        var block = new Block(address, padded, ByteString.copyFrom(IpcHandles.bytesOf(handle)));
        if (result != CUresult.CUDA_SUCCESS) {
            free(block);
            throw new RunError(
                    Reason.SHARING_NOT_AVAILABLE,
                    "needs CUDA's IPC, which the driver refused: " + CudaStatus.name(result));
        }
        return block;
    }

    @Override
    public void free(Block allocated) {
        memory.giveBack(allocated.address(), allocated.bytes());
        Budget.giveBack(0, allocated.bytes());
    }

    @Override
    public Optional<Block> open(ByteString bytes) {
        var handle = new CUipcMemHandle();
        bytes.copyTo(IpcHandles.bytesOf(handle), 0);
        var start = new CudaMemory.Allocation();
        if (JCudaDriver.cuIpcOpenMemHandle(start, handle, CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
                != CUresult.CUDA_SUCCESS) {
            return Optional.empty();
        }
        long[] size = new long[1];
        status.check(JCudaDriver.cuMemGetAddressRange(new CUdeviceptr(), size, start));
        memory.adopt(start);
        opens.add(start.start());
        return Optional.of(new Block(start.start(), size[0], bytes));
    }

    @Override
    public void close(Block opened) {
        if (!status.spoiled()) {
            streams.drain();
            status.check(JCudaDriver.cuCtxSynchronize());
            status.check(JCudaDriver.cuIpcCloseMemHandle(memory.pointer(opened.address())));
        }
        if (opens.remove(opened.address(), 1) == 1) {
            memory.forget(opened.address());
        }
    }
}
