package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import java.util.List;

/** Lowers TOSA to linalg on tensors, by MLIR's passes. */
final class Tosa {
    /** The other passes do not look into TOSA's own branches and loops. The last one removes dead shapes. */
    private static final String PASSES = "func.func(tosa-to-scf,%stosa-to-linalg-named,tosa-to-linalg,"
            + "tosa-to-arith{include-apply-rescale},tosa-to-tensor,canonicalize)";

    private static final List<String> NEVER_LOWERED = List.of("tosa.custom");

    private Tosa() {}

    static void lower(Unit unit) {
        List<Operation> ops = unit.hostOpsPrefixed("tosa.");
        if (ops.isEmpty()) {
            return;
        }
        for (Operation op : ops) {
            if (op.hasPrefix(NEVER_LOWERED)) {
                throw unit.unsupported(op, "names an operator of its own; write that in TOSA's ops or in linalg");
            }
        }
        boolean transposed = ops.stream().anyMatch(op -> op.is("tosa.transpose_conv2d"));
        unit.module().runPasses(PASSES.formatted(transposed ? "tosa-optional-decompositions," : ""));
    }
}
