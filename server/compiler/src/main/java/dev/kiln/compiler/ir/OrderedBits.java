package dev.kiln.compiler.ir;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;

/** Writes a number as bits whose unsigned order is the number's. Signless integers are signed, but false is less than true. */
public final class OrderedBits {
    private OrderedBits() {}

    /** -0.0 is 0.0, and all NaNs are one value above infinity. */
    public static Value of(Emitter at, Value key) {
        Type type = key.type();
        Value bits = Bits.of(at, key);
        if (!type.isFloat()) {
            return isSigned(type) ? at.xor(bits, sign(at, bits)) : bits;
        }
        Value size = Arith.andi(at, bits, Bits.not(at, sign(at, bits)));
        Value infinity = Bits.of(at, at.constant(Attribute.floating(type, Double.POSITIVE_INFINITY)));
        Value number = at.select(
                all(at, less(at, bits, 0), atLeast(at, size, 1)),
                Bits.not(at, bits),
                Arith.ori(at, size, sign(at, bits)));
        return at.select(less(at, infinity, size), Numbers.like(at, bits, -1), number);
    }

    /** The number that has such bits. */
    public static Value original(Emitter at, Value bits, Type type) {
        Value flipped = at.xor(bits, sign(at, bits));
        return Bits.as(
                at,
                type.isFloat()
                        ? at.select(less(at, bits, 0), flipped, Bits.not(at, bits))
                        : isSigned(type) ? flipped : bits,
                type);
    }

    private static boolean isSigned(Type type) {
        return !type.isUnsigned() && type.width() > 1;
    }

    private static Value sign(Emitter at, Value bits) {
        return at.constant(Reduction.MAXS.identity(bits.type()));
    }
}
