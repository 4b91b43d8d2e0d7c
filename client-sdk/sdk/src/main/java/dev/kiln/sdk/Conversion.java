package dev.kiln.sdk;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Copies a tensor's elements into another type, and refuses what {@link Tensor#as} says it does. */
final class Conversion {
    private final Scalar from;
    private final Scalar to;
    private final ByteBuffer source;
    private final ByteBuffer target;
    private final ByteBuffer written;
    private int position;

    Conversion(Scalar from, ByteBuffer source, Scalar to, ByteBuffer target) {
        this.from = from;
        this.to = to;
        this.source = source;
        this.target = target;
        written = target.duplicate().order(target.order());
    }

    void run() {
        for (; source.hasRemaining(); position++) {
            double imaginary = 0;
            if (Elements.isFloating(from)) {
                putReal(Elements.getFloat(from, source));
                imaginary = Elements.parts(from) == 2 ? Elements.getFloat(from, source) : 0;
            } else {
                putInteger(Elements.getExact(from, source));
            }
            if (Elements.parts(to) == 2) {
                putReal(imaginary);
            } else if (imaginary != 0) {
                throw refusal(imaginary + "i in its imaginary part", "would drop");
            }
        }
    }

    private void putReal(double value) {
        if (Elements.isFloating(to)) {
            var unused = round(value);
        } else if (Double.isFinite(value) && value == Math.rint(value)) {
            putExactly(new BigDecimal(value).toBigInteger());
        } else {
            throw refusal(value, "cannot hold: it is not a whole number");
        }
    }

    private void putInteger(BigInteger value) {
        if (!Elements.isFloating(to)) {
            putExactly(value);
            return;
        }
        double rounded = round(value.doubleValue());
        if (!new BigDecimal(rounded).toBigInteger().equals(value)) {
            throw refusal(value, "would round to " + new BigDecimal(rounded).toPlainString());
        }
    }

    private void putExactly(BigInteger value) {
        if (!Elements.fitsExact(to, value)) {
            throw refusal(value, "has no room for");
        }
        Elements.putExact(to, target, value);
    }

    /** Writes a number of a floating type, and returns what it became. */
    private double round(double value) {
        if (!Elements.fitsFloat(to, value)) {
            throw refusal(value, "has no room for");
        }
        Elements.putFloat(to, target, value);
        return Elements.getFloat(to, written);
    }

    private IllegalArgumentException refusal(Object value, String loss) {
        return new IllegalArgumentException(
                "element " + position + " has " + value + ", which " + to.mlirName() + " " + loss);
    }
}
