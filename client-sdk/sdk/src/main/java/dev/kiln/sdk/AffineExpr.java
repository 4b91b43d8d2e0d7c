package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

/** One result of an {@link AffineMap}: {@code d(0).times(4).plus(s(0))}. */
public final class AffineExpr extends Spelled {
    private final boolean compound;

    /** How many dimensions a map needs to hold this. */
    final int dimensions;

    /** How many symbols a map needs to hold this. */
    final int symbols;

    private AffineExpr(String syntax, boolean compound, int dimensions, int symbols) {
        super(syntax);
        this.compound = compound;
        this.dimensions = dimensions;
        this.symbols = symbols;
    }

    /** The map's dimension at this position. */
    public static AffineExpr d(int position) {
        return new AffineExpr("d" + requirePosition(position), false, position + 1, 0);
    }

    /** The map's symbol at this position. */
    public static AffineExpr s(int position) {
        return new AffineExpr("s" + requirePosition(position), false, 0, position + 1);
    }

    /** A number. */
    public static AffineExpr constant(long value) {
        return new AffineExpr(Long.toString(value), false, 0, 0);
    }

    public AffineExpr plus(AffineExpr other) {
        return binary("+", other);
    }

    public AffineExpr plus(long other) {
        return plus(constant(other));
    }

    public AffineExpr minus(AffineExpr other) {
        return binary("-", other);
    }

    public AffineExpr minus(long other) {
        return minus(constant(other));
    }

    /** The product, which is affine only if one side has no dimensions. */
    public AffineExpr times(AffineExpr other) {
        return binary("*", other);
    }

    public AffineExpr times(long other) {
        return times(constant(other));
    }

    /** The quotient, rounded down. The divisor may have symbols, but no dimensions. */
    public AffineExpr floorDiv(AffineExpr divisor) {
        return binary("floordiv", divisor);
    }

    public AffineExpr floorDiv(long divisor) {
        return floorDiv(constant(divisor));
    }

    /** The quotient, rounded up. The divisor may have symbols, but no dimensions. */
    public AffineExpr ceilDiv(AffineExpr divisor) {
        return binary("ceildiv", divisor);
    }

    public AffineExpr ceilDiv(long divisor) {
        return ceilDiv(constant(divisor));
    }

    /** The remainder, which is never negative. The divisor may have symbols, but no dimensions. */
    public AffineExpr mod(AffineExpr divisor) {
        return binary("mod", divisor);
    }

    public AffineExpr mod(long divisor) {
        return mod(constant(divisor));
    }

    /** The constraint that this is {@code other} or more. */
    public IntegerSet.Constraint atLeast(AffineExpr other) {
        return new IntegerSet.Constraint(minus(other), ">=");
    }

    /** The constraint that this is {@code other} or less. */
    public IntegerSet.Constraint atMost(AffineExpr other) {
        return other.atLeast(this);
    }

    /** The constraint that this is {@code other}. */
    public IntegerSet.Constraint equalTo(AffineExpr other) {
        return new IntegerSet.Constraint(minus(other), "==");
    }

    private AffineExpr binary(String operator, AffineExpr right) {
        requireNonNull(right, "the right side");
        return new AffineExpr(
                operand() + " " + operator + " " + right.operand(),
                true,
                Math.max(dimensions, right.dimensions),
                Math.max(symbols, right.symbols));
    }

    private String operand() {
        return compound ? "(" + this + ")" : toString();
    }

    private static int requirePosition(int position) {
        if (position < 0) {
            throw new IllegalArgumentException("a position cannot be negative, but is " + position);
        }
        return position;
    }
}
