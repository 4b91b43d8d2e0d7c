package dev.kiln.compiler.parallel;

import static dev.kiln.compiler.ir.Threads.WARP;
import static dev.kiln.compiler.parallel.NewKernel.THREADS;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.IntStream;

/** Combines the threads' parts of a loop's reductions. The order is fixed, and every thread gets the results. */
final class Collectives {
    private static final int WARPS = THREADS / WARP;

    private Collectives() {}

    static List<Value> overWarp(Emitter at, ParallelLoop loop, List<Value> parts) {
        List<Value> totals = parts;
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            Value lanes = at.integer("i32", distance);
            totals = loop.combine(
                    at,
                    totals,
                    totals.stream().map(total -> swap(at, total, lanes)).toList());
        }
        return totals;
    }

    /** The value of the lane whose number differs from this one's in the bits of {@code lanes}. */
    private static Value swap(Emitter at, Value value, Value lanes) {
        Type type = value.type();
        if (type.isComplex()) {
            Value real = swap(at, at.op("complex.re", type.part(), value), lanes);
            return at.op("complex.create", type, real, swap(at, at.op("complex.im", type.part(), value), lanes));
        }
        return Threads.shuffle(at, "xor", value, lanes, at.integer("i32", WARP)).getFirst();
    }

    /** Takes the results of {@link #overWarp}. */
    static List<Value> overBlock(Emitter at, NewKernel kernel, ParallelLoop loop, List<Value> warpTotals) {
        List<Value> slots = warpTotals.stream()
                .map(total -> SharedMemory.allocate(at, kernel.function(), WARPS, total.type()))
                .toList();
        Value thread = at.id("gpu.thread_id", "x");
        at.when(at.compare(Compare.EQUAL, at.remainder(thread, at.index(WARP)), at.index(0)), first -> {
            Value warp = first.divide(thread, first.index(WARP));
            IntStream.range(0, slots.size()).forEach(i -> first.store(warpTotals.get(i), slots.get(i), List.of(warp)));
        });
        at.statement("gpu.barrier", List.of());
        return IntStream.range(0, WARPS)
                .mapToObj(warp -> slots.stream()
                        .map(slot -> at.load(slot, List.of(at.index(warp))))
                        .toList())
                .reduce((a, b) -> loop.combine(at, a, b))
                .orElseThrow();
    }
}
