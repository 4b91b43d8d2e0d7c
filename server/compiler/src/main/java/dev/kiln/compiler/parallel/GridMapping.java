package dev.kiln.compiler.parallel;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.mlir.Value;
import java.util.List;

/** The general generator, which takes any loop: a thread has some iterations, or a team of threads has one. */
public final class GridMapping {
    /** {@code how} says, for a kernel's description, what these many threads get. */
    record Share(Value threads, List<Value> parts, String how) {}

    /** A loop of so few ops needs at most the 64 registers that leave room for so many blocks. */
    private static final int MAX_LIGHT_OPS = 48;

    private static final int LIGHT_BLOCKS = 4;

    private GridMapping() {}

    public static List<Variant> variants(Group group, Emitter host) {
        return List.of(Variant.always(at -> launch(group, at)));
    }

    private static void launch(Group group, Emitter host) {
        var kernel = new NewKernel(group.unit(), group.loop().op(), "_parallel");
        var loop = new ParallelLoop(kernel.body().copy(group.loop().op()));
        Share share = emit(group.with(loop), kernel, host, 1);
        loop.op().erase();
        kernel.launch(
                host,
                blocks(host, share.threads, Integer.MAX_VALUE),
                "Runs a parallel loop on any number of blocks along x. Kiln launches " + share.how + ".");
    }

    /**
     * Emits each thread's share of a loop, which is of no use afterwards, and its part of the reductions. A lone thread
     * gets at least {@code fewest} iterations or tiles.
     */
    static Share emit(Group group, NewKernel kernel, Emitter host, int fewest) {
        ParallelLoop loop = group.loop();
        kernel.excuseGuarded(loop);
        if (group.isTuned() && Teams.suit(loop)) {
            // Left to itself, ptxas spills a few registers of such a loop to fit one more block.
            if (loop.op().walk().size() <= MAX_LIGHT_OPS) {
                kernel.fit(LIGHT_BLOCKS);
            }
            var spread = new Spread(loop, Layout.scalar(loop));
            Value iterations = spread.size(host);
            return new Share(
                    host.multiply(iterations, Teams.size(host, iterations)),
                    new Teams(kernel, spread.size(kernel.body())).emit(loop, spread),
                    "a warp for each iteration, or a block if there are fewer than " + Teams.MIN_ITERATIONS_FOR_WARPS);
        }
        Layout layout = group.isTuned() ? Layout.of(loop) : Layout.scalar(loop);
        if (group.multiprocessors().isEmpty()) {
            layout = layout.lengthened(loop);
        }
        var spread = new Spread(loop, layout);
        return new Share(
                host.divideUp(spread.size(host), host.index(fewest)),
                spread.emit(kernel.body(), kernel.thread(), kernel.threads()),
                "a thread for every " + layout.width() * layout.depth() * fewest + " iteration(s)");
    }

    static Value blocks(Emitter host, Value threads, long most) {
        return host.min(host.divideUp(threads, host.index(NewKernel.THREADS)), host.index(most));
    }
}
