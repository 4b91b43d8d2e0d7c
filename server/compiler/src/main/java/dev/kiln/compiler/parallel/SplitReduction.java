package dev.kiln.compiler.parallel;

import dev.kiln.compiler.analysis.Reducer;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Cuts reductions into parts, where there are too few of them to give each multiprocessor work. One kernel reduces the parts,
 * and a second combines them in a fixed order. With dynamic sizes there may turn out to be one part, and the first kernel
 * then finishes alone.
 */
public final class SplitReduction {
    private static final int BLOCKS_PER_MULTIPROCESSOR = 4;

    /** One block is done with a shorter row by the time that a second launch would start. */
    private static final int MIN_ROW = 8192;

    /** A vector for each thread of a block. */
    private static final int MIN_ROW_PART = 1024;

    /** Likewise, for the iterations of a column's thread. */
    private static final int MIN_COLUMN_SHARE = 32;

    /** Parts of a row start at multiples of this, so that they are aligned if the row is. */
    private static final int ROW_GRAIN = 16;

    /** Marks a loop that is made from one whose iterations were proved to be apart. */
    static final String SEPARATE = "kiln.separate";

    private final Group group;
    private final Reducer reducer;
    private final int dimension;
    private final Value length;

    /** For columns, the threads that each gets. */
    private final Optional<Value> teamSize;

    private final Value partLength;
    private final Value parts;

    private SplitReduction(Group group, Reducer reducer, Emitter host) {
        this.group = group;
        this.reducer = reducer;
        dimension = longest(reducer.inner());
        length = reducer.inner().ranges().get(dimension).count(host);
        teamSize = reducer.isAlongRows()
                ? Optional.empty()
                : Optional.of(new Columns(group, reducer, dimension).teamSize(host));
        Value wanted = teamSize.map(size -> partsOfColumns(host, size)).orElseGet(() -> partsOfRows(host));
        Value one = host.index(1);
        Value grain = host.index(teamSize.isEmpty() && reducer.inner().indices().size() == 1 ? ROW_GRAIN : 1);
        Value even = host.divideUp(host.max(length, one), host.max(wanted, one));
        partLength = host.multiply(host.divideUp(even, grain), grain);
        parts = host.max(host.divideUp(length, partLength), one);
    }

    public static List<Variant> variants(Group group, Emitter host) {
        return match(group).filter(SplitReduction::mayNeedParts).stream()
                .map(reducer -> new SplitReduction(group, reducer, host))
                .filter(split -> !Constants.is(split.parts, 1))
                .map(split -> Variant.always(split::launch))
                .toList();
    }

    /** A loop that may race keeps the general kernel, in which the sanitizer can tell its iterations apart. */
    static Optional<Reducer> match(Group group) {
        return group.multiprocessors()
                .flatMap(_ -> Reducer.of(group.loop()))
                .filter(reducer -> reducer.onlyReads()
                        && Stream.of(reducer.outer(), reducer.inner())
                                .allMatch(loop -> loop.ranges().stream().allMatch(Range::countsUp))
                        && (group.loop().op().hasAttribute(SEPARATE)
                                || group.indices().separatesIterations()));
    }

    private static boolean mayNeedParts(Reducer reducer) {
        return reducer.inner().likelyCount(MIN_ROW) >= (reducer.isAlongRows() ? MIN_ROW : MIN_COLUMN_SHARE);
    }

    /** The first dimension that is dynamic or has a block's worth of iterations, or else the longest. */
    static int longest(ParallelLoop loop) {
        List<Range> ranges = loop.ranges();
        return IntStream.range(0, ranges.size())
                .boxed()
                .min(Comparator.comparingLong(
                        i -> -Math.min(ranges.get(i).staticCount().orElse(Long.MAX_VALUE), NewKernel.THREADS)))
                .orElseThrow();
    }

    private Value partsOfRows(Emitter host) {
        Value size = reducer.inner().count(host);
        return parts(
                host,
                group.loop().count(host),
                (long) BLOCKS_PER_MULTIPROCESSOR * group.multiprocessors().orElseThrow(),
                Numbers.atLeast(host, size, MIN_ROW),
                Numbers.over(host, size, MIN_ROW_PART));
    }

