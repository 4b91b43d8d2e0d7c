package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * Handles the tokens of the gpu dialect's ops. A device does all work in the order of the program, which keeps every
 * dependency that tokens can state, so a token carries nothing.
 */
public final class AsyncOps {
    public static final String TOKEN = "!gpu.async.token";

    private AsyncOps() {}

    /** The operands that are not tokens. */
    public static List<Value> operands(Operation op) {
        return op.operands().stream()
                .filter(value -> !value.type().toString().equals(TOKEN))
                .toList();
    }

    /** Replaces {@code op} by {@code values}, and by a token if it gives one. */
    public static void replace(Operation op, List<Value> values) {
        var results = new ArrayList<>(values);
        if (op.results().size() > values.size()) {
            Emitter at = Emitter.before(op);
            results.add(at.op("ub.poison", at.type(TOKEN)));
        }
        op.replaceWith(results);
    }
}
