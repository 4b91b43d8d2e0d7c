package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** An affine map. */
public final class AffineMap extends Handle {
    AffineMap(Scope scope, long pointer) {
        super(scope, pointer);
    }

    /** The map with the same inputs, and {@code count} results from {@code first} on. */
    public AffineMap slice(int first, int count) {
        Objects.checkFromIndexSize(first, count, resultCount());
        long positions = scope.scratch.words(
                LongStream.range(first, first + (long) count).toArray());
        return new AffineMap(scope, MlirC.mlirAffineMapGetSubMap.call(raw(), count, positions));
    }

    public int resultCount() {
        return MlirC.mlirAffineMapGetNumResults.integer(raw());
    }

    /** The dimension that a result is, if it is nothing but a dimension. */
    public Optional<Integer> plainDimension(int position) {
        long result = result(position);
        return MlirC.mlirAffineExprIsADim.test(result)
                ? Optional.of(MlirC.mlirAffineDimExprGetPosition.integer(result))
                : Optional.empty();
    }

    /** Whether any result depends on this dimension. */
    public boolean uses(int dimension) {
        return IntStream.range(0, resultCount())
                .anyMatch(i -> MlirC.mlirAffineExprIsFunctionOfDim.test(result(i), dimension));
    }

    private long result(int position) {
        return MlirC.mlirAffineMapGetResult.call(raw(), Objects.checkIndex(position, resultCount()));
    }

    public boolean isPermutation() {
        long plain = IntStream.range(0, resultCount())
                .mapToObj(this::plainDimension)
                .flatMap(Optional::stream)
                .distinct()
                .count();
        return plain == resultCount() && plain == inputCount();
    }

    /** How many dimensions and symbols it takes. */
    public int inputCount() {
        return MlirC.mlirAffineMapGetNumInputs.integer(raw());
    }

    public Attribute toAttribute() {
        return new Attribute(scope, MlirC.mlirAffineMapAttrGet.call(raw()));
    }
}
