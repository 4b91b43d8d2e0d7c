package dev.kiln.runtime.cuda;

import java.lang.foreign.MemorySegment;
import jcuda.Pointer;
import jcuda.driver.CUevent;
import jcuda.driver.CUevent_flags;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/**
 * Copies between the host and a GPU through a ring of pinned slots, on the main stream. The host fills or empties one slot
 * while the GPU moves another. An upload waits for nothing unless the ring is full, and small ones share a slot.
 */
final class CudaTransfers implements AutoCloseable {
    private static final int SLOTS = 4;
    private static final long SLOT_BYTES = 4 << 20;
    private static final long CACHE_LINE_BYTES = 64;

    private final CudaStatus status;
    private final CudaStreams streams;
    private final CudaMemory memory;
    private final CUstream main = new CUstream();
    private final Pointer pinned = new Pointer();
    private final MemorySegment ring;

    /** Each follows the last copy that used its slot. One that was never recorded holds nobody up. */
    private final CUevent[] copied = new CUevent[SLOTS];

    private int slot;
    private long used;

    CudaTransfers(CudaStatus status, CudaStreams streams, CudaMemory memory) {
        this.status = status;
        this.streams = streams;
        this.memory = memory;
        status.check(JCudaDriver.cuMemHostAlloc(pinned, SLOTS * SLOT_BYTES, 0), "pinning the host's memory");
        ring = MemorySegment.ofBuffer(pinned.getByteBuffer(0, SLOTS * SLOT_BYTES));
        for (int i = 0; i < SLOTS; i++) {
            copied[i] = new CUevent();
            status.check(JCudaDriver.cuEventCreate(copied[i], CUevent_flags.CU_EVENT_DISABLE_TIMING));
        }
    }

    /** Returns the host's nanoseconds, without those of waiting for kernels. */
    long upload(long to, MemorySegment from) {
        streams.interrupt();
        long start = System.nanoTime();
        for (long done = 0; done < from.byteSize(); done += SLOT_BYTES) {
            long bytes = Math.min(SLOT_BYTES, from.byteSize() - done);
            if (used + bytes > SLOT_BYTES) {
                start += takeNextSlot();
            }
            long place = slot * SLOT_BYTES + used;
            MemorySegment.copy(from, done, ring, place, bytes);
            status.check(JCudaDriver.cuMemcpyHtoDAsync(
                    memory.pointer(to + done), pinned.withByteOffset(place), bytes, main));
            used += Math.ceilDiv(bytes, CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
        }
        return System.nanoTime() - start;
    }

    /** Returns how long it waited for kernels. */
    private long takeNextSlot() {
        status.check(JCudaDriver.cuEventRecord(copied[slot], main));
        slot = (slot + 1) % SLOTS;
        used = 0;
        if (JCudaDriver.cuEventQuery(copied[slot]) == CUresult.CUDA_SUCCESS) {
            return 0;
        }
        long start = System.nanoTime();
        streams.drain();
        long waited = System.nanoTime() - start;
        status.check(JCudaDriver.cuEventSynchronize(copied[slot]));
        return waited;
    }

    /** The stream finishes earlier uploads before it writes here, so this has the whole ring. Returns its nanoseconds. */
    long download(MemorySegment to, long from) {
        streams.drain();
        long start = System.nanoTime();
        long chunks = Math.ceilDiv(to.byteSize(), SLOT_BYTES);
        long asked = 0;
        for (long chunk = 0; chunk < chunks; chunk++) {
            for (; asked < Math.min(chunks, chunk + SLOTS); asked++) {
                status.check(JCudaDriver.cuMemcpyDtoHAsync(
                        pinned.withByteOffset(asked % SLOTS * SLOT_BYTES),
                        memory.pointer(from + asked * SLOT_BYTES),
                        length(to, asked),
                        main));
                status.check(JCudaDriver.cuEventRecord(copied[(int) (asked % SLOTS)], main));
            }
            status.check(JCudaDriver.cuEventSynchronize(copied[(int) (chunk % SLOTS)]));
            MemorySegment.copy(ring, chunk % SLOTS * SLOT_BYTES, to, chunk * SLOT_BYTES, length(to, chunk));
            used = 0;
        }
        return System.nanoTime() - start;
    }

    private static long length(MemorySegment whole, long chunk) {
        return Math.min(SLOT_BYTES, whole.byteSize() - chunk * SLOT_BYTES);
    }

    /** No copy may be under way. */
    @Override
    public void close() {
        for (CUevent event : copied) {
            status.check(JCudaDriver.cuEventDestroy(event));
        }
        status.check(JCudaDriver.cuMemFreeHost(pinned));
    }
}
