package dev.kiln.runtime;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Some of the elements that a trial has left in a buffer. */
record Sample(Scalar type, ByteBuffer bytes) {
    /**
     * Whether they are the same but for the order of their sums. Floats may differ by a small share of the largest that is expected,
     * and all else not at all.
     */
    boolean agreesWith(Sample expected) {
        if (bytes.equals(expected.bytes) || !Elements.isFloating(type)) {
            return bytes.equals(expected.bytes);
        }
        double[] own = numbers();
        double[] others = expected.numbers();
        double room = tolerance()
                * Arrays.stream(others)
                        .filter(Double::isFinite)
                        .map(Math::abs)
                        .max()
                        .orElse(0);
        return IntStream.range(0, own.length)
                .allMatch(i -> Double.compare(own[i], others[i]) == 0 || Math.abs(own[i] - others[i]) <= room);
    }

    private double tolerance() {
        return switch (type.bytes()) {
            case 1 -> 0x1p-2;
            case 2 -> 0x1p-6;
            default -> 0x1p-9;
        };
    }

    private double[] numbers() {
        ByteBuffer from = bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN);
        DoubleStream.Builder numbers = DoubleStream.builder();
        while (from.remaining() >= type.bytes()) {
            numbers.add(Elements.getFloat(type, from));
        }
        return numbers.build().toArray();
    }
}
