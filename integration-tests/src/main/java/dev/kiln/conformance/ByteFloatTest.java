package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Floats of 8 bits. The reference searches a table of all of a format's numbers. */
class ByteFloatTest extends OnEachDevice {
    /** Each is named as its type, which says how many bits the fraction has, and which codes are no numbers. */
    enum Format {
        F8E5M2(2, 15),
        F8E4M3(3, 7),
        F8E3M4(4, 3),
        F8E4M3FN(3, 7),
        F8E5M2FNUZ(2, 16),
        F8E4M3FNUZ(3, 8),
        F8E4M3B11FNUZ(3, 11);

        private final int fraction;
        private final int bias;

        Format(int fraction, int bias) {
            this.fraction = fraction;
            this.bias = bias;
        }

        String type() {
            return "f" + name().substring(1);
        }

        private boolean hasInfinity() {
            return !name().contains("FN");
        }

        private boolean hasOneZero() {
            return name().endsWith("UZ");
        }

        private int largest() {
            return hasInfinity() ? 127 - (1 << fraction) : hasOneZero() ? 127 : 126;
        }

        private double magnitude(int code) {
            int exponent = code >> fraction;
            double part = (code & ((1 << fraction) - 1)) / (double) (1 << fraction);
            return exponent == 0 ? Math.scalb(part, 1 - bias) : Math.scalb(1 + part, exponent - bias);
        }

        double decode(int code) {
            int low = code & 127;
            if (low <= largest() && !(hasOneZero() && code == 128)) {
                return Math.copySign(magnitude(low), 127 - code);
            }
            return hasInfinity() && low == largest() + 1
                    ? Math.copySign(Double.POSITIVE_INFINITY, 127 - code)
                    : Double.NaN;
        }

        double round(double value) {
            double size = Math.abs(value);
            int code = 0;
            while (code <= largest() && isNearerToTheNext(size, code)) {
                code++;
            }
            if (Double.isNaN(value) || (code > largest() && !hasInfinity())) {
                return Double.NaN;
            }
            return code == 0 && hasOneZero() ? 0 : Math.copySign(decode(code), value);
        }

        private boolean isNearerToTheNext(double size, int code) {
            double middle = (magnitude(code) + magnitude(code + 1)) / 2;
            return size > middle || (size == middle && code % 2 == 1);
        }

        /** Each number and each midpoint, with the doubles and floats on both sides of it, in both signs. */
        double[] edges() {
            return DoubleStream.concat(
                            DoubleStream.of(Double.NaN, Double.POSITIVE_INFINITY, 1e30, 1e-30),
                            IntStream.rangeClosed(0, largest())
                                    .mapToDouble(code -> (magnitude(code) + magnitude(code + 1)) / 2)
                                    .flatMap(v -> DoubleStream.of(
                                            round(v),
                                            v,
                                            Math.nextUp(v),
                                            Math.nextDown(v),
                                            Math.nextUp((float) v),
                                            Math.nextDown((float) v))))
                    .flatMap(v -> DoubleStream.of(v, -v))
                    .toArray();
        }
    }

    @ParameterizedTest
    @EnumSource
    void arithmetic_onEveryCode_roundsTheExactResult(Format format) {
        Program program = mlir("""
            !bytes = tensor<?xi8>
            !narrow = tensor<?x$T>
            !wide = tensor<?xf64>
            func.func @main(%x: !bytes, %y: !bytes) -> (!wide, !wide, !wide, tensor<?xi1>) {
              %a = arith.bitcast %x : !bytes to !narrow
              %b = arith.bitcast %y : !bytes to !narrow
              %sum = arith.addf %a, %b : !narrow
              %product = arith.mulf %a, %b : !narrow
              %less = arith.cmpf olt, %a, %b : !narrow
              %0 = arith.extf %a : !narrow to !wide
              %1 = arith.extf %sum : !narrow to !wide
              %2 = arith.extf %product : !narrow to !wide
              return %0, %1, %2, %less : !wide, !wide, !wide, tensor<?xi1>
            }
            """, "T", format.type());
        byte[] x = new byte[4096];
        byte[] y = new byte[x.length];
        IntStream.range(0, x.length).forEach(i -> x[i] = (byte) i);
        random.nextBytes(y);
        double[] a = table(x.length, i -> format.decode(Byte.toUnsignedInt(x[i])));
        double[] b = table(x.length, i -> format.decode(Byte.toUnsignedInt(y[i])));

        RunResult result = runOffloaded(program, Tensor.of(x), Tensor.of(y));

        assertSame(result.result(0), a);
        assertSame(result.result(1), table(a.length, i -> format.round(a[i] + b[i])));
        assertSame(result.result(2), table(a.length, i -> format.round(a[i] * b[i])));
        boolean[] less = result.result(3).toBooleanArray();
        assertThat(IntStream.range(0, a.length)).allMatch(i -> less[i] == (a[i] < b[i]));
    }

    @ParameterizedTest
    @EnumSource
    void truncation_aroundEveryMidpoint_roundsOnceToNearestEven(Format format) {
        Program program = mlir("""
            func.func @main(%x: tensor<?xf64>, %y: tensor<?xf32>) -> (tensor<?xf64>, tensor<?xf64>) {
              %a = arith.truncf %x : tensor<?xf64> to tensor<?x$T>
              %b = arith.truncf %y : tensor<?xf32> to tensor<?x$T>
              %0 = arith.extf %a : tensor<?x$T> to tensor<?xf64>
              %1 = arith.extf %b : tensor<?x$T> to tensor<?xf64>
              return %0, %1 : tensor<?xf64>, tensor<?xf64>
            }
            """, "T", format.type());
        double[] x = format.edges();

        RunResult result = runOffloaded(program, Tensor.of(x), Data.tensor("f32", x));

        assertSame(result.result(0), table(x.length, i -> format.round(x[i])));
        assertSame(result.result(1), table(x.length, i -> format.round((float) x[i])));
    }

    @ParameterizedTest
    @EnumSource(names = {"F8E5M2", "F8E4M3FN"})
    void product_ofArgumentsWithAResultOfTheSameType_matchesJava(Format format) {
        Program program = mlir("""
            func.func @main(%a: tensor<?x?x$T>, %b: tensor<?x?x$T>, %c: tensor<?x?xf32>) -> tensor<?x?x$T> {
              %sum = linalg.matmul ins(%a, %b : tensor<?x?x$T>, tensor<?x?x$T>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
              %r = arith.truncf %sum : tensor<?x?xf32> to tensor<?x?x$T>
              return %r : tensor<?x?x$T>
            }
            """, "T", format.type());
        Tensor a = whole(random, 4, format.type(), 37, 24);
        Tensor b = whole(random, 4, format.type(), 24, 41);
        Tensor c = whole(random, 4, "f32", 37, 41);

        assertValues(
                runOffloaded(program, a, b, c).result(0),
                Arrays.stream(product(a, b, c, false)).map(format::round).toArray());
    }

    /** The sign of a zero counts. */
    private static void assertSame(Tensor actual, double[] expected) {
        assertThat(Arrays.stream(actual.toDoubleArray()).boxed())
                .containsExactlyElementsOf(Arrays.stream(expected).boxed().toList());
    }
}
