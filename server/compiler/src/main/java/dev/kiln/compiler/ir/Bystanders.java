package dev.kiln.compiler.ir;

import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import java.util.List;
import java.util.Set;

/** Recognises the host's ops that neither read nor write a memref's elements, so that accesses may move past them. */
public final class Bystanders {
    private static final Set<String> NAMES = Set.of("memref.alloc", "memref.dim", "cf.assert");

    private Bystanders() {}

    public static boolean includes(Operation op) {
        if (op.is("scf.if")) {
            return op.blocks().stream()
                    .map(Block::operations)
                    .allMatch(ops -> ops.stream().anyMatch(Bystanders::reportsBounds)
                            || ops.stream().allMatch(Bystanders::includes));
        }
        return op.regions().isEmpty() && (op.isPure() || NAMES.contains(op.name()));
    }

    /** The rest of such a block only writes the call's words. */
    private static boolean reportsBounds(Operation op) {
        return op.is("func.call")
                && op.attribute("callee").asSymbolPath().equals(List.of(RuntimeCalls.FUNCTION))
                && Constants.is(op.operand(0), RuntimeCall.RUNTIME_CALL_OUT_OF_BOUNDS_VALUE);
    }
}
