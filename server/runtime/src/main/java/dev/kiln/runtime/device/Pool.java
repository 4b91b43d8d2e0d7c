package dev.kiln.runtime.device;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps freed blocks for reuse, since a device's own allocator takes far longer than a small kernel does. The few small ones
 * are not counted. Large ones, and small ones past those few, stay in the {@link Budget} until {@link #trim} gives them back.
 */
public final class Pool implements AutoCloseable {
    /** A block of more than this is large. */
    public static final long MAX_SMALL_BYTES = 16 << 20;

    private static final long SMALL_SHELF_BYTES = 4 * MAX_SMALL_BYTES;

    /** Each may be a mapping, of which a process has few. */
    private static final int MAX_KEPT = 4096;

    /** A device's own allocator. Sizes are multiples of {@link Device#ALIGNMENT}. */
    public interface Source {
        /** Returns 0 if there is no room. */
        long take(long bytes);

        void giveBack(long address, long bytes);
    }

    /** Free blocks by their size. */
    private final class Shelf {
        final long capacity;
        final boolean counted;
        final Map<Long, Deque<Long>> blocks = new HashMap<>();
        long bytes;
        int count;

        Shelf(long capacity, boolean counted) {
            this.capacity = capacity;
            this.counted = counted;
        }

        /** Returns 0 if it has none. */
        long take(long size) {
            Deque<Long> same = blocks.get(size);
            if (same == null || same.isEmpty()) {
                return 0;
            }
            if (!counted) {
                Budget.take(onHost(size), size);
            }
            bytes -= size;
            count--;
            return same.pop();
        }

        void put(long address, long size) {
            if (bytes + size > capacity || count == MAX_KEPT) {
                clear();
            }
            if (!counted) {
                Budget.giveBack(onHost(size), size);
            }
            blocks.computeIfAbsent(size, _ -> new ArrayDeque<>()).push(address);
            bytes += size;
            count++;
        }

        void clear() {
            blocks.forEach((size, same) -> same.forEach(address -> source.giveBack(address, size)));
            blocks.clear();
            if (counted) {
                Budget.giveBack(onHost(bytes), bytes);
            }
            bytes = 0;
            count = 0;
        }
    }

    private final String deviceName;
    private final Source source;
    private final Shelf small = new Shelf(SMALL_SHELF_BYTES, false);
    private final Shelf large;
    private final long largeGrain;

    /** Whether small blocks have gone to the large shelf. The small one may then be full of sizes that nothing asks for. */
    private boolean overflowed;

    /**
     * @param largeBytes how much it may keep in large blocks
     * @param largeGrain what their sizes are rounded to, so that more can stand in for each other
     */
    public Pool(String deviceName, Source source, long largeBytes, long largeGrain) {
        this.largeGrain = largeGrain;
        this.deviceName = deviceName;
        this.source = source;
        large = new Shelf(largeBytes, true);
    }

    public long allocate(long bytes) {
        long size = roundUp(bytes);
        long kept = small.take(size);
        if (kept == 0) {
            kept = large.take(size);
        }
        if (kept != 0) {
            return kept;
        }
        Budget.take(onHost(size), size);
        try {
            return take(size, bytes);
        } catch (RunError e) {
            Budget.giveBack(onHost(size), size);
            throw e;
        }
    }

    /** The CPU device's memory is the host's too. */
    private long onHost(long size) {
        return deviceName.equals("cpu") ? size : 0;
    }

    private long take(long size, long bytes) {
        long address = source.take(size);
        if (address == 0) {
            close();
            address = source.take(size);
        }
        if (address == 0) {
            throw new RunError(
                    Reason.OUT_OF_MEMORY, "needs " + bytes + " bytes, and " + deviceName + " has no room for them");
        }
        return address;
    }

    public void free(long address, long bytes) {
        long size = roundUp(bytes);
        if (size <= MAX_SMALL_BYTES && small.bytes + size <= small.capacity) {
            small.put(address, size);
        } else if (size <= large.capacity) {
            overflowed |= size <= MAX_SMALL_BYTES;
            large.put(address, size);
        } else {
            Budget.giveBack(onHost(size), size);
            source.giveBack(address, size);
        }
    }

    private long roundUp(long bytes) {
        long grain = bytes > MAX_SMALL_BYTES && bytes <= large.capacity ? largeGrain : Device.ALIGNMENT;
        return Math.max(Math.ceilDiv(bytes, grain), 1) * grain;
    }

    public boolean keepsLargeBlocks() {
        return large.bytes > 0 || overflowed;
    }

    /** Gives back the large blocks. */
    public void trim() {
        large.clear();
        if (overflowed) {
            small.clear();
            overflowed = false;
        }
    }

    /** Gives back all that is kept. The pool stays usable. */
    @Override
    public void close() {
        small.clear();
        large.clear();
    }
}
