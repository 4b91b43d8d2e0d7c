package dev.kiln.compiler.attention;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.contraction.Axes;
import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.parallel.GridMapping;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Cuts the keys of a few queries into parts, a block for each, and has a second kernel combine those in a fixed order.
 *
 * @param tilesEach how many tiles of keys a part has
 * @param buffer for each part and query: the sums, the maximum and the total
 */
record SplitKeys(Heads heads, Value parts, Value tilesEach, Value buffer) {
    /** One block is done with fewer keys by the time that a second launch would start. */
    private static final int MIN_KEYS = 1024;

    private static final int MIN_TILES = 2;

    /** So many blocks for each multiprocessor keep enough loads in flight. */
    private static final int BLOCKS_EACH = 2;

    static Value pays(Emitter host, Heads heads) {
        return all(
                host,
                less(
                        host,
                        heads.output().batch().count(),
                        heads.group().multiprocessors().orElseThrow()),
                atLeast(host, heads.length(), MIN_KEYS));
    }

    static SplitKeys allocate(Emitter host, Heads heads, int keys) {
        Value batches = heads.output().batch().count();
        Value tiles = host.divideUp(heads.length(), host.index(keys));
        Value wanted = host.divideUp(
                host.index((long) BLOCKS_EACH * heads.group().multiprocessors().orElseThrow()), batches);
        Value each = host.max(host.divideUp(tiles, wanted), host.index(MIN_TILES));
        Value parts = host.divideUp(tiles, each);
        List<Value> sizes = List.of(batches, heads.output().rows().count(), parts, host.index(heads.valueSize() + 2L));
        return new SplitKeys(heads, parts, each, host.allocate(sizes, host.type("f32")));
    }

    /** Stores a lane's state of one part. */
    void store(Emitter at, Corner first, Value part, Running state) {
        int size = heads.valueSize();
        for (int row = 0; row < 2; row++) {
            int own = row;
            Value query = Numbers.widen(at, plus(at, first.row(), 8L * row));
            at.when(less(at, query, heads.output().rows().count()), then -> {
                BiConsumer<Value, Value> put = (value, column) -> then.when(
                        less(then, column, size),
                        inside -> put(inside, value, first, query, part, Numbers.widen(inside, column)));
                IntStream.range(0, state.sums().size())
                        .filter(i -> Running.row(i) == own)
                        .forEach(i -> put.accept(state.sums().get(i), plus(then, first.column(), i / 4 * 8 + i % 2)));
                then.when(Numbers.is(then, first.column(), 0), inside -> {
                    put(inside, state.maxima().get(own), first, query, part, inside.index(size));
                    put(inside, state.totals().get(own), first, query, part, inside.index(size + 1L));
                });
            });
        }
    }

    private void put(Emitter at, Value value, Corner first, Value query, Value part, Value column) {
        at.store(value, buffer, List.of(Numbers.widen(at, first.batch()), query, Numbers.widen(at, part), column));
    }

    void combine(Emitter host) {
        Axes axes = heads.output();
        List<Range> ranges = Stream.of(axes.batch(), axes.rows(), axes.columns())
                .map(axis -> Range.upTo(host, axis.count()))
                .toList();
        ParallelLoop loop = ParallelLoop.emit(
                host,
                ranges,
                (at, place) -> heads.epilogue()
                        .emitOne(at, axes.at(at, place.get(0), place.get(1), place.get(2)), result(at, place)));
        heads.group().with(loop).generate(List.of(GridMapping::variants));
        host.free(buffer);
    }

    private Value result(Emitter at, List<Value> place) {
        Value ofMaximum = at.index(heads.valueSize());
        Value highest = Numbers.loop(
                        at,
                        parts,
                        List.of(Floats.lowest(at)),
                        (body, part, soFar) ->
                                List.of(Arith.maxnumf(body, soFar.getFirst(), load(body, place, part, ofMaximum))))
                .getFirst();
        Value base = Floats.base(at, highest);
        List<Value> both = Numbers.loop(at, parts, Collections.nCopies(2, Floats.of(at, 0)), (body, part, soFar) -> {
            Value factor = Floats.power(body, load(body, place, part, ofMaximum), base);
            return List.of(
                    Floats.addProduct(body, factor, load(body, place, part, place.get(2)), soFar.getFirst()),
                    Floats.addProduct(
                            body, factor, load(body, place, part, plus(body, ofMaximum, 1)), soFar.getLast()));
        });
        return Arith.divf(at, both.getFirst(), both.getLast());
    }

    private Value load(Emitter at, List<Value> place, Value part, Value column) {
        return at.load(buffer, List.of(place.get(0), place.get(1), part, column));
    }
}
