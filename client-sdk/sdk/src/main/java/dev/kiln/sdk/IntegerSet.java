package dev.kiln.sdk;

import java.util.List;

/** The points at which some affine constraints all hold, as {@code affine.if} takes. Equal when spelled alike. */
public final class IntegerSet extends Spelled {
    /** One constraint, from {@link AffineExpr#atLeast}, {@link AffineExpr#atMost} or {@link AffineExpr#equalTo}. */
    public static final class Constraint extends Spelled {
        private final AffineExpr difference;

        Constraint(AffineExpr difference, String relation) {
            super(difference + " " + relation + " 0");
            this.difference = difference;
        }
    }

    private IntegerSet(String syntax) {
        super(syntax);
    }

    /** Any set, in MLIR's syntax, which the server checks: {@code "(i)[n] : (n - i - 1 >= 0)"}. */
    public static IntegerSet mlir(String syntax) {
        return new IntegerSet(syntax);
    }

    /** A set of this many dimensions and symbols: {@code of(1, 1, d(0).atMost(s(0)))}. */
    public static IntegerSet of(int dimensions, int symbols, Constraint... constraints) {
        List<Constraint> all = List.of(constraints);
        List<AffineExpr> differences = all.stream().map(each -> each.difference).toList();
        return new IntegerSet(AffineMap.inputs(dimensions, symbols, differences) + " : " + tuple(all));
    }
}
