package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Passes totals from tile to tile within one launch, as in Merrill and Garland's single-pass scan.
 *
 * <p>There a tile looks back until it finds a finished prefix, so the order of a sum depends on timing. Here the tiles form fixed
 * groups, as large as a block. A group's first tile publishes its whole prefix, and the others only their own totals, without
 * waiting. A block reads all that it needs at once, a tile for each thread, and every run gives the same bits.
 */
final class LookBack {
    private final Emitter host;
    private final Value tiles;
    private final BlockKernel kernel;
    private final Collectives.Combiner combiner;

    /** Whether each tile has published, and in front of those the count of tiles that have begun. */
    private final Value flags;

    private final List<Value> totals = new ArrayList<>();

    LookBack(Job job, BlockKernel kernel, Value tiles, Collectives.Combiner combiner) {
        this.kernel = kernel;
        this.combiner = combiner;
        this.tiles = tiles;
        host = job.host();
        flags = job.zeros(plus(job.host(), tiles, 1), "i32");

        kernel.kernel().explain(flags, "zeros, one more than there are blocks");
    }

    /** Tiles are numbered as their blocks start, so that none waits for one that is not yet running. */
    Value takeTile(Emitter at) {
        return kernel.broadcast(
                        at,
                        kernel.isThread(at, 0),
                        List.of(at.type("index")),
                        first -> List.of(Numbers.widen(
                                first,
                                Atomics.DEVICE.update(
                                        first,
                                        Reduction.ADDI,
                                        Atomics.address(first, flags, first.index(0)),
                                        first.integer("i32", 1)))))
                .getFirst();
    }

    /**
     * Puts all earlier tiles in front of each thread's prefix within its tile.
     *
     * @param first gets their total, in every thread, unless this is the first tile
     */
    List<Value> extend(Emitter at, Value tile, List<Value> withinTile, BiConsumer<Emitter, List<Value>> first) {
        totals.addAll(Lists.allocate(host, Emitter.types(withinTile), tiles));
        totals.forEach(total -> kernel.kernel().explain(total, "scratch space with an element for each block"));
        Value isLater = atLeast(at, tile, 1);
        Value leads = all(at, isLater, Numbers.is(at, modulo(at, tile, kernel.threads()), 0));
        publish(at, Bits.not(at, leads), tile, withinTile);
        return Lists.replaceIf(at, isLater, withinTile, later -> {
            List<Value> before = gather(later, tile, withinTile);
            first.accept(later, before);
            List<Value> whole = combiner.combine(later, before, withinTile);
            publish(later, leads, tile, whole);
            return whole;
        });
    }

    private void publish(Emitter at, Value now, Value tile, List<Value> prefix) {
        at.when(all(at, now, kernel.isThread(at, kernel.threads() - 1)), last -> {
            Lists.store(last, prefix, totals, tile);
            Atomics.DEVICE.release(last, flag(last, tile), last.integer("i32", 1));
        });
    }

    /** Threads past the last tile that counts take part with {@code any} values. */
    private List<Value> gather(Emitter at, Value tile, List<Value> any) {
        Value previous = plus(at, tile, -1);
        Value source = join(at, over(at, previous, kernel.threads()), kernel.threads(), kernel.thread(at));
        List<Value> seen = Lists.replaceIf(at, less(at, source, tile), any, reads -> {
            Value flag = flag(reads, source);
            reads.doWhile(
                    List.of(),
                    (spin, _) -> List.of(Numbers.is(spin, Atomics.DEVICE.acquire(spin, flag, spin.type("i32")), 0)));
            return Lists.load(reads, totals, source);
        });
        List<Value> running = kernel.scan(at, seen, combiner);
        return kernel.broadcast(
                at, at.compare(Emitter.Compare.EQUAL, source, previous), Emitter.types(any), _ -> running);
    }

    private Value flag(Emitter at, Value tile) {
        return Atomics.address(at, flags, plus(at, tile, 1));
    }

    void free() {
        Lists.prepend(flags, totals).forEach(host::free);
    }
}
