package dev.kiln.compiler.contraction;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Repeats;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.compiler.ops.Op;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An inner loop, or a nest of them, that adds up products.
 *
 * @param indices the slowest first
 * @param terms the two values that each iteration multiplies
 * @param total the op whose result is {@code start} plus the products
 * @param effects what stands for the loop among its neighbours: {@code total}, and any load and store of it
 */
public record Sum(List<Value> indices, List<Value> terms, Value start, Operation total, List<Operation> effects) {
    private static final Set<String> MULTIPLICATIONS = Set.of(Arith.MULF, Arith.MULI);

    /** What an op adds {@code terms} to. */
    private record Step(Operation op, Value soFar, List<Value> terms) {}

    /** The sum may be a reduction, a carried value, or an element in memory. */
    public static Optional<Sum> of(Operation inner, Indices indices) {
        if (inner.results().size() > 1 || !(inner.is(Scf.FOR) || inner.is(Scf.PARALLEL))) {
            return Optional.empty();
        }
        List<Operation> effects =
                inner.walk().stream().filter(op -> !Repeats.onlyComputes(op)).toList();
        Optional<Sum> found = Optional.empty();
        if (inner.results().isEmpty() && inner.is(Scf.FOR) && effects.size() == 1) {
            found = Access.ofElement(effects.getFirst(), indices.loop())
                    .flatMap(store -> inMemory(inner, store, indices));
        } else if (!inner.results().isEmpty() && effects.isEmpty()) {
            found = inner.is(Scf.FOR) ? carried(Scf.For.of(inner)) : reduced(new ParallelLoop(inner));
        }
        return found.filter(sum -> sum.indices.stream()
                .allMatch(index -> index.type().isIndex()
                        && Range.of(index)
                                .filter(range ->
                                        range.countsUp() && !indices.loop().op().defines(range.upper()))
                                .isPresent()));
    }

    private static Optional<Sum> reduced(ParallelLoop inner) {
        if (!inner.hasKnownReductions()
                || !Set.of(Reduction.ADDF, Reduction.ADDI).containsAll(inner.reductions())) {
            return Optional.empty();
        }
        return terms(inner.yielded().getFirst())
                .map(terms ->
                        new Sum(inner.indices(), terms, inner.initial().getFirst(), inner.op(), List.of(inner.op())));
    }

    private static Optional<Sum> carried(Scf.For loop) {
        Operation op = loop.operation();
        List<Value> arguments = op.body().arguments();
        Value next = Scf.Yield.of(op.body().operations().getLast()).results().getFirst();
        Optional<Sum> inner = Scf.For.defining(next)
                .filter(nested -> nested.operation().results().size() == 1)
                .flatMap(Sum::carried)
                .or(() -> step(next).map(step -> new Sum(List.of(), step.terms, step.soFar, step.op, List.of())));
        return inner.filter(sum -> sum.start.equals(arguments.getLast()))
                .map(sum -> new Sum(
                        Stream.concat(Stream.of(arguments.getFirst()), sum.indices.stream())
                                .toList(),
                        sum.terms,
                        op.operands().getLast(),
                        op,
                        List.of(op)));
    }

    private static Optional<Sum> inMemory(Operation inner, Access store, Indices indices) {
        List<Operation> nest = Stream.iterate(store.op().parent(), inner::contains, Operation::parent)
                .toList()
                .reversed();
        if (!nest.stream().allMatch(op -> op.is(Scf.FOR))) {
            return Optional.empty();
        }
        List<Value> own =
                nest.stream().map(op -> op.body().arguments().getFirst()).toList();
        return step(store.value())
                .flatMap(step -> step.soFar
                        .definition()
                        .filter(op -> op.block().equals(store.op().block()))
                        .flatMap(op -> Access.ofElement(op, indices.loop()))
                        .filter(load -> indices.areEqual(load, store)
                                && own.stream().noneMatch(index -> indices.uses(load, index)))
                        .map(load -> new Sum(
                                own, step.terms, step.soFar, step.op, List.of(load.op(), step.op, store.op()))));
    }

    private static Optional<Step> step(Value result) {
        return result.definition().flatMap(op -> switch (Op.of(op)) {
            case MathOps.Fma fma -> Optional.of(new Step(op, fma.c(), List.of(fma.a(), fma.b())));
            case Arith.Addf sum -> step(op, sum.lhs(), sum.rhs()).or(() -> step(op, sum.rhs(), sum.lhs()));
            case Arith.Addi sum -> step(op, sum.lhs(), sum.rhs()).or(() -> step(op, sum.rhs(), sum.lhs()));
            default -> Optional.empty();
        });
    }

    private static Optional<Step> step(Operation addition, Value soFar, Value product) {
        return terms(product).map(terms -> new Step(addition, soFar, terms));
    }

    private static Optional<List<Value>> terms(Value product) {
        return product.definition()
                .filter(op -> MULTIPLICATIONS.contains(op.name()))
                .map(Operation::operands);
    }
}
