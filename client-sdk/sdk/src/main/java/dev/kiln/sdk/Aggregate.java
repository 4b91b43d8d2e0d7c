package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import java.util.function.UnaryOperator;

/** A value of each row, and the way in which {@link Rows} combines those of many. */
public final class Aggregate {
    private final AtomicRMWKind ofIntegers;
    private final AtomicRMWKind ofFloats;
    final UnaryOperator<Value> term;

    private Aggregate(AtomicRMWKind ofIntegers, AtomicRMWKind ofFloats, UnaryOperator<Value> term) {
        this.ofIntegers = ofIntegers;
        this.ofFloats = ofFloats;
        this.term = requireNonNull(term, "term");
    }

    /** In the term's own type. Integers wrap around, so widen a term whose sum may not fit. */
    public static Aggregate sum(UnaryOperator<Value> term) {
        return new Aggregate(AtomicRMWKind.ADDI, AtomicRMWKind.ADDF, term);
    }

    /** The number of rows, as an i64. */
    public static Aggregate count() {
        return sum(row -> row.block().constant(Type.i64, 1));
    }

    /** Of no rows it is the type's greatest number. A NaN wins. */
    public static Aggregate min(UnaryOperator<Value> term) {
        return new Aggregate(AtomicRMWKind.MINS, AtomicRMWKind.MINIMUMF, term);
    }

    /** Of no rows it is the type's least number. A NaN wins. */
    public static Aggregate max(UnaryOperator<Value> term) {
        return new Aggregate(AtomicRMWKind.MAXS, AtomicRMWKind.MAXIMUMF, term);
    }

    /** By any of MLIR's kinds of reduction. */
    public static Aggregate of(AtomicRMWKind kind, UnaryOperator<Value> term) {
        return new Aggregate(requireNonNull(kind, "kind"), kind, term);
    }

    AtomicRMWKind kind(Type type) {
        if (type.equals(Type.i1) && ofIntegers != ofFloats) {
            throw Types.error("sum, min and max take numbers, but got i1; to(type) makes 0 or 1 of it");
        }
        return Types.isFloat(type) ? ofFloats : ofIntegers;
    }
}
