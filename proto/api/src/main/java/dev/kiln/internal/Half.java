package dev.kiln.internal;

/** The two 16-bit floating-point formats. Rounds straight from double, since a stop at float would round twice. */
public enum Half {
    F16(10),
    BF16(7);

    private static final int SIGN = 0x8000;

    private final int fractionBits;
    private final int infinity;
    private final int minExponent;

    Half(int fractionBits) {
        this.fractionBits = fractionBits;
        this.infinity = (SIGN - 1) >> fractionBits << fractionBits;
        this.minExponent = 2 - (1 << (14 - fractionBits));
    }

    /** The bits of the nearest value, ties to even. */
    public short encode(double value) {
        int sign = Double.doubleToRawLongBits(value) < 0 ? SIGN : 0;
        if (Double.isNaN(value)) {
            return (short) (sign | infinity | 1 << (fractionBits - 1));
        }
        int exponent = Math.max(Math.getExponent(value), minExponent);
        double significand = Math.rint(Math.scalb(Math.abs(value), fractionBits - exponent));
        // The leading one, and a carry out of the fraction, both add to the exponent field.
        double magnitude = significand + ((exponent - minExponent) << fractionBits);
        return (short) (sign | (int) Math.min(magnitude, infinity));
    }

    /** The exact value of these bits. */
    public double decode(short bits) {
        int magnitude = bits & (SIGN - 1);
        double value;
        if (magnitude >= infinity) {
            value = magnitude == infinity ? Double.POSITIVE_INFINITY : Double.NaN;
        } else {
            int binade = Math.max((magnitude >> fractionBits) - 1, 0);
            value = Math.scalb((double) (magnitude - (binade << fractionBits)), minExponent + binade - fractionBits);
        }
        return bits < 0 ? -value : value;
    }
}
