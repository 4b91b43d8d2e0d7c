package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * MLIR's bufferization takes each result of a loop or a call to have writable memory that no other result shares. This
 * adds the copies that make that true.
 */
final class Aliases {
    private static final Set<String> VIEWS = Set.of(
            "tensor.cast", "tensor.extract_slice", "tensor.reshape", "tensor.expand_shape", "tensor.collapse_shape");
    private static final Set<String> CHOICES = Set.of("scf.if", "scf.index_switch", "scf.execute_region");

    private final Map<Value, Set<Value>> origins = new HashMap<>();

    static void separate(Unit unit) {
        unit.hostOps("tensor.extract_slice").forEach(Aliases::separateElements);
        var aliases = new Aliases();
        Set<Operation> called = unit.hostOps("func.call").stream()
                .flatMap(call -> Symbols.callee(call).stream())
                .collect(Collectors.toSet());
        for (Operation op : unit.hostOps()) {
            if (op.is("scf.for") || op.is("scf.while") || called.contains(op)) {
                op.blocks().forEach(block -> aliases.separate(block.operations().getLast()));
            }
        }
    }

    /** In a slice with a stride of 0, one write would change many elements. */
    private static void separateElements(Operation slice) {
        if (slice.attribute("static_strides").asLongs().stream()
                .anyMatch(stride -> stride == 0 || stride == Type.DYNAMIC)) {
            List<Value.Use> uses = slice.result().uses();
            Value copy = Tensors.copy(Emitter.after(slice), slice.result());
            uses.forEach(use -> use.user().setOperand(use.position(), copy));
        }
    }

    private void separate(Operation terminator) {
        var taken = new HashSet<Value>();
        List<Value> operands = terminator.operands();
        for (int i = 0; i < operands.size(); i++) {
            Value tensor = operands.get(i);
            if (!tensor.type().isTensor() || !tensor.type().hasRank()) {
                continue;
            }
            Set<Value> own = originsOf(tensor);
            if (own.stream().anyMatch(origin -> taken.contains(origin) || isBorrowed(origin))) {
                terminator.setOperand(i, Tensors.copy(Emitter.before(terminator), tensor));
            } else {
                taken.addAll(own);
            }
        }
    }

    private static boolean isBorrowed(Value origin) {
        return origin.definition()
                .filter(op -> op.is("arith.constant") || op.is("bufferization.to_tensor"))
                .isPresent();
    }

    /** The tensors whose memory this one may be without having written it. An op that writes is MLIR's to judge. */
    Set<Value> originsOf(Value tensor) {
        Set<Value> known = origins.get(tensor);
        if (known == null) {
            known = new HashSet<>(Set.of(tensor));
            for (Value source :
                    tensor.definition().map(op -> sources(op, tensor)).orElse(List.of())) {
                known.addAll(originsOf(source));
            }
            origins.put(tensor, known);
        }
        return known;
    }

    private static List<Value> sources(Operation op, Value result) {
        int position = op.results().indexOf(result);
        if (VIEWS.contains(op.name())) {
            return List.of(op.operand(0));
        }
        if (CHOICES.contains(op.name())) {
            return op.blocks().stream()
                    .map(block -> block.operations().getLast())
                    .filter(last -> last.is("scf.yield"))
                    .map(last -> last.operand(position))
                    .toList();
        }
        return switch (op.name()) {
            case "scf.for" -> List.of(op.operand(3 + position));
            case "scf.while", "func.call", "arith.select" -> Tensors.among(op.operands());
            default -> List.of();
        };
    }
}
