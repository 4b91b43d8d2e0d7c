package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import java.util.Objects;
import java.util.stream.LongStream;

/** An affine map. */
public final class AffineMap extends Handle {
    AffineMap(Scope scope, long pointer) {
        super(scope, pointer);
    }

    /** The map with the same inputs, and {@code count} results from {@code first} on. */
    public AffineMap slice(int first, int count) {
        Objects.checkFromIndexSize(first, count, MlirC.mlirAffineMapGetNumResults.call(raw()));
        long positions = scope.scratch.words(
                LongStream.range(first, first + (long) count).toArray());
        return new AffineMap(scope, MlirC.mlirAffineMapGetSubMap.call(raw(), count, positions));
    }

    /** How many dimensions and symbols it takes. */
    public int inputCount() {
        return MlirC.mlirAffineMapGetNumInputs.integer(raw());
    }

    public Attribute toAttribute() {
        return new Attribute(scope, MlirC.mlirAffineMapAttrGet.call(raw()));
    }
}
