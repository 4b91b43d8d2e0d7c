package dev.kiln.compiler.primitives;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Emits an op's regions for one row. What an earlier region has loaded is not loaded again, so each must be emitted after or within the code of the last. */
final class Row {
    private final Operation op;
    private final List<Value> indices;
    /** By the memref and the indices. */
    private final Map<List<Value>, Value> loaded = new HashMap<>();

    Row(Operation op, Value... indices) {
        this.op = op;
        this.indices = List.of(indices);
    }

    Value number() {
        return indices.getFirst();
    }

    Value passes(Emitter at) {
        return emit(at, KilnOps.WHERE).stream().findFirst().orElseGet(() -> Numbers.truth(at, true));
    }

    List<Value> keys(Emitter at) {
        return emit(at, KilnOps.KEYS);
    }

    List<Value> values(Emitter at) {
        return emit(at, KilnOps.VALUES);
    }

    /** Nothing for a region that is empty. */
    List<Value> emit(Emitter at, String region) {
        return KilnOps.block(op, region).map(block -> emit(at, block)).orElse(List.of());
    }

    private List<Value> emit(Emitter at, Block block) {
        Mapping values = new Mapping().putAll(block.arguments(), indices);
        List<Operation> ops = block.operations();
        for (Operation inner : ops.subList(0, ops.size() - 1)) {
            if (inner.is(Memref.LOAD)) {
                values.put(
                        inner.result(),
                        loaded.computeIfAbsent(
                                values.get(inner.operands()),
                                _ -> values.copy(inner, at).result()));
                continue;
            }
            values.copy(inner, at);
            if (inner.walk().stream()
                    .anyMatch(part -> !part.is(Kiln.FAIL) && part.effects().writes())) {
                loaded.clear();
            }
        }
        return values.get(ops.getLast().operands());
    }

    /** The memref from outside the op, if a value is its element at the row of one of the op's regions. */
    static Optional<Value> column(Operation op, Value element) {
        return Memref.Load.defining(element)
                .filter(load -> element.block().owner().equals(op)
                        && load.indices().equals(element.block().arguments()))
                .map(Memref.Load::memref)
                .filter(memref -> !op.defines(memref));
    }
}
