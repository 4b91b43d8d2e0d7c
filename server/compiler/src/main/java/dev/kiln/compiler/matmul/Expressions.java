package dev.kiln.compiler.matmul;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads how a loop computes its values. */
final class Expressions {
    private static final Set<String> LINEAR = Set.of("arith.addi", "arith.subi", "arith.muli");

    private Expressions() {}

    /** A tile's threads also compute on its padding, so this leaves out what can trap. */
    static boolean isArithmetic(Operation op) {
        return Traps.isHarmless(op);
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
        var seen = new HashSet<>(Set.of(index));
        var pending = new ArrayList<>(seen);
        while (!pending.isEmpty()) {
            Value next = pending.removeLast();
            if (variables.contains(next) || sources(next, loop).isEmpty()) {
                continue;
            }
            Optional<Operation> step = linearOp(next)
                    .filter(op -> !op.is("arith.muli")
                            || op.operands().stream()
                                    .anyMatch(operand -> sources(operand, loop).isEmpty()));
            if (step.isEmpty()) {
                return false;
            }
            step.get().operands().stream().filter(seen::add).forEach(pending::add);
        }
        return true;
    }

    /** Whether two lists of indices are computed alike, in one loop or in two over the same ranges. */
    static boolean areAlike(List<Value> some, ParallelLoop loop, List<Value> others, ParallelLoop otherLoop) {
        var pending = new ArrayList<>(pairs(some, others));
        var seen = new HashSet<>(pending);
        while (!pending.isEmpty()) {
            List<Value> pair = pending.removeLast();
            if (!head(pair.getFirst(), loop).equals(head(pair.getLast(), otherLoop))) {
                return false;
            }
            linearOp(pair.getFirst())
                    .ifPresent(op -> pairs(
                                    op.operands(),
                                    pair.getLast().definition().orElseThrow().operands())
                            .stream()
                            .filter(seen::add)
                            .forEach(pending::add));
        }
        return true;
    }

    private static List<List<Value>> pairs(List<Value> some, List<Value> others) {
        return IntStream.range(0, some.size())
                .mapToObj(i -> List.of(some.get(i), others.get(i)))
                .toList();
    }

    /** What an index is, apart from its operands. */
    private static Object head(Value index, ParallelLoop loop) {
        if (loop.indices().contains(index)) {
            return "index " + loop.indices().indexOf(index);
        }
        return Constants.integer(index)
                .<Object>map(constant -> constant)
                .or(() -> linearOp(index).map(Operation::name))
                .orElse(index);
    }

    private static Optional<Operation> linearOp(Value value) {
        return value.definition().filter(op -> LINEAR.contains(op.name()));
    }
}
