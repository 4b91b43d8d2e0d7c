package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Op;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Optional;

/** Knows what divides a dynamic offset or stride, from the static sizes that it is made of. */
final class Multiples {
    /** More than any access needs. */
    private static final long MOST = 1 << 12;

    private static final int MAX_DEPTH = 6;

    private Multiples() {}

    /** A power of two that surely divides an integer. */
    static long powerOfTwoIn(Value value) {
        return powerOfTwoIn(value, MAX_DEPTH);
    }

    private static long powerOfTwoIn(Value value, int depth) {
        Optional<Long> constant = Constants.integer(value);
        if (constant.isPresent() || depth == 0) {
            return constant.map(Multiples::powerOfTwoIn).orElse(1L);
        }
        return value.definition()
                .map(op -> switch (Op.of(op)) {
                    case Arith.Muli product ->
                        Math.min(MOST, powerOfTwoIn(product.lhs(), depth - 1) * powerOfTwoIn(product.rhs(), depth - 1));
                    case Arith.Addi sum ->
                        Math.min(powerOfTwoIn(sum.lhs(), depth - 1), powerOfTwoIn(sum.rhs(), depth - 1));
                    case Memref.ExtractStridedMetadata metadata ->
                        ofStride(metadata.source().type(), metadata.strides().indexOf(value));
                    default -> 1L;
                })
                .orElse(1L);
    }

    private static long ofStride(Type memref, int dimension) {
        return dimension < 0 || !memref.hasIdentityLayout()
                ? 1
                : memref.shape().stream()
                        .skip(dimension + 1L)
                        .filter(size -> size != Type.DYNAMIC)
                        .map(Multiples::powerOfTwoIn)
                        .reduce(1L, (a, b) -> Math.min(MOST, a * b));
    }

    private static long powerOfTwoIn(long number) {
        return Long.lowestOneBit(number | MOST);
    }
}
