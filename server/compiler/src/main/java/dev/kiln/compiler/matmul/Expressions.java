package dev.kiln.compiler.matmul;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads how a loop computes its values. */
final class Expressions {
    private static final Set<String> LINEAR = Set.of("arith.addi", "arith.subi", "arith.muli");

    private Expressions() {}

    static boolean isArithmetic(Operation op) {
        return op.regions().isEmpty() && op.isPure();
    }

    /** The indices and the results of loads and inner loops, within {@code loop}, from which arithmetic makes a value. */
    static Set<Value> sources(Value value, ParallelLoop loop) {
        var sources = new HashSet<Value>();
        var seen = new HashSet<>(Set.of(value));
        var pending = new ArrayList<>(seen);
        while (!pending.isEmpty()) {
            Value next = pending.removeLast();
            if (loop.op().defines(next)) {
                next.definition()
                        .filter(Expressions::isArithmetic)
                        .ifPresentOrElse(
                                op -> op.operands().stream().filter(seen::add).forEach(pending::add),
                                () -> sources.add(next));
            }
        }
        return sources;
    }

    static boolean uses(List<Value> values, Value source, ParallelLoop loop) {
        return values.stream().anyMatch(value -> sources(value, loop).contains(source));
    }

    /** Whether an index is a sum of the {@code variables}, each times something that never changes. */
    static boolean isLinear(Value index, List<Value> variables, ParallelLoop loop) {
        if (variables.contains(index) || sources(index, loop).isEmpty()) {
            return true;
        }
        return linearOp(index)
                .filter(op -> op.operands().stream().allMatch(operand -> isLinear(operand, variables, loop)))
                .filter(op -> !op.is("arith.muli")
                        || op.operands().stream()
                                .anyMatch(operand -> sources(operand, loop).isEmpty()))
                .isPresent();
    }

    /** Equal for indices that are computed alike, also in two loops over the same ranges. */
    static Object form(Value index, ParallelLoop loop) {
        if (loop.indices().contains(index)) {
            return "index " + loop.indices().indexOf(index);
        }
        return Constants.integer(index)
                .<Object>map(constant -> constant)
                .or(() -> linearOp(index)
                        .map(op -> List.of(op.name(), form(op.operand(0), loop), form(op.operand(1), loop))))
                .orElse(index);
    }

    private static Optional<Operation> linearOp(Value value) {
        return value.definition().filter(op -> LINEAR.contains(op.name()));
    }
}
