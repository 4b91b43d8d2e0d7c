package dev.kiln.runtime;

import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.Watch;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/** A range of the host's addresses, its twin on the device, and which of the two is up to date. */
final class Buffer {
    enum Origin {
        ALLOCATED,
        ADOPTED,
        CONSTANT,
        /** A workspace's, which outlives the run. */
        RESIDENT
    }

    final long start;
    final long bytes;
    final Origin origin;

    /** Counts a program's allocations from 1; 0 for any other memory. */
    long number;

    /** Without the padding of an allocation. */
    long askedBytes;

    Watch.Name name = Watch.Name.UNKNOWN;

    /** Whether it started with no contents. */
    boolean blank;

    /** The bytes that the host has written, though they hold the sanitizer's poison. */
    final BitSet storedPoison = new BitSet(0);

    /** Whether the current run has used its twin. */
    boolean usedOnDevice;

    /** The twin's allocation, or 0. */
    private long twin;

    private boolean borrowsTwin;

    /** Where kernels get a copy in place of the twin, or 0. */
    long scratch;

    boolean hostIsCurrent;
    boolean deviceIsCurrent;

    /** How often either side has been announced as written. */
    long writes;

    /** Whether the budget has the host's side. Most resident buffers never touch it, and so cost no pages. */
    private boolean counted;

    Buffer(long start, long bytes, Origin origin) {
        this.start = start;
        this.bytes = bytes;
        askedBytes = bytes;
        this.origin = origin;
        hostIsCurrent = origin != Origin.RESIDENT;
        // New memory holds nothing worth a copy.
        deviceIsCurrent = origin == Origin.ALLOCATED || origin == Origin.RESIDENT;
    }

    MemorySegment onHost() {
        return NativeCalls.memory(start, bytes);
    }

    /** Where the data starts on the device. The twin is made at the first call. */
    long onDevice(Device device) {
        if (twin == 0) {
            twin = device.allocate(skew() + bytes);
        }
        return twin + skew();
    }

    /** Has kernels use memory that is not this buffer's own. It must lie as far past a multiple of the alignment as the host's side does. */
    void borrowTwin(long address) {
        twin = address - skew();
        borrowsTwin = true;
    }

    /** Call it before the host's side is touched. */
    void count() {
        if (!counted) {
            Budget.take(bytes, 0);
            counted = true;
        }
    }

    /** Frees all but the host's addresses. */
    void release(Device device) {
        if (counted) {
            Budget.giveBack(bytes, 0);
        }
        if (twin != 0 && !borrowsTwin) {
            device.free(twin, skew() + bytes);
        }
    }

    /** The twin starts this far into its allocation, so that both are aligned alike. */
    private long skew() {
        return start % Device.ALIGNMENT;
    }
}
