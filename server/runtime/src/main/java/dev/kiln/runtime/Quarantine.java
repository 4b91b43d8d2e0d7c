package dev.kiln.runtime;

import dev.kiln.runtime.device.CHeap;
import dev.kiln.runtime.device.Mappings;
import dev.kiln.runtime.device.Watch;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Holds back the host addresses of a sanitized run's freed buffers, so that a stale memref cannot pass for a newer one. Their
 * pages are given back at once.
 */
final class Quarantine implements AutoCloseable {
    private static final int MAX_BUFFERS = 1024;

    private final Watch watch;

    /** The oldest first. */
    private final Deque<Buffer> buffers = new ArrayDeque<>();

    Quarantine(Watch watch) {
        this.watch = watch;
    }

    /** In place of the C library's free. */
    void free(Buffer buffer) {
        buffers.add(buffer);
        if (watch.sanitizes()) {
            Mappings.discard(buffer.start, buffer.bytes);
            watch.add(buffer.start, buffer.askedBytes, buffer.name, Watch.State.FREED);
        }
        if (buffers.size() > (watch.sanitizes() ? MAX_BUFFERS : 0)) {
            freeOldest();
        }
    }

    /** Whether the address is a freed buffer's. The sanitizer then knows it by that, and lets no kernel use it. */
    boolean holds(long address) {
        return buffers.stream().anyMatch(buffer -> address >= buffer.start && address <= buffer.start + buffer.bytes);
    }

    private void freeOldest() {
        long start = buffers.remove().start;
        watch.remove(start);
        CHeap.free(start);
    }

    @Override
    public void close() {
        while (!buffers.isEmpty()) {
            freeOldest();
        }
    }
}
