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
    private Parallelize() {}

    /** Returns the loops, each merged with those nested in it as far as their bounds allow. */
    public static List<ParallelLoop> choose(Unit unit) {
        if (unit.hostOps(ParallelLoop.NAME).isEmpty()) {
            return List.of();
        }
        inlineCalls(unit);
        OwnReductions.flag(unit);
        var chosen = new ArrayList<Operation>();
        for (Operation op : unit.module().body().operations()) {
            if (!op.is("gpu.module")) {
                collect(unit, op, chosen);
            }
        }
        return chosen.stream().map(op -> Flatten.run(new ParallelLoop(op))).toList();
    }

    /** Replaces each loop by the launch of a new kernel. */
    public static void map(Unit unit, List<ParallelLoop> loops) {
        loops.forEach(loop -> GridMapping.replace(unit, loop));
    }

    private static void inlineCalls(Unit unit) {
        if (unit.hostOps(ParallelLoop.NAME).stream()
                .allMatch(loop -> loop.walk("func.call").isEmpty())) {
            return;
        }
        // The inliner drops private functions, but a run may name one as its entry.
        for (Operation function : unit.hostOps("func.func")) {
            if (!function.blocks().isEmpty()) {
                function.setAttribute("sym_visibility", Attribute.string(unit.scope(), "public"));
            }
        }
        unit.module().runPasses("inline{default-pipeline=''}");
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
