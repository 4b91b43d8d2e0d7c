package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** Refuses the senseless ops that MLIR's verifier lets through. */
final class AfterVerifier {
    private AfterVerifier() {}

    static void check(Unit unit) {
        for (Operation loop : unit.module().walk("scf.parallel")) {
            List<List<Value>> groups = loop.operandGroups();
            if (groups.subList(0, 3).stream().map(List::size).distinct().count() > 1) {
                throw unit.invalid(loop, "needs as many lower bounds and upper bounds as steps");
            }
            if (!Emitter.types(groups.getLast()).equals(Emitter.types(loop.results()))) {
                throw unit.invalid(loop, "needs initial values of its results' types");
            }
        }
        for (String name : List.of("memref.dim", "tensor.dim")) {
            unit.module().walk(name).forEach(op -> checkDimension(unit, op));
        }
    }

    /** LLVM takes the result as leave to drop the whole function. */
    private static void checkDimension(Unit unit, Operation op) {
        Type type = op.operand(0).type();
        if (type.hasRank()) {
            Constants.integer(op.operand(1))
                    .filter(dimension -> dimension < 0 || dimension >= type.rank())
                    .ifPresent(dimension -> {
                        throw unit.invalid(op, "asks for dimension " + dimension + " of a " + type);
                    });
        }
    }
}
