package dev.kiln.compiler.plan;

import dev.kiln.compiler.analysis.Footprint;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.compiler.tensor.Tensors;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Picks the host's loops that go to the device: each outermost parallel loop that can. */
public final class Parallelize {
    private static final String CHOSEN = "kiln.device";

    private static final String GENERAL = "kiln.general";

    private Parallelize() {}

    /** Marks the loops, each merged with those nested in it as far as their bounds allow. */
    public static void choose(Unit unit) {
        List<Operation> loops = unit.hostOps(Scf.PARALLEL);
        if (loops.isEmpty()) {
            return;
        }
        // A program may come with marks, which are Kiln's to give.
        for (Operation op : unit.hostOps()) {
            Stream.of(CHOSEN, GENERAL, Group.SCRATCH, Footprint.CHECK).forEach(op::removeAttribute);
        }

        if (Tensors.wereFound(unit)) {
            Planner.inlineWithinIterations(unit);
        }
        OwnReductions.flag(unit);
        var chosen = new ArrayList<Operation>();
        for (Operation op : unit.module().body().operations()) {
            if (!op.is(Gpu.MODULE)) {
                collect(unit, op, chosen);
            }
        }
        chosen.forEach(op -> markChosen(Flatten.run(new ParallelLoop(op)).op()));
    }

    /** For an op whose regions can only run in a kernel. */
    public static void requireDeviceCode(Unit unit, Operation op) {
        Obstacle.within(op, 0).ifPresent(obstacle -> {
            throw unit.unsupported(obstacle.op(), obstacle.reason() + ", so it cannot stand in " + op.name());
        });
    }

    public static List<ParallelLoop> chosen(Unit unit) {
        return unit.hostOps(Scf.PARALLEL).stream()
                .filter(Parallelize::isChosen)
                .map(ParallelLoop::new)
                .toList();
    }

    public static boolean isChosen(Operation op) {
        return op.is(Scf.PARALLEL) && op.hasAttribute(CHOSEN);
    }

    static void markChosen(Operation loop) {
        loop.setAttribute(CHOSEN, Attribute.unit(loop.scope()));
    }

    static void unmark(Operation loop) {
        loop.removeAttribute(CHOSEN);
    }

    /** For a loop that seldom runs, and so is not worth the time to compile tuned kernels. */
    public static void keepGeneral(Operation loop) {
        loop.setAttribute(GENERAL, Attribute.unit(loop.scope()));
    }

    public static boolean staysGeneral(Operation loop) {
        return loop.hasAttribute(GENERAL);
    }

    /** It points at the first sequential loop, if there is one. */
    public static void remarkOnNoKernel(Unit unit) {
        if (!unit.deviceModules().isEmpty()) {
            return;
        }
        unit.remark(
                unit.hostOps(Scf.FOR).stream().findFirst().orElse(unit.module()),
                "the program has no kernel, and runs on the host in one thread; "
                        + (unit.request().options().getParallelize()
                                ? "the option parallelize proved the iterations of no loop independent"
                                : "the option parallelize makes kernels of sequential loops whose iterations are independent"));
    }

    private static void collect(Unit unit, Operation op, List<Operation> chosen) {
        if (op.is(Scf.PARALLEL)) {
            Optional<Obstacle> obstacle = Obstacle.in(new ParallelLoop(op));
            if (obstacle.isEmpty()) {
                chosen.add(op);
                return;
            }
            Operation cause = obstacle.get().op();
            String why = "'" + unit.sources().site(cause).getOpName() + "' "
                    + obstacle.get().reason();
            unit.warn(op, "runs on the host, in one thread: " + why, cause, why);
        }
        for (Block block : op.blocks()) {
            block.operations().forEach(inner -> collect(unit, inner, chosen));
        }
    }
}
