package dev.kiln.worker;

import dev.kiln.protocol.Answers;
import dev.kiln.v1.Limits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;

/** The memory for one run's results. A view can describe far more elements than exist, so the limit comes first. */
final class Results implements SegmentAllocator {
    private final Arena arena;
    private final Limits limits;
    private long total;

    Results(Arena arena, Limits limits) {
        this.arena = arena;
        this.limits = limits;
    }

    @Override
    public MemorySegment allocate(long bytes, long alignment) {
        Answers.checkSize(bytes, limits);
        total += bytes;
        Answers.checkSize(total, limits);
        return arena.allocate(bytes, alignment);
    }
}
