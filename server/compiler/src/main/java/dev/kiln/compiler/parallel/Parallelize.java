package dev.kiln.compiler.parallel;

import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Picks the host's loops that go to the device: each outermost parallel loop that can. */
public final class Parallelize {
    private static final String CHOSEN = "kiln.device";

    private Parallelize() {}

    /** Marks the loops, each merged with those nested in it as far as their bounds allow. */
    public static void choose(Unit unit) {
        List<Operation> loops = unit.hostOps(ParallelLoop.NAME);
        if (loops.isEmpty()) {
            return;
        }
        // A program may come with the mark, which is Kiln's to give.
        loops.forEach(loop -> loop.removeAttribute(CHOSEN));
        InlineCalls.run(unit);
        OwnReductions.flag(unit);
        var chosen = new ArrayList<Operation>();
        for (Operation op : unit.module().body().operations()) {
            if (!op.is("gpu.module")) {
                collect(unit, op, chosen);
            }
        }
        chosen.forEach(op -> Flatten.run(new ParallelLoop(op)).op().setAttribute(CHOSEN, Attribute.unit(op.scope())));
    }

    public static List<ParallelLoop> chosen(Unit unit) {
        return unit.hostOps(ParallelLoop.NAME).stream()
                .filter(op -> op.hasAttribute(CHOSEN))
                .map(ParallelLoop::new)
                .toList();
    }

    /** Replaces each loop by the launch of a new kernel. */
    public static void map(Unit unit) {
        chosen(unit).forEach(loop -> GridMapping.replace(unit, loop));
    }

    /** It points at the first sequential loop, if there is one. */
    public static void remarkOnNoKernel(Unit unit) {
        if (!unit.deviceModules().isEmpty()) {
            return;
        }
        unit.remark(
                unit.hostOps("scf.for").stream().findFirst().orElse(unit.module()),
                "the program has no kernel, and runs on the host in one thread; "
                        + (unit.request().options().getParallelize()
                                ? "the option parallelize proved the iterations of no loop independent"
                                : "the option parallelize makes kernels of sequential loops whose iterations are independent"));
    }

    private static void collect(Unit unit, Operation op, List<Operation> chosen) {
        if (op.is(ParallelLoop.NAME)) {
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
