package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Clocks;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.Generalize;
import dev.kiln.compiler.rewrite.StockPasses;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Fuses chains of elementwise ops on tensors, by MLIR's pass. It pins the ops that must stay where they are. */
final class Fuse {
    /** A fused op stays alive while something asks for its size, and so keeps the next from being fused. */
    private static final String PASSES =
            "linalg-fuse-elementwise-ops,resolve-shaped-type-result-dims,canonicalize,linalg-fuse-elementwise-ops";

    private static final String GENERIC = "linalg.generic";
    private static final Set<String> RESHAPES = Set.of("tensor.expand_shape", "tensor.collapse_shape", "tensor.cast");

    /** So many memrefs of rank 8 fit in a kernel's parameters. */
    private static final int MAX_OPERANDS = 16;

    /** For each tensor that may be computed within its user, the tensors that this would bring along. */
    private final Map<Value, Set<Value>> leaves = new HashMap<>();

    private final boolean seesMemory;
    private final boolean hasClocks;

    private Fuse(Unit unit) {
        seesMemory = StockPasses.has(unit.module(), "bufferization.to_");
        hasClocks = unit.hostOps("func.call").stream().anyMatch(Clocks::reads);
    }

    static void run(Unit unit) {
        unit.module().runPasses("convert-elementwise-to-linalg");
        Generalize.named(unit);
        unit.hostOps().forEach(new Fuse(unit)::visit);
        unit.module().runPasses(PASSES);
        Pins.removeAll(unit);
    }

    private void visit(Operation op) {
        if (RESHAPES.contains(op.name()) && leaves.containsKey(op.operand(0))) {
            leaves.put(op.result(), leavesOf(op.operand(0)));
        }
        if (!op.is(GENERIC) || op.results().isEmpty()) {
            return;
        }
        List<Value> inputs = Tensors.among(op.operandGroups().getFirst());
        var heaviestLast = new ArrayList<>(inputs.stream()
                .distinct()
                .filter(leaves::containsKey)
                .sorted(Comparator.comparingInt(input -> leavesOf(input).size()))
                .toList());
        while (leavesOf(inputs).size() > MAX_OPERANDS && !heaviestLast.isEmpty()) {
            pin(heaviestLast.removeLast());
        }
        if (op.attribute("iterator_types").toString().contains("reduction")) {
            return;
        }
        if (readsItsOutput(op) || hasEffects(op) || wouldPassABarrier(op)) {
            op.results().forEach(this::pin);
        } else {
            op.results().forEach(result -> leaves.put(result, leavesOf(inputs)));
        }
    }

    private Set<Value> leavesOf(Value tensor) {
        return leaves.getOrDefault(tensor, Set.of(tensor));
    }

    private Set<Value> leavesOf(List<Value> tensors) {
        return tensors.stream().flatMap(tensor -> leavesOf(tensor).stream()).collect(Collectors.toSet());
    }

    private void pin(Value tensor) {
        leaves.remove(tensor);
        Operation maker = tensor.definition().orElseThrow();
        if (RESHAPES.contains(maker.name())) {
            pin(maker.operand(0));
            return;
        }
        Pins.add(tensor);
    }

    /** Within a user that has more iterations, it would read what it has already written. */
    private static boolean readsItsOutput(Operation op) {
        return op.body().arguments().stream()
                .skip(op.operandGroups().getFirst().size())
                .anyMatch(output -> !output.uses().isEmpty());
    }

    private static boolean hasEffects(Operation op) {
        return op.operands().stream().anyMatch(operand -> Buffers.isBuffer(operand.type()))
                || op.walk().stream().skip(1).anyMatch(inner -> inner.effects().accesses());
    }

    /** Work must not move past a clock, nor past a store where a tensor may be a view of a memref. */
    private boolean wouldPassABarrier(Operation op) {
        return (seesMemory || hasClocks) && op.results().stream().anyMatch(this::isUsedPastABarrier);
    }

    private boolean isUsedPastABarrier(Value tensor) {
        Operation maker = tensor.definition().orElseThrow();
        for (Value.Use use : tensor.uses()) {
            Operation user = use.user();
            for (Operation op = maker.next(); op != null && !op.equals(user); op = op.next()) {
                if (op.walk().stream().anyMatch(this::isBarrier)) {
                    return true;
                }
                if (op.contains(user)) {
                    break;
                }
            }
            if (RESHAPES.contains(user.name()) && isUsedPastABarrier(user.result())) {
                return true;
            }
        }
        return false;
    }

    private boolean isBarrier(Operation op) {
        return Clocks.reads(op)
                || (seesMemory && !op.is("cf.assert") && op.effects().writes());
    }
}
