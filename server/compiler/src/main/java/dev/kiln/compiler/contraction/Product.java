package dev.kiln.compiler.contraction;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A parallel loop each of whose iterations sums the products of a row of one matrix and a column of another. The rows are the
 * loop's indices that only the left term uses, and the columns those of the right one, so a convolution is a product too.
 * Which is which is Kiln's choice: the columns are those along which the result is stored.
 *
 * @param batch this and the next two divide the loop's indices among them
 */
public record Product(SumLoop nest, List<Value> batch, List<Value> rows, List<Value> columns, Term left, Term right) {
    /** With so many values of one index, a tile is at least half full. */
    private static final int LONG_SIDE = 64;

    public static Optional<Product> of(ParallelLoop loop) {
        return Optional.of(loop)
                .filter(_ -> loop.indices().size() > 1)
                .flatMap(SumLoop::of)
                .flatMap(nest -> nest.term(0).flatMap(left -> nest.term(1).map(right -> arrange(nest, left, right))))
                .filter(product -> !product.rows.isEmpty() && !product.columns.isEmpty() && product.isPlain());
    }

    /** Whether tiled kernels can fetch its operands, and do its epilogue. */
    public boolean isPlain() {
        return nest.isAffine(left.load(), batch)
                && nest.isAffine(right.load(), batch)
                && nest.hasPlainEpilogue(List.of(left, right));
    }

    private static Product arrange(SumLoop nest, Term one, Term other) {
        Indices indices = nest.indices();
        boolean areMatrices = nest.sum().indices().size() == 1
                && one.mask().isEmpty()
                && other.mask().isEmpty();
        List<Value> first = side(indices, one, other, areMatrices);
        List<Value> second = side(indices, other, one, areMatrices);
        List<Value> batch = indices.loop().indices().stream()
                .filter(index -> !first.contains(index) && !second.contains(index))
                .toList();
        boolean isStoredAlongFirst = Access.within(indices.loop().op()).stream()
                .filter(Access::isStore)
                .anyMatch(store -> first.stream().anyMatch(index -> indices.lastUses(store, index))
                        && second.stream().noneMatch(index -> indices.lastUses(store, index)));
        return isStoredAlongFirst
                ? new Product(nest, batch, second, first, other, one)
                : new Product(nest, batch, first, second, one, other);
    }

    /** The indices that only this term uses. A matrix with a long side leaves the others to the batch, and so has one stride. */
    private static List<Value> side(Indices indices, Term term, Term other, boolean isMatrix) {
        List<Value> own = indices.loop().indices().stream()
                .filter(index -> term.uses(indices, index) && !other.uses(indices, index))
                .toList();
        return isMatrix
                        && !own.isEmpty()
                        && Constants.integer(Axis.countOf(own.getLast())).orElse(Long.MAX_VALUE) >= LONG_SIDE
                ? List.of(own.getLast())
                : own;
    }

    /** Whether each side and the sum have one index, and nothing is masked. */
    public boolean hasPlainMatrices() {
        return Stream.of(rows, columns, nest.sum().indices()).allMatch(axis -> axis.size() == 1)
                && left.mask().isEmpty()
                && right.mask().isEmpty();
    }

    public Axes axes(Emitter host) {
        return Axes.of(host, nest, batch, rows, columns);
    }

    public ParallelLoop loop() {
        return nest.loop();
    }

    public Indices indices() {
        return nest.indices();
    }

    public Type sumType() {
        return nest.sumType();
    }
}
