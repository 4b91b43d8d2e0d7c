package dev.kiln.doctor;

import dev.kiln.conformance.Spmv;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.MatrixMarket;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.SharedClient;
import dev.kiln.testing.SuiteSettings;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Assumptions;

/** Multiplies a user's sparse matrix by a random vector, in single and in double precision, and checks each row against Java. */
final class MatrixCheck {
    /** Sums and products of values between these neither overflow f32 nor come near its subnormals. */
    private static final double LEAST_SINGLE = 1e-28;

    private static final double MOST_SINGLE = 1e28;

    /** With more rows or columns, a complex vector would not fit a tensor. */
    private static final long MAX_SIDE = 100_000_000;

    private final MatrixMarket matrix;
    private final String name;

    /** The numbers in an element: 2 if it is complex. */
    private final int parts;

    MatrixCheck(MatrixMarket matrix, String name) {
        this.matrix = matrix;
        this.name = name;
        parts = matrix.values().elementType().toString().startsWith("complex") ? 2 : 1;
    }

    List<Check> on(String device) {
        return List.of(
                Check.of("Matrix", name + " in f32", device, () -> multiply(device, true)),
                Check.of("Matrix", name + " in f64", device, () -> multiply(device, false)));
    }

    private String multiply(String device, boolean single) {
        if (Math.max(matrix.rows(), matrix.columns()) > MAX_SIDE) {
            throw new AssertionError(
                    "it is " + matrix + ", and this check takes at most " + MAX_SIDE + " rows and columns");
        }
        double[] given = parts == 2 || matrix.values().elementType().equals(Type.f64)
                ? matrix.values().toDoubleArray()
                : Arrays.stream(matrix.values().toLongArray()).asDoubleStream().toArray();
        Assumptions.assumeTrue(
                !single
                        || Arrays.stream(given)
                                .map(Math::abs)
                                .allMatch(a -> a == 0 || (a > LEAST_SINGLE && a < MOST_SINGLE)),
                "its values need the range of f64");
        String real = single ? "f32" : "f64";
        Type type = Type.mlir(parts == 2 ? "complex<" + real + ">" : real);
        Tensor values = Tensor.of(type, given);
        Tensor x = Tensor.of(
                type,
                new SplittableRandom(1)
                        .doubles(parts * matrix.columns(), 0.5, 1.5)
                        .toArray());
        double[] y;
        String kernel;
        try (Workspace workspace = SharedClient.KILN.open(device)) {
            var product = workspace.allocate(type, matrix.rows());
            kernel = workspace
                    .run(Call.forProgram(Spmv.program("coo", type.toString()))
                            .withOptions(SuiteSettings.inGpuShapes(device))
                            .withProfile()
                            .withArguments(
                                    workspace.upload(matrix.rowIndices().as(Type.i32)),
                                    workspace.upload(matrix.columnIndices().as(Type.i32)),
                                    workspace.upload(values),
                                    workspace.upload(x),
                                    product))
                    .profile()
                    .getKernels(0)
                    .getName();
            y = product.download().toDoubleArray();
        }
        double error = compare(values.toDoubleArray(), x.toDoubleArray(), y, single ? Math.ulp(1f) : Math.ulp(1.0));
        return String.format(
                Locale.ROOT,
                "y = A x by %s, for %s; |y| = %.6e, largest relative error %.1e",
                kernel,
                matrix,
                Arrays.stream(y).reduce(0, Math::hypot),
                error);
    }

    /**
     * Rounding in any order leaves a sum of n terms within about n epsilons of the sum of their magnitudes. Returns the
     * largest error, as a share of that sum.
     */
    private double compare(double[] a, double[] x, double[] y, double epsilon) {
        long[] rows = matrix.rowIndices().toLongArray();
        long[] columns = matrix.columnIndices().toLongArray();
        double[] sums = new double[y.length];
        double[] magnitudes = new double[y.length];
        int[] terms = new int[y.length];
        for (int entry = 0; entry < rows.length; entry++) {
            for (int i = 0; i < parts; i++) {
                for (int j = 0; j < parts; j++) {
                    // Two imaginary parts make a negative real one.
                    double term = (i + j == 2 ? -1 : 1) * a[entry * parts + i] * x[(int) columns[entry] * parts + j];
                    int place = (int) rows[entry] * parts + (i ^ j);
                    sums[place] += term;
                    magnitudes[place] += Math.abs(term);
                    terms[place]++;
                }
            }
        }
        double largest = 0;
        for (int i = 0; i < y.length; i++) {
            double error = Math.abs(y[i] - sums[i]);
            boolean right = Double.isFinite(magnitudes[i])
                    ? error <= (terms[i] + 1) * epsilon * Math.max(magnitudes[i], Double.MIN_NORMAL)
                    : !Double.isFinite(y[i]) || Double.isFinite(sums[i]);
            if (!right) {
                throw new AssertionError(
                        "a wrong result: row " + (i / parts + 1) + " of the product is " + y[i] + ", not " + sums[i]);
            }
            largest = error / magnitudes[i] > largest ? error / magnitudes[i] : largest;
        }
        return largest;
    }
}
