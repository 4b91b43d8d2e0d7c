package dev.kiln.compiler.ir;

import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;

/** Tells where memory gets out of the sight of its values. */
public final class Escapes {
    private Escapes() {}

    /** Whether {@code user} keeps its memref operand where no value shows it: in memory, an address, a handle or a stream. */
    public static boolean captures(Operation user, int position) {
        return switch (user.name()) {
            case "memref.store" -> position == 0;
            case "memref.extract_aligned_pointer_as_index" -> !user.hasAttribute(Pointers.INSPECTS);
            case "builtin.unrealized_conversion_cast" -> true;
            default ->
                user.name().startsWith("nvgpu.")
                        || (user.name().startsWith("gpu.") && !user.results().isEmpty());
        };
    }

    /** Whether an allocation may be freed, or be reached after its block has ended. */
    public static boolean outlivesItsBlock(Value allocation) {
        var pending = new ArrayList<>(List.of(allocation));
        var seen = new HashSet<>(pending);
        while (!pending.isEmpty()) {
            for (Value.Use use : pending.removeLast().uses()) {
                Operation user = use.user();
                boolean terminator = user.next() == null;
                if (captures(user, use.position())
                        || user.effectsOn(user.operand(use.position())).manages()
                        || user.is("func.call_indirect")
                        || (terminator
                                && (user.block().equals(allocation.block())
                                        || !user.successors().isEmpty()))) {
                    return true;
                }
                var onward = new ArrayList<>(
                        Buffers.valuesOf(terminator ? user.block().owner() : user));
                if (user.is("func.call")) {
                    Symbols.callee(user).ifPresent(callee -> onward.addAll(Buffers.valuesOf(callee)));
                }
                Buffers.buffers(onward).stream().filter(seen::add).forEach(pending::add);
            }
        }
        return false;
    }
}
