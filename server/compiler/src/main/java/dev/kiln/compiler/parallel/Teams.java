package dev.kiln.compiler.parallel;

import static dev.kiln.compiler.ir.Threads.WARP;
import static dev.kiln.compiler.kernel.NewKernel.THREADS;

import dev.kiln.compiler.analysis.Coalescing;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Gives each iteration of a loop to a team of threads, who share the iterations of the parallel loops within it. This is for
 * nests that cannot be merged and whose inner loop walks along memory: row sums, triangles, tiles.
 *
 * <p>All members run the code between the inner loops, with the same values, but only the first writes. The team waits
 * for all its members before and after anything that writes.
 */
final class Teams {
    /** With fewer iterations than this, one warp for each would leave a GPU mostly idle, so a team is a whole block. */
    static final int MIN_ITERATIONS_FOR_WARPS = 2048;

    /** An inner loop that is known to be shorter would leave most of a warp idle. */
    private static final int MIN_INNER_ITERATIONS = 16;

    private static final Set<String> CONTROL_FLOW = Set.of(Scf.FOR, Scf.IF, Scf.WHILE);

    private final NewKernel kernel;
    private final Value size;
    private final Value member;
    private final Value isBlock;
    private final Value isFirst;

    Teams(NewKernel kernel, Value iterations) {
        Emitter at = kernel.body();
        this.kernel = kernel;
        size = size(at, iterations);
        member = Collectives.lowBits(at, at.id(Gpu.THREAD_ID, "x"), size);
        isBlock = Numbers.is(at, size, THREADS);
        isFirst = at.compare(Compare.EQUAL, member, at.index(0));
    }

    static Value size(Emitter at, Value iterations) {
        Value few = Numbers.less(at, iterations, MIN_ITERATIONS_FOR_WARPS);
        return at.select(few, at.index(THREADS), at.index(WARP));
    }

    /** Whether teams can run {@code loop}, and would do better than single threads. */
    static boolean suit(ParallelLoop loop) {
        List<Operation> ops = teamOps(loop.op().body());
        return ops.stream().noneMatch(Teams::needsOneThread)
                && ops.stream().filter(Teams::isShared).anyMatch(op -> isBetterInside(loop, new ParallelLoop(op)));
    }

    private static boolean isBetterInside(ParallelLoop outer, ParallelLoop inner) {
        return inner.likelyCount(MIN_INNER_ITERATIONS) >= MIN_INNER_ITERATIONS
                && Coalescing.isBetterInside(outer, inner);
    }

    /** The ops that a team runs together: those of {@code block}, and of its sequential control flow. */
    private static List<Operation> teamOps(Block block) {
        var ops = new ArrayList<Operation>();
        for (Operation op : block.operations()) {
            if (CONTROL_FLOW.contains(op.name())) {
                op.blocks().forEach(inner -> ops.addAll(teamOps(inner)));
            } else {
                ops.add(op);
            }
        }
        return ops;
    }

    private static boolean isShared(Operation op) {
        return op.is(Scf.PARALLEL) && new ParallelLoop(op).hasSharableReductions();
    }

    /** Members would each get their own private memory, or their own result of a write. */
    private static boolean needsOneThread(Operation op) {
        return !isShared(op)
                && (op.effects().manages() || (writes(op) && !op.results().isEmpty()));
    }

    private static boolean writes(Operation op) {
        return op.walk().stream().anyMatch(inner -> inner.effects().writes());
    }

    /** Emits this team's share of {@code loop}, and returns each thread's part of the reductions. */
    List<Value> emit(ParallelLoop loop, Spread spread) {
        Emitter at = kernel.body();
        teamOps(loop.op().body()).forEach(this::divide);
        List<Value> parts = spread.emit(
                at, Collectives.highBits(at, kernel.thread(), size), Collectives.highBits(at, kernel.threads(), size));
        List<Value> identities = loop.identities(at);
        var own = new ArrayList<Value>();
        for (int i = 0; i < parts.size(); i++) {
            own.add(at.select(isFirst, parts.get(i), identities.get(i)));
        }
        return own;
    }

    private void divide(Operation op) {
        boolean writes = writes(op);
        if (writes) {
            await(Emitter.before(op));
            await(Emitter.after(op));
        }
        if (isShared(op)) {
            share(new ParallelLoop(op));
        } else if (writes) {
            Emitter.before(op).when(isFirst, first -> first.move(op));
        }
    }

    private void share(ParallelLoop inner) {
        Emitter at = Emitter.before(inner.op());
        List<Value> totals = new Spread(inner, Layout.of(inner)).emit(at, member, size);
        if (!totals.isEmpty()) {
            List<Value> ofTeam = new Collectives(kernel.function(), THREADS, inner::combine).overTeam(at, totals, size);
            // The next iteration uses the same shared memory.
            Numbers.when(at, isBlock, block -> block.statement(Gpu.BARRIER, List.of()));
            totals = inner.combine(at, inner.initial(), ofTeam);
        }
        inner.op().replaceWith(totals);
    }

    private void await(Emitter at) {
        Numbers.branch(
                at,
                isBlock,
                block -> block.statement(Gpu.BARRIER, List.of()),
                warp -> warp.statement(Nvvm.BAR_WARP_SYNC, List.of(warp.integer("i32", -1))));
    }
}
