package dev.kiln.compiler.parallel;

import dev.kiln.compiler.analysis.Reducer;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.compiler.kernel.Coordinates;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * Shares a reduction that runs across memory, such as a column's sum, where there are too few of them for a thread each.
 * Adjacent threads take adjacent columns, so that their reads coalesce, and the threads of one column take every so many of
 * its elements. They meet in shared memory.
 */
public final class Columns {
    /** Half of what a multiprocessor can hold, which hides the memory's latency. */
    private static final int THREADS_PER_MULTIPROCESSOR = 1024;

    static final int MIN_ITERATIONS = 4;

    private final Group group;
    private final Reducer reducer;
    private final List<Integer> order;

    /** The reduction's dimension that a column's threads share. */
    private final int shared;

    Columns(Group group, Reducer reducer, int shared) {
        this.group = group;
        this.reducer = reducer;
        this.shared = shared;
        order = Layout.scalar(group.loop()).order();
    }

    public static List<Variant> variants(Group group, Emitter host) {
        return SplitReduction.match(group).filter(reducer -> !reducer.isAlongRows()).stream()
                .map(reducer -> new Columns(group, reducer, SplitReduction.longest(reducer.inner())))
                .map(columns -> columns.variant(columns.teamSize(host)))
                .toList();
    }

    /** How many threads a column gets: a power of two. */
    Value teamSize(Emitter host) {
        long wanted = (long) group.multiprocessors().orElseThrow() * THREADS_PER_MULTIPROCESSOR;
        Value useful = host.min(
                host.divide(host.index(wanted), host.max(group.loop().count(host), host.index(1))),
                Numbers.over(host, reducer.inner().ranges().get(shared).count(host), MIN_ITERATIONS));
        Value lanes = Numbers.powerOfTwo(
                host, group.loop().ranges().get(order.getFirst()).count(host), Threads.WARP);
        return host.min(
                Numbers.powerOfTwo(host, Numbers.plus(host, Numbers.over(host, useful, 2), 1), NewKernel.THREADS),
                host.divide(host.index(NewKernel.THREADS), lanes));
    }

    /** It is right for a team of one too, so a dynamic size needs no other kernel. */
    private Variant variant(Value teamSize) {
        return new Variant(host -> Numbers.truth(host, !Constants.is(teamSize, 1)), host -> launch(host, teamSize));
    }

    void launch(Emitter host, Value teamSize) {
        var kernel = new NewKernel(group.unit(), group.loop().op(), "_columns");
        kernel.excuseGuarded(group.loop());
        Value lanes = host.divide(host.index(NewKernel.THREADS), teamSize);
        kernel.explain(teamSize, "the threads for each iteration, a power of two");
        kernel.explain(lanes, "the iterations for each block, which is the block's size over that");
        emit(kernel, teamSize, lanes);
        kernel.launch(
                host,
                host.divideUp(group.loop().count(host), lanes),
                "Reduces columns. Launch a block along x for every %s iterations."
                        .formatted(Constants.integer(lanes).map(String::valueOf).orElse("so many")));
    }

    private void emit(NewKernel kernel, Value teamSize, Value lanes) {
        Emitter at = kernel.body();
        Value thread = at.id(Gpu.THREAD_ID, "x");
        Value member = Collectives.highBits(at, thread, lanes);
        Value number = at.add(at.multiply(at.id(Gpu.BLOCK_ID, "x"), lanes), Collectives.lowBits(at, thread, lanes));
        Value exists = Numbers.less(at, number, group.loop().count(at));
        Mapping iteration = Coordinates.of(at, number, group.loop(), order);
        ParallelLoop inner = reducer.inner();
        List<Value> parts = at.choose(
                exists,
                Emitter.types(inner.initial()),
                then -> part(then, reducer.start(then, iteration), member, teamSize),
                inner::identities);
        var team = new Collectives(kernel.function(), NewKernel.THREADS, inner::combine);
        List<Value> slots = team.publish(at, parts, NewKernel.THREADS, thread, Numbers.truth(at, true));
        at.when(Numbers.all(at, exists, Numbers.is(at, member, 0)), first -> {
            List<Value> totals = team.gather(first, slots, thread, teamSize, lanes);
            reducer.finish(first, reducer.start(first, iteration), totals);
        });
    }

    private List<Value> part(Emitter at, Mapping values, Value member, Value teamSize) {
        var ranges = new ArrayList<>(reducer.inner().ranges().stream()
                .map(range -> new Range(values.get(range.lower()), values.get(range.upper()), values.get(range.step())))
                .toList());
        Range whole = ranges.get(shared);
        ranges.set(shared, new Range(whole.value(at, member), whole.upper(), at.multiply(whole.step(), teamSize)));
        return reducer.part(at, values, ranges).op().results();
    }
}
