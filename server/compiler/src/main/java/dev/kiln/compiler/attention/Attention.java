package dev.kiln.compiler.attention;

import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.contraction.Axis;
import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.contraction.SumLoop;
import dev.kiln.compiler.contraction.Term;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ops.Builtin;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A planned product whose weights are the softmax of another product's scores.
 *
 * @param output the planned loop, which multiplies weights and {@code values}
 * @param scores a loop of its own over the batch, the queries and the keys, which computes {@code score} and stores nothing
 * @param hidden whether a mask hides that score, in the same loop
 * @param nests the planned loops that make the weights, and that nothing else needs
 */
record Attention(
        SumLoop output,
        List<Value> batch,
        List<Value> rows,
        Value column,
        Term values,
        Product scores,
        Value score,
        Optional<Value> hidden,
        List<Operation> nests) {
    /** A warp keeps all the sums of its 16 queries in registers. */
    static final int MAX_HEAD = 256;

    /** If it finds one, the caller must erase the loop of its scores. */
    static Optional<Attention> of(ParallelLoop loop, Stores stores, EqualSizes.View sizes) {
        return SumLoop.of(loop)
                .filter(output -> output.sum().indices().size() == 1)
                .flatMap(output -> of(output, 0, stores, sizes).or(() -> of(output, 1, stores, sizes)));
    }

    private static Optional<Attention> of(SumLoop output, int weights, Stores stores, EqualSizes.View sizes) {
        Value weight = output.sum().terms().get(weights);
        Optional<Term> values = output.term(1 - weights)
                .filter(term ->
                        hasHalves(output, term, Term.narrow(weight).type()) && output.hasPlainEpilogue(List.of(term)));
        List<Value> columns = output.loop().indices().stream()
                .filter(index -> values.isPresent() && !Dependents.of(index).contains(weight))
                .filter(index -> values.orElseThrow().uses(output.indices(), index))
                .toList();
        if (columns.size() != 1 || !isHead(columns.getFirst())) {
            return Optional.empty();
        }
        var outer = new ArrayList<>(output.loop().indices());
        outer.remove(columns.getFirst());
        outer.addAll(output.sum().indices());
        ParallelLoop loop = ParallelLoop.emit(
                Emitter.before(output.loop().op()),
                outer.stream().map(index -> Range.of(index).orElseThrow()).toList(),
                (_, _) -> {});
        var trace = new Trace(stores, sizes, loop);
        Optional<Attention> found;
        try {
            found = Weights.scoreOf(trace.copy(weight, output.loop().op(), new Mapping().putAll(outer, loop.indices())))
                    .flatMap(score ->
                            arrange(output, outer, columns.getFirst(), values.orElseThrow(), loop, score, trace));
        } catch (Trace.Lost _) {
            found = Optional.empty();
        }
        if (found.isEmpty()) {
            loop.op().erase();
        }
        return found;
    }

    /** Whether tensor cores take a term as 16-bit floats of this type. */
    private static boolean hasHalves(SumLoop nest, Term term, Type type) {
        return type.width() == Short.SIZE
                && nest.sumType().width() == Float.SIZE
                && Factor.exact(nest.indices(), term)
                        .filter(factor -> factor.goal().type().equals(type))
                        .isPresent();
    }

    private static boolean isHead(Value index) {
        return Constants.integer(Axis.countOf(index))
                .filter(size -> size > 1 && size <= MAX_HEAD)
                .isPresent();
    }

    /** {@code outer} has the output's counterpart of each index of the scores' {@code loop}. */
    private static Optional<Attention> arrange(
            SumLoop output, List<Value> outer, Value column, Term values, ParallelLoop loop, Value score, Trace trace) {
        loop.body().reversed().stream()
                .filter(op -> op.results().stream()
                        .allMatch(
                                result -> !result.equals(score) && result.uses().isEmpty()))
                .forEach(Operation::erase);
        var toOutput = new Mapping().putAll(loop.indices(), outer);
        Predicate<Value> movesValues = index -> values.uses(output.indices(), toOutput.get(index));
        return SumLoop.of(loop)
                .filter(nest ->
                        loop.op().walk(Builtin.UNREALIZED_CONVERSION_CAST).isEmpty())
                .flatMap(nest -> product(nest, 0, movesValues).or(() -> product(nest, 1, movesValues)))
                .filter(scores -> output.isAffine(values.load(), toOutput.get(scores.batch())))
                .map(scores -> new Attention(
                        output,
                        toOutput.get(scores.batch()),
                        toOutput.get(scores.rows()),
                        column,
                        values,
                        scores,
                        score,
                        Hidden.emit(scores.nest(), score),
                        List.copyOf(trace.nests())));
    }

    /** Its rows are the indices that share their keys and values: the queries, and the heads of a group. */
    private static Optional<Product> product(SumLoop nest, int which, Predicate<Value> movesValues) {
        List<Value> all = nest.loop().indices();
        Value key = all.getLast();
        return nest.term(which)
                .flatMap(queries -> nest.term(1 - which).map(keys -> {
                    Map<Boolean, List<Value>> inBatch = all.subList(0, all.size() - 1).stream()
                            .collect(Collectors.partitioningBy(
                                    index -> movesValues.test(index) || keys.uses(nest.indices(), index)));
                    return new Product(
                            nest,
                            Objects.requireNonNull(inBatch.get(true)),
                            Objects.requireNonNull(inBatch.get(false)),
                            List.of(key),
                            queries,
                            keys);
                }))
                .filter(product -> !product.left().uses(nest.indices(), key)
                        && nest.sum().indices().size() == 1
                        && isHead(nest.sum().indices().getFirst())
                        && Stream.of(product.left(), product.right())
                                .allMatch(term -> hasHalves(
                                        nest,
                                        term,
                                        Term.narrow(product.left().value()).type()))
                        && product.isPlain());
    }
}
