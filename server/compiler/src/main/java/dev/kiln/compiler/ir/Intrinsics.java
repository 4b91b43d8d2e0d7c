package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** Calls those of LLVM's intrinsics that MLIR has no op for. */
public final class Intrinsics {
    private Intrinsics() {}

    public static Value call(Emitter at, String name, Type result, List<Value> arguments) {
        return at.create(at.state(Llvm.CALL_INTRINSIC)
                        .attribute("intrin", at.string(name))
                        .attribute("op_bundle_sizes", at.scope().attribute("array<i32>"))
                        .operandGroups(List.of(arguments, List.of()))
                        .results(result))
                .result();
    }
}