    private Value partsOfColumns(Emitter host, Value size) {
        Value share = host.divide(reducer.inner().count(host), size);
        return parts(
                host,
                host.divideUp(host.multiply(group.loop().count(host), size), host.index(NewKernel.THREADS)),
                group.multiprocessors().orElseThrow(),
                Numbers.atLeast(host, share, MIN_COLUMN_SHARE),
                host.min(Numbers.over(host, share, Columns.MIN_ITERATIONS), host.divide(length, size)));
    }

    /** One, if there are {@code enough} blocks without parts, or the reductions are short. */
    private Value parts(Emitter host, Value blocks, long enough, Value areLong, Value most) {
        Value wanted = host.index(
                (long) BLOCKS_PER_MULTIPROCESSOR * group.multiprocessors().orElseThrow());
        return host.select(
                Numbers.all(host, areLong, Numbers.less(host, blocks, enough)),
                host.min(host.divideUp(wanted, host.max(blocks, host.index(1))), most),
                host.index(1));
    }

    private void launch(Emitter host) {
        Value isSplit = Numbers.atLeast(host, parts, 2);
        List<Value> counts =
                group.loop().ranges().stream().map(range -> range.count(host)).toList();
        List<Value> sizes = place(counts, host.select(isSplit, parts, host.index(0)));
        List<Value> partials = reducer.inner().initial().stream()
                .map(start -> host.allocate(sizes, start.type()))
                .toList();
        Group first = group.with(firstStage(host, partials));
        if (teamSize.isPresent()) {
            new Columns(first, Reducer.around(first.loop()), dimension).launch(host, teamSize.get());
            first.loop().op().erase();
        } else {
            first.generate(List.of(GridMapping::variants));
        }
        Numbers.when(
                host,
                isSplit,
                then -> group.with(secondStage(then, partials))
                        .generate(List.of(Columns::variants, GridMapping::variants)));
        partials.forEach(host::free);
    }

    /** The parts of a row lie side by side, and so do the columns of a part. */
    private List<Value> place(List<Value> outer, Value part) {
        var place = new ArrayList<>(Layout.scalar(group.loop()).order().reversed().stream()
                .map(outer::get)
                .toList());
        place.add(teamSize.isEmpty() ? place.size() : 0, part);
        return place;
    }

    private ParallelLoop firstStage(Emitter host, List<Value> partials) {
        var ranges = new ArrayList<>(group.loop().ranges());
        ranges.addFirst(Range.upTo(host, parts));
        return ParallelLoop.emit(host, ranges, (at, indices) -> {
            List<Value> outer = indices.subList(1, indices.size());
            Mapping values = reducer.start(at, new Mapping().putAll(group.loop().indices(), outer));
            Value from = at.multiply(indices.getFirst(), partLength);
            var part = new ArrayList<>(reducer.inner().ranges());
            part.set(dimension, new Range(from, at.min(at.add(from, partLength), length), at.index(1)));
            List<Value> totals = reducer.part(at, values, part).op().results();
            Numbers.branch(
                    at,
                    Numbers.atLeast(at, parts, 2),
                    split -> IntStream.range(0, totals.size())
                            .forEach(
                                    i -> split.store(totals.get(i), partials.get(i), place(outer, indices.getFirst()))),
                    whole -> reducer.finish(whole, values, totals));
        });
    }

    private ParallelLoop secondStage(Emitter host, List<Value> partials) {
        List<Range> all = List.of(Range.upTo(host, parts));
        ParallelLoop inner = reducer.inner();
        return ParallelLoop.emit(host, group.loop().ranges(), (at, outer) -> {
            Mapping values = reducer.start(at, new Mapping().putAll(group.loop().indices(), outer));
            ParallelLoop total = inner.emitLike(
                    at,
                    all,
                    inner.identities(at),
                    (body, part) -> partials.stream()
                            .map(partial -> body.load(partial, place(outer, part.getFirst())))
                            .toList());
            reducer.finish(at, values, total.op().results());
        });
    }
}
