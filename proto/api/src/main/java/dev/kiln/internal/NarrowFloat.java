package dev.kiln.internal;

/** The floating-point formats of 16 and 8 bits. Rounds straight from double, since a stop at float would round twice. */
public enum NarrowFloat {
    F16(16, 10, true),
    BF16(16, 7, true),
    F8E5M2(8, 2, true),
    F8E4M3FN(8, 3, false);

    private final int signBit;
    private final int fractionBits;
    private final boolean hasInfinity;
    private final int minExponent;

    /** The least magnitude that is no finite number: infinity, or else the one NaN. */
    private final int overflow;

    NarrowFloat(int width, int fractionBits, boolean hasInfinity) {
        this.signBit = 1 << (width - 1);
        this.fractionBits = fractionBits;
        this.hasInfinity = hasInfinity;
        this.overflow = hasInfinity ? (signBit - 1) >> fractionBits << fractionBits : signBit - 1;
        this.minExponent = 2 - (1 << (width - 2 - fractionBits));
    }

    /** The bits of the nearest value, ties to even. */
    public short encode(double value) {
        int sign = Double.doubleToRawLongBits(value) < 0 ? signBit : 0;
        if (Double.isNaN(value)) {
            return (short) (sign | overflow | 1 << (fractionBits - 1));
        }
        int exponent = Math.max(Math.getExponent(value), minExponent);
        double significand = Math.rint(Math.scalb(Math.abs(value), fractionBits - exponent));
        // The leading one, and a carry out of the fraction, both add to the exponent field.
        double magnitude = significand + ((exponent - minExponent) << fractionBits);
        return (short) (sign | (int) Math.min(magnitude, overflow));
    }

    /** The exact value of these bits. Those above the format's width do not count. */
    public double decode(short bits) {
        int magnitude = bits & (signBit - 1);
        double value;
        if (magnitude >= overflow) {
            value = magnitude == overflow && hasInfinity ? Double.POSITIVE_INFINITY : Double.NaN;
        } else {
            int binade = Math.max((magnitude >> fractionBits) - 1, 0);
            value = Math.scalb((double) (magnitude - (binade << fractionBits)), minExponent + binade - fractionBits);
        }
        return (bits & signBit) != 0 ? -value : value;
    }

    double round(double value) {
        return decode(encode(value));
    }
}
