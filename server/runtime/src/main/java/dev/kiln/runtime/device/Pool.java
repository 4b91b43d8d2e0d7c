package dev.kiln.runtime.device;

import dev.kiln.internal.Reason;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** Keeps small freed blocks for reuse. A device's own allocator takes far longer than a small kernel does. */
public final class Pool implements AutoCloseable {
    private static final long MAX_KEPT_BYTES = 64 << 20;

    /** A device's own allocator. Sizes are multiples of {@link Device#ALIGNMENT}. */
    public interface Source {
        /** Returns 0 if there is no room. */
        long take(long bytes);

        void giveBack(long address, long bytes);
    }

    private final String deviceName;
    private final Source source;
    private final Map<Long, Deque<Long>> kept = new HashMap<>();
    private long keptBytes;

    public Pool(String deviceName, Source source) {
        this.deviceName = deviceName;
        this.source = source;
    }

    public long allocate(long bytes) {
        long size = roundUp(bytes);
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
        Deque<Long> blocks = kept.get(size);
        if (blocks != null && !blocks.isEmpty()) {
            keptBytes -= size;
            return blocks.pop();
        }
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
        Budget.giveBack(onHost(size), size);
        if (size > MAX_KEPT_BYTES / 4) {
            source.giveBack(address, size);
            return;
        }
        if (keptBytes + size > MAX_KEPT_BYTES) {
            close();
        }
        kept.computeIfAbsent(size, _ -> new ArrayDeque<>()).push(address);
        keptBytes += size;
    }

    private static long roundUp(long bytes) {
        return Math.max(Math.ceilDiv(bytes, Device.ALIGNMENT), 1) * Device.ALIGNMENT;
    }

    /** Gives back all that is kept. The pool stays usable. */
    @Override
    public void close() {
        kept.forEach((size, blocks) -> blocks.forEach(address -> source.giveBack(address, size)));
        kept.clear();
        keptBytes = 0;
    }
}
