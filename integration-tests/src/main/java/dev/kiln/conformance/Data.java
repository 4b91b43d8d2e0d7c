package dev.kiln.conformance;

import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Makes and compares tensors of any element type. Numbers pass through double, which holds all those used here. */
final class Data {
    /** No test computes this, so it shows where an integer was never written. */
    private static final int INTEGER_POISON = -77;

    private Data() {}

    static boolean isFloat(String type) {
        return type.matches("b?f\\d.*");
    }

    /** The values in this shape, or in one dimension if none is given. */
    static Tensor tensor(String type, double[] values, long... shape) {
        Tensor flat = isFloat(type)
                ? Tensor.of(Type.mlir(type), values)
                : Tensor.of(
                        Type.mlir(type),
                        Arrays.stream(values).mapToLong(value -> (long) value).toArray());
        return shape.length == 0 ? flat : flat.withShape(shape);
    }

    /** An output in which an element that is never written shows. */
    static Tensor poisoned(String type, long... shape) {
        double[] values = new double[count(shape)];
        Arrays.fill(values, isFloat(type) ? Double.NaN : INTEGER_POISON);
        return tensor(type, values, shape);
    }

    /** Whole numbers from {@code -limit} to {@code limit}, whose sums are exact in any order. */
    static Tensor whole(Random random, int limit, String type, long... shape) {
        return tensor(
                type,
                random.ints(count(shape), -limit, limit + 1).asDoubleStream().toArray(),
                shape);
    }

    /** Numbers between -1 and 1 that use all the type's bits. */
    static Tensor reals(Random random, String type, long... shape) {
        return tensor(type, random.doubles(count(shape), -1, 1).toArray(), shape);
    }

    static Tensor size(long value) {
        return Tensor.scalar(index, value);
    }

    static int count(long... shape) {
        return Math.toIntExact(Arrays.stream(shape).reduce(1, Math::multiplyExact));
    }

    static double[] elements(Tensor tensor) {
        return isFloat(tensor.elementType().toString())
                ? tensor.toDoubleArray()
                : Arrays.stream(tensor.toLongArray()).asDoubleStream().toArray();
    }

    static double[] table(int count, IntToDoubleFunction element) {
        return IntStream.range(0, count).mapToDouble(element).toArray();
    }

    /** C + A B, all row-major but for B if it is transposed. */
    static double[] product(Tensor a, Tensor b, Tensor c, boolean transposed) {
        int n = Math.toIntExact(c.shape()[1]);
        int k = Math.toIntExact(a.shape()[1]);
        double[] x = elements(a);
        double[] y = elements(b);
        double[] z = elements(c);
        for (int at = 0; at < z.length; at++) {
            int row = at / n * k;
            int column = transposed ? at % n * k : at % n;
            int step = transposed ? 1 : n;
            for (int i = 0; i < k; i++) {
                z[at] += x[row + i] * y[column + i * step];
            }
        }
        return z;
    }

    static void assertValues(Tensor actual, double... expected) {
        assertClose(actual, expected, 0);
    }

    /** Allows an error of {@code tolerance}, times the expected magnitude where that is above 1. A NaN must stay one. */
    static void assertClose(Tensor actual, double[] expected, double tolerance) {
        double[] got = elements(actual);
        assertThat(got.length).as("the number of elements").isEqualTo(expected.length);
        for (int i = 0; i < got.length; i++) {
            boolean right = Double.isFinite(expected[i])
                    ? Math.abs(got[i] - expected[i]) <= tolerance * Math.max(1, Math.abs(expected[i]))
                    : Double.compare(got[i], expected[i]) == 0;
            if (!right) {
                throw new AssertionError("element " + i + " of " + actual + " is " + got[i] + ", not " + expected[i]);
            }
        }
    }
}
