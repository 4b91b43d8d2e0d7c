package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.sdk.dialect.arith.Arith;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Optional;

/** Emits the constants and the casts of formulas. */
final class Scalars {
    private Scalars() {}

    /** A float is rounded. An integer must be whole, and fit as a signed number. */
    static Value constant(Block block, Type type, Number number) {
        requireNonNull(number, "number");
        if (Types.isFloat(type)) {
            return block.constant(type, number.doubleValue());
        }
        if (!Types.isInteger(type)) {
            throw Types.error("the " + number.getClass().getSimpleName() + " " + number + " cannot stand for " + type);
        }
        BigInteger whole = whole(number)
                .filter(value -> type.equals(Type.i1)
                        ? value.signum() >= 0 && value.bitLength() <= 1
                        : value.bitLength() < Types.width(type))
                .orElseThrow(() -> Types.error("the " + number.getClass().getSimpleName() + " " + number
                        + " is no value of " + type + "; to(type) converts the other operand"));
        return whole.bitLength() < Long.SIZE
                ? block.constant(type, whole.longValue())
                : block.add(Arith.constant()
                        .value(Attribute.mlir(whole + " : " + type))
                        .result(type));
    }

    private static Optional<BigInteger> whole(Number number) {
        try {
            boolean isBinary = number instanceof Double || number instanceof Float;
            return Optional.of((isBinary ? new BigDecimal(number.doubleValue()) : new BigDecimal(number.toString()))
                    .toBigIntegerExact());
        } catch (ArithmeticException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** As Java's casts, but that true is 1, and that a float must fit its integer. */
    static Value cast(Block block, Value value, Type to) {
        Type from = Types.of(value);
        if (from.equals(to)) {
            return value;
        }
        if (!isNumber(from) || !isNumber(to) || to.equals(Type.i1)) {
            throw Types.error(
                    "to cannot convert " + from + " into " + to + (to.equals(Type.i1) ? "; use notEqualTo(0)" : ""));
        }
        if (from.equals(Type.index) || to.equals(Type.index)) {
            Type other = from.equals(Type.index) ? to : from;
            return other.equals(Type.i64)
                    ? block.add(Arith.indexCast(value, to))
                    : cast(block, cast(block, value, Type.i64), to);
        }
        int growth = Types.width(to) - Types.width(from);
        if (Types.isFloat(from)) {
            if (!Types.isFloat(to)) {
                return block.add(Arith.fptosi(value, to));
            }
            return growth == 0
                    ? cast(block, cast(block, value, Type.f32), to)
                    : block.add(growth > 0 ? Arith.extf(value, to) : Arith.truncf(value, to));
        }
        if (from.equals(Type.i1)) {
            return block.add(Types.isFloat(to) ? Arith.uitofp(value, to) : Arith.extui(value, to));
        }
        return block.add(
                Types.isFloat(to)
                        ? Arith.sitofp(value, to)
                        : growth > 0 ? Arith.extsi(value, to) : Arith.trunci(value, to));
    }

    static boolean isNumber(Type type) {
        return Types.isInteger(type) || Types.isFloat(type);
    }
}
