package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import java.util.Set;

/**
 * Moves stack allocations of a fixed size out of loops, where MLIR's lowering would grow the stack on every turn. The
 * loops that this crosses free their allocations after each turn, so no turn can tell.
 */
public final class HoistAllocas {
    private static final Set<String> CROSSABLE = Set.of("scf.for", "scf.if", ParallelLoop.NAME);

    private HoistAllocas() {}

    public static void run(Unit unit) {
        for (Operation alloca : unit.module().walk("memref.alloca")) {
            Operation outermost = alloca;
            while (alloca.operands().isEmpty()
                    && CROSSABLE.contains(outermost.block().owner().name())) {
                outermost = outermost.block().owner();
            }
            if (!outermost.equals(alloca)) {
                Emitter at = Emitter.before(outermost);
                boolean inEntryBlock = at.block().equals(at.atFunctionStart().block());
                (inEntryBlock ? at.atFunctionStart() : at).move(alloca);
            }
        }
    }
}
