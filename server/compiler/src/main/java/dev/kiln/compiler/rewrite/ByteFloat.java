package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Arrays;
import java.util.Optional;

/** The formats of 8-bit floats, and the integer code that converts them. LLVM has none, and holds them as bytes. */
public enum ByteFloat {
    F8E5M2(2, 15, Specials.IEEE),
    F8E4M3(3, 7, Specials.IEEE),
    F8E3M4(4, 3, Specials.IEEE),
    F8E4M3FN(3, 7, Specials.LAST_IS_NAN),
    F8E5M2FNUZ(2, 16, Specials.MINUS_ZERO_IS_NAN),
    F8E4M3FNUZ(3, 8, Specials.MINUS_ZERO_IS_NAN),
    F8E4M3B11FNUZ(3, 11, Specials.MINUS_ZERO_IS_NAN);

    /** Only the first has infinities. In the others, what overflows is NaN. */
    private enum Specials {
        IEEE,
        LAST_IS_NAN,
        MINUS_ZERO_IS_NAN
    }

    private static final int SIGN = 0x80;
    private static final int MAGNITUDE = 0x7F;

    private final int fraction;
    private final int bias;
    private final Specials specials;

    ByteFloat(int fraction, int bias, Specials specials) {
        this.fraction = fraction;
        this.bias = bias;
        this.specials = specials;
    }

    public static Optional<ByteFloat> of(Type type) {
        return Arrays.stream(values())
                .filter(format -> format.name().equalsIgnoreCase(type.toString()))
                .findFirst();
    }

    /** The least magnitude that is not a finite number's. */
    private int firstSpecial() {
        return switch (specials) {
            case IEEE -> MAGNITUDE >> fraction << fraction;
            case LAST_IS_NAN -> MAGNITUDE;
            case MINUS_ZERO_IS_NAN -> SIGN;
        };
    }

    /** The same number as an f32. */
    public Value widen(Emitter at, Value number) {
        Type single = at.type("f32");
        var word = new Words(at, at.type("i32"));
        Value bits = Arith.extui(at, word.type, Arith.bitcast(at, at.type("i8"), number));
        Value magnitude = word.with(Arith.ANDI, bits, MAGNITUDE);
        Value tiny = Arith.bitcast(at, single, word.with(Arith.SHLI, magnitude, 23 - fraction));
        Value size = Arith.mulf(at, tiny, at.constant(Attribute.floating(single, Math.scalb(1.0, 127 - bias))));
        Value nan = at.constant(Attribute.floating(single, Double.NaN));
        if (specials == Specials.MINUS_ZERO_IS_NAN) {
            size = at.select(word.is(Compare.EQUAL, bits, SIGN), nan, size);
        } else {
            size = at.select(word.is(Compare.LESS, magnitude, firstSpecial()), size, nan);
        }
        if (specials == Specials.IEEE) {
            Value infinity = at.constant(Attribute.floating(single, Double.POSITIVE_INFINITY));
            size = at.select(word.is(Compare.EQUAL, magnitude, firstSpecial()), infinity, size);
        }
        return at.select(word.is(Compare.LESS, bits, SIGN), size, Arith.negf(at, size));
    }

    /** Rounds an f32 or an f64 to the nearest, and a tie to the even one. */
    Value narrow(Emitter at, Value number, Type type) {
        int width = number.type().width();
        int ownFraction = width == Float.SIZE ? 23 : 52;
        long ownBias = (1L << (width - ownFraction - 2)) - 1;
        int dropped = ownFraction - fraction;
        var word = new Words(at, at.type("i" + width));
        Value bits = Arith.bitcast(at, word.type, number);
        Value size = word.with(Arith.ANDI, bits, -1L >>> (Long.SIZE + 1 - width));

        Value odd = word.with(Arith.ANDI, word.with(Arith.SHRUI, size, dropped), 1);
        long rebias = ((bias - ownBias) << ownFraction) + (1L << (dropped - 1)) - 1;
        Value normal = word.with(Arith.SHRUI, at.add(word.with(Arith.ADDI, size, rebias), odd), dropped);

        // The last place of this number is the least subnormal one, so adding to it rounds.
        long pivot = (ownBias + 1 - bias + dropped) << ownFraction;
        Value sum = Arith.addf(
                at, Arith.bitcast(at, number.type(), size), Arith.bitcast(at, number.type(), word.constant(pivot)));
        Value subnormal = word.with(Arith.SUBI, Arith.bitcast(at, word.type, sum), pivot);

        Value code = at.select(word.is(Compare.LESS, size, (ownBias + 1 - bias) << ownFraction), subnormal, normal);
        code = word.with(Arith.MINUI, code, firstSpecial());
        Value sign = word.with(Arith.ANDI, word.with(Arith.SHRUI, bits, width - Byte.SIZE), SIGN);
        if (specials == Specials.IEEE) {
            Value isNumber = word.is(Compare.LESS, size, ((2 * ownBias + 1) << ownFraction) + 1);
            code = at.select(isNumber, code, word.constant(firstSpecial() | 1 << (fraction - 1)));
        } else if (specials == Specials.MINUS_ZERO_IS_NAN) {
            sign = at.select(word.is(Compare.EQUAL, code, 0), code, sign);
        }
        return Arith.bitcast(at, type, Arith.trunci(at, at.type("i8"), Arith.ori(at, code, sign)));
    }

    /** Emits ops between an integer and a constant. */
    private record Words(Emitter at, Type type) {
        Value constant(long number) {
            return at.constant(Attribute.integer(type, number));
        }

        Value with(String op, Value value, long number) {
            return at.binary(op, value, constant(number));
        }

        Value is(Compare predicate, Value value, long number) {
            return at.compare(predicate, value, constant(number));
        }
    }
}
