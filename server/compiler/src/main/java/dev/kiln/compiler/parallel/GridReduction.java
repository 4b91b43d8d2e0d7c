package dev.kiln.compiler.parallel;

import dev.kiln.compiler.analysis.Reducer;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * Spreads a lone reduction over the whole grid. Each block writes its totals, and a second kernel of one block combines
 * those and does what follows. The grid depends on the loop's size alone, and nothing is atomic, so every run gives the
 * same bits.
 */
public final class GridReduction {
    /** About as many blocks as the largest GPUs run at once. More would only lengthen the second stage. */
    private static final int MAX_BLOCKS = 1024;

    /** A block's combining costs more than an iteration does, so each thread gets at least this many. */
    private static final int MIN_ITERATIONS = 4;

    /** On the CPU device, runs are short enough to share among its threads, and for a sum of floats to round little. */
    private static final int MIN_RUNS = 1024;

    private static final int MAX_RUN = 512;
    private static final int RUNS_PER_BLOCK = 8;

    private final Group group;
    private final Reducer reducer;
    private final ParallelLoop inner;

    private GridReduction(Group group, Reducer reducer) {
        this.group = group;
        this.reducer = reducer;
        inner = reducer.inner();
    }

    public static List<Variant> variants(Group group, Emitter host) {
        return Optional.of(group.loop())
                .filter(loop -> loop.movingIndices().isEmpty())
                .flatMap(Reducer::of)
                .map(reducer -> Variant.always(new GridReduction(group, reducer)::launch))
                .stream()
                .toList();
    }

    private void launch(Emitter host) {
        if (group.isTuned()
                && group.multiprocessors().isEmpty()
                && inner.ranges().size() == 1
                && !Teams.suit(inner)) {
            launchInRuns(host);
            return;
        }
        List<Value> partials = inner.initial().stream()
                .map(start -> host.allocate(Memref.ALLOC, MAX_BLOCKS, start.type()))
                .toList();
        launchTotal(host, partials, launchParts(host, partials));
        partials.forEach(host::free);
    }

    /**
     * For the CPU device, where threads that wait for each other are slow, and so is a stride of a whole grid. Each thread takes a
     * run of adjacent iterations, and writes its own totals.
     */
    private void launchInRuns(Emitter host) {
        Range range = inner.ranges().getFirst();
        Value count = range.count(host);
        Value length = host.min(host.max(Numbers.over(host, count, MIN_RUNS), host.index(1)), host.index(MAX_RUN));
        Value runs = host.divideUp(count, length);
        List<Value> partials = inner.initial().stream()
                .map(start -> host.allocate(List.of(runs), start.type()))
                .toList();
        var kernel = new NewKernel(group.unit(), inner.op(), "_parallel", RUNS_PER_BLOCK);
        Value run = kernel.thread();
        kernel.body().when(Numbers.less(kernel.body(), run, runs), at -> {
            Value first = at.multiply(run, length);
            Value lower = range.value(at, first);
            Value isLast = Numbers.atLeast(at, at.add(first, length), count);
            Value upper = at.select(isLast, range.upper(), range.value(at, at.add(first, length)));
            ParallelLoop loop = reducer.part(at, start(at), List.of(new Range(lower, upper, range.step())));
            kernel.excuseGuarded(loop);
            List<Value> totals = new Spread(loop, Layout.scalar(loop)).emit(at, at.index(0), at.index(1));
            loop.op().erase();
            IntStream.range(0, totals.size()).forEach(i -> at.store(totals.get(i), partials.get(i), List.of(run)));
        });
        kernel.launch(
                host,
                host.divideUp(runs, host.index(RUNS_PER_BLOCK)),
                "Runs a parallel loop, with a thread for each run of iterations.");
        launchTotal(host, partials, runs);
        partials.forEach(host::free);
    }

    /** Returns the number of blocks. */
    private Value launchParts(Emitter host, List<Value> partials) {
        var kernel = new NewKernel(group.unit(), inner.op(), "_parallel");
        ParallelLoop loop = reducer.part(kernel.body(), start(kernel.body()), inner.ranges());
        GridMapping.Share share = GridMapping.emit(group.with(loop), kernel, host, MIN_ITERATIONS);
        loop.op().erase();
        withBlockTotals(kernel, share.parts(), (first, totals) -> {
            List<Value> block = List.of(first.id(Gpu.BLOCK_ID, "x"));
            for (int i = 0; i < totals.size(); i++) {
                first.store(totals.get(i), partials.get(i), block);
                kernel.explain(partials.get(i), "an element for each block, which gets its total of result " + i);
            }
        });
        Value blocks = GridMapping.blocks(host, share.threads(), MAX_BLOCKS);
        kernel.limitBlocks(MAX_BLOCKS);
        kernel.launch(
                host,
                blocks,
                "Runs a parallel loop on at most %d blocks along x. Kiln launches %s."
                        .formatted(MAX_BLOCKS, share.how()));
        return blocks;
    }

    private void launchTotal(Emitter host, List<Value> partials, Value blocks) {
        var kernel = new NewKernel(group.unit(), inner.op(), "_total");
        kernel.excuseGuarded(group.loop());
        kernel.explain(blocks, "the number of blocks of the first stage");
        partials.forEach(partial -> kernel.explain(partial, "what the first stage's blocks wrote"));
        Emitter at = kernel.body();
        List<Value> parts = at.loop(
                kernel.thread(),
                blocks,
                kernel.threads(),
                inner.identities(at),
                (body, block, soFar) -> inner.combine(
                        body,
                        soFar,
                        partials.stream()
                                .map(partial -> body.load(partial, List.of(block)))
                                .toList()));
        withBlockTotals(kernel, parts, (first, totals) -> reducer.finish(first, start(first), totals));
        kernel.launchOneBlock(host, "Finishes a parallel loop's reductions.");
    }

    private Mapping start(Emitter at) {
        ParallelLoop outer = reducer.outer();
        List<Value> indices = outer.ranges().stream().map(Range::lower).toList();
        return reducer.start(at, new Mapping().putAll(outer.indices(), indices));
    }

    /** Combines the parts of a block's threads, and gives its first thread the totals. */
    private void withBlockTotals(NewKernel kernel, List<Value> parts, BiConsumer<Emitter, List<Value>> first) {
        Emitter at = kernel.body();
        List<Value> totals = new Collectives(kernel.function(), NewKernel.THREADS, inner::combine)
                .overTeam(at, parts, at.index(NewKernel.THREADS));
        at.when(Numbers.is(at, at.id(Gpu.THREAD_ID, "x"), 0), then -> first.accept(then, totals));
    }
}
