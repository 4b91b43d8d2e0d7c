package dev.kiln.internal;

import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Reads and writes one number at a little-endian buffer's position. A complex element is two numbers. */
public final class Elements {
    private Elements() {}

    /** Whether the type's numbers are {@code float_values}, not {@code int_values}. */
    public static boolean isFloating(Scalar type) {
        return switch (type) {
            case F8E5M2, F8E4M3FN, F16, BF16, F32, F64, COMPLEX_F32, COMPLEX_F64 -> true;
            default -> false;
        };
    }

    /** The numbers in one element. */
    public static int parts(Scalar type) {
        return type == Scalar.COMPLEX_F32 || type == Scalar.COMPLEX_F64 ? 2 : 1;
    }

    /** Whether a floating type can hold the value, rounded, without overflow. */
    public static boolean fitsFloat(Scalar type, double value) {
        double rounded = switch (type) {
            case F16 -> NarrowFloat.F16.round(value);
            case BF16 -> NarrowFloat.BF16.round(value);
            case F8E5M2 -> NarrowFloat.F8E5M2.round(value);
            case F8E4M3FN -> NarrowFloat.F8E4M3FN.round(value);
            case F32, COMPLEX_F32 -> (float) value;
            default -> value;
        };
        return Double.isFinite(rounded) || !Double.isFinite(value);
    }

    /** Whether an integer type reads the value back unchanged. Any long is the bits of a ui64. */
    public static boolean fitsInt(Scalar type, long value) {
        return switch (type) {
            case I1 -> value >>> 1 == 0;
            case I8 -> value == (byte) value;
            case I16 -> value == (short) value;
            case I32 -> value == (int) value;
            case UI8, UI16, UI32 -> value >>> (Byte.SIZE * type.bytes()) == 0;
            default -> true;
        };
    }

    /** Writes the nearest number of a floating type. */
    public static void putFloat(Scalar type, ByteBuffer to, double value) {
        switch (type) {
            case F8E5M2 -> to.put((byte) NarrowFloat.F8E5M2.encode(value));
            case F8E4M3FN -> to.put((byte) NarrowFloat.F8E4M3FN.encode(value));
            case F16 -> to.putShort(NarrowFloat.F16.encode(value));
            case BF16 -> to.putShort(NarrowFloat.BF16.encode(value));
            case F32, COMPLEX_F32 -> to.putFloat((float) value);
            case F64, COMPLEX_F64 -> to.putDouble(value);
            default -> throw new IllegalArgumentException(type.mlirName() + " is not a floating-point type");
        }
    }

    /** Reads a number of a floating type. */
    public static double getFloat(Scalar type, ByteBuffer from) {
        return switch (type) {
            case F8E5M2 -> NarrowFloat.F8E5M2.decode(from.get());
            case F8E4M3FN -> NarrowFloat.F8E4M3FN.decode(from.get());
            case F16 -> NarrowFloat.F16.decode(from.getShort());
            case BF16 -> NarrowFloat.BF16.decode(from.getShort());
            case F32, COMPLEX_F32 -> from.getFloat();
            case F64, COMPLEX_F64 -> from.getDouble();
            default -> throw new IllegalArgumentException(type.mlirName() + " is not a floating-point type");
        };
    }

    /** Writes the value's low bits as an integer type. */
    public static void putInt(Scalar type, ByteBuffer to, long value) {
        switch (type) {
            case I1, I8, UI8 -> to.put((byte) value);
            case I16, UI16 -> to.putShort((short) value);
            case I32, UI32 -> to.putInt((int) value);
            case I64, UI64, INDEX -> to.putLong(value);
            case I128 -> to.putLong(value).putLong(value >> (Long.SIZE - 1));
            default -> throw new IllegalArgumentException(type.mlirName() + " is not an integer type");
        }
    }

    /** Reads a number of an integer type. Signless types read as signed, but i1 as 0 or 1. An i128 must fit. */
    public static long getInt(Scalar type, ByteBuffer from) {
        return switch (type) {
            case I1 -> from.get() & 1;
            case I8 -> from.get();
            case I16 -> from.getShort();
            case I32 -> from.getInt();
            case UI8 -> Byte.toUnsignedLong(from.get());
            case UI16 -> Short.toUnsignedLong(from.getShort());
            case UI32 -> Integer.toUnsignedLong(from.getInt());
            case I64, UI64, INDEX -> from.getLong();
            case I128 -> getExact(type, from).longValueExact();
            default -> throw new IllegalArgumentException(type.mlirName() + " is not an integer type");
        };
    }

    /** Reads a number of any integer type. */
    public static BigInteger getExact(Scalar type, ByteBuffer from) {
        return switch (type) {
            case UI64 -> new BigInteger(Long.toUnsignedString(from.getLong()));
            case I128 ->
                getExact(Scalar.UI64, from)
                        .or(BigInteger.valueOf(from.getLong()).shiftLeft(Long.SIZE));
            default -> BigInteger.valueOf(getInt(type, from));
        };
    }

    /** Whether {@link #getExact} reads the value back unchanged. */
    public static boolean fitsExact(Scalar type, BigInteger value) {
        return switch (type) {
            case UI64 -> value.signum() >= 0 && value.bitLength() <= Long.SIZE;
            case I128 -> value.bitLength() < 2 * Long.SIZE;
            default -> value.bitLength() < Long.SIZE && fitsInt(type, value.longValue());
        };
    }

    /** Writes the value's low bits as any integer type. */
    public static void putExact(Scalar type, ByteBuffer to, BigInteger value) {
        if (type == Scalar.I128) {
            to.putLong(value.longValue()).putLong(value.shiftRight(Long.SIZE).longValue());
        } else {
            putInt(type, to, value.longValue());
        }
    }
}
