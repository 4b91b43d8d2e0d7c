package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.join;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * One of a product's matrices, in the host's values. Both are seen alike: "across" runs along the left one's rows or the right
 * one's columns, and "deep" along the sum. Offsets and strides count elements.
 *
 * @param deepIsAdjacent whether neighbours in memory should lie along the sum, and not across it
 * @param layout its memref's offset and strides
 * @param offset that of its first element
 * @param matrices how it moves with the batch, unless that has no strides
 */
public record Operand(
        Indices indices,
        Term term,
        boolean deepIsAdjacent,
        List<Value> layout,
        Value offset,
        Axis batch,
        Optional<Walk> matrices,
        Walk across,
        Walk deep) {
    public static Operand of(Emitter host, Indices indices, Term term, Axis batch, Axis across, Axis deep) {
        Access load = term.load();
        List<Value> layout = Layouts.of(host, load.memref());
        Mapping start = deep.start(host, across.start(host, batch.start(host, new Mapping())));
        Function<Mapping, Value> offsetAt = iteration -> offset(host, indices, load, layout, iteration);
        Value offset = offsetAt.apply(start.branch());
        Function<Value, Value> strideOf = index -> knownStride(host, indices, load, layout, index)
                .orElseGet(() -> host.subtract(offsetAt.apply(start.branch().put(index, host.index(1))), offset));
        Function<Axis, Walk> walk = axis -> Walk.of(host, axis, strideOf, index -> term.masksAlong(indices, index));
        boolean hasStrides =
                load.indices().stream().allMatch(index -> indices.affine(index).isPresent());
        return new Operand(
                indices,
                term,
                isDeepAdjacent(indices, load, across, deep),
                layout,
                firstOffset(host, indices, load, layout).orElse(offset),
                batch,
                Optional.of(batch).filter(_ -> hasStrides).map(walk),
                walk.apply(across),
                walk.apply(deep));
    }

    /** A convolution that has its columns in its last dimension has the short side of its window there too. */
    private static boolean isDeepAdjacent(Indices indices, Access load, Axis across, Axis deep) {
        return across.indices().stream().noneMatch(index -> indices.lastUses(load, index))
                || (deep.indices().size() == 1
                        && weight(
                                        indices,
                                        load.indices().getLast(),
                                        deep.indices().getFirst())
                                .equals(Optional.of(1L)));
    }

    /** How far an access's index moves with a loop's, if that is a constant. */
    private static Optional<Long> weight(Indices indices, Value index, Value variable) {
        return indices.sources(index).contains(variable)
                ? indices.affine(index)
                        .map(affine -> affine.weights().getOrDefault(variable, Linear.of(0)))
                        .filter(Linear::isConstant)
                        .map(Linear::constant)
                : Optional.of(0L);
    }

    /** These fold for static sizes, which the program's own arithmetic would not. */
    private static Optional<Value> knownStride(
            Emitter host, Indices indices, Access load, List<Value> layout, Value variable) {
        return weighted(host, load, layout, host.index(0), index -> weight(indices, index, variable));
    }

    private static Optional<Value> firstOffset(Emitter host, Indices indices, Access load, List<Value> layout) {
        return weighted(
                host,
                load,
                layout,
                layout.getFirst(),
                index -> indices.affine(index)
                        .map(Indices.Affine::base)
                        .filter(Linear::isConstant)
                        .map(Linear::constant));
    }

    private static Optional<Value> weighted(
            Emitter host, Access load, List<Value> layout, Value start, Function<Value, Optional<Long>> weightOf) {
        Value sum = start;
        for (int i = 0; i < load.indices().size(); i++) {
            Optional<Long> weight = weightOf.apply(load.indices().get(i));
            if (weight.isEmpty()) {
                return Optional.empty();
            }
            sum = weight.get() == 0 ? sum : join(host, layout.get(i + 1), weight.get(), sum);
        }
        return Optional.of(sum);
    }

    private static Value offset(Emitter at, Indices indices, Access load, List<Value> layout, Mapping iteration) {
        Value offset = layout.getFirst();
        for (int i = 0; i < load.indices().size(); i++) {
            Value index =
                    iteration.compute(load.indices().get(i), indices.loop().op(), at);
            offset = Constants.is(index, 0) ? offset : at.add(offset, at.multiply(index, layout.get(i + 1)));
        }
        return offset;
    }

    public Access load() {
        return term.load();
    }

    /** The way along a line, which is what lies adjacent in memory. */
    public Walk along() {
        return deepIsAdjacent ? deep : across;
    }

    /** The way from line to line. */
    public Walk lines() {
        return deepIsAdjacent ? across : deep;
    }

    /** Whether the batch has more than one matrix of it. */
    public boolean isBatched() {
        return batch.indices().stream().anyMatch(index -> indices.uses(load(), index));
    }

    /** Whether its lines can be read {@code width} elements at a time; the last of a line's pieces may be short. */
    public Value isAligned(Emitter host, int width) {
        List<Value> fastest =
                along().axis().indices().reversed().stream().limit(1).toList();
        if (width == 1 || fastest.stream().anyMatch(index -> term.masksAlong(indices, index))) {
            return Numbers.truth(host, width == 1);
        }
        var strides = new ArrayList<>(along().strides());
        strides.removeFirst();
        strides.addAll(lines().strides());
        strides.addAll(matrices.map(Walk::strides)
                .orElseGet(() -> IntStream.range(0, load().indices().size())
                        .filter(i -> !Collections.disjoint(
                                indices.sources(load().indices().get(i)), batch.indices()))
                        .mapToObj(i -> layout.get(i + 1))
                        .toList()));
        return all(
                host,
                along().isAdjacent(host, width),
                Layouts.isAligned(host, load().memref(), width, offset, strides));
    }

    /** The same, with no short pieces. */
    public Value hasWholePieces(Emitter host, int width) {
        return width == 1
                ? Numbers.truth(host, true)
                : all(
                        host,
                        isAligned(host, width),
                        Numbers.isMultiple(host, along().axis().count(), width));
    }

    /** In a kernel, a pointer to the first element of the matrix that has this i32 number in the batch. */
    Value matrix(Emitter at, Value number) {
        Value start = !isBatched()
                ? offset
                : matrices.map(walk -> at.add(offset, walk.offset(at, number, 0)))
                        .orElseGet(() -> offset(
                                at,
                                indices,
                                load(),
                                layout,
                                deep.axis().start(at, across.axis().start(at, batch.bind(at, new Mapping(), number)))));
        Value address = join(at, start, load().bytes(), Pointers.base(at, load().memref()));
        return at.op(Llvm.INTTOPTR, at.type("!llvm.ptr<1>"), Numbers.cast(at, address, "i64"));
    }

    /** Says what its values stand for, should they become parameters. */
    public void explain(NewKernel kernel, String owner, String lines) {
        kernel.explain(across.axis().count(), "the number of " + owner + " " + lines);
        kernel.explain(offset, "the offset of " + owner + " first element");
        kernel.explain(across.stride(), "the stride of " + owner + " " + lines);
        kernel.explain(deep.stride(), "the stride of " + owner + " terms");
        matrices.ifPresent(walk -> kernel.explain(walk.stride(), "the stride of " + owner + " matrices"));
    }
}
