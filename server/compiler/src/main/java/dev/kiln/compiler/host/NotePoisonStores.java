package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import java.util.List;
import java.util.Map;

/**
 * Tells the runtime when the host stores a short integer that is a part of the sanitizer's poison. All other stores show in the
 * contents of their memory.
 */
public final class NotePoisonStores {
    /** The parts of {@code Written::POISON}, by their type. */
    private static final Map<String, List<Integer>> PARTS =
            Map.of("i8", List.of(0xB5 - 256, 0x7F), "i16", List.of(0x7FB5));

    private NotePoisonStores() {}

    public static void run(Unit unit) {
        if (!unit.hasHostCode()) {
            return;
        }
        for (Operation op : unit.hostOps(Memref.STORE)) {
            var store = Memref.Store.of(op);
            Type type = store.value().type();
            Emitter at = Emitter.after(op);
            PARTS.getOrDefault(type.toString(), List.of()).stream()
                    .filter(_ -> store.memref().type().layout().isPresent())
                    .map(part -> Numbers.is(at, store.value(), part))
                    .reduce((a, b) -> Numbers.either(at, a, b))
                    .ifPresent(isPart -> Numbers.when(
                            at,
                            isPart,
                            then -> RuntimeCalls.emit(
                                    then,
                                    RuntimeCall.RUNTIME_CALL_STORED_POISON,
                                    unit.addSite(op, ""),
                                    List.of(
                                            Pointers.address(then, store.memref(), store.indices()),
                                            then.index(type.width() / Byte.SIZE)))));
        }
    }
}
