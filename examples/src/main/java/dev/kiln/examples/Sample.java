package dev.kiln.examples;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.index;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A sample program, seeded random arguments for it, and what plain Java computes from those.
 *
 * @param name that of its files in {@code examples/programs}
 * @param ops the ops that it shows
 * @param output picks the answer out of a run
 * @param tolerance the error allowed in each number, which covers rounding to f32
 */
public record Sample(
        String name,
        String ops,
        Program program,
        List<Tensor> arguments,
        Function<RunResult, Tensor> output,
        Tensor expected,
        double tolerance) {
    /** Every sample. */
    public static List<Sample> all() {
        Random random = new Random(1);
        return List.of(
                threadIds(),
                saxpy(random),
                matrixMultiply(random),
                parallelExp(random),
                parallelSum(random),
                cooSpmv(random));
    }

    /** How far a run's answer is from Java's at worst. NaN if it has a NaN or another shape. */
    public double error(RunResult run) {
        Tensor answer = output.apply(run);
        if (!Arrays.equals(answer.shape(), expected.shape())) {
            return Double.NaN;
        }
        double[] got = answer.elementType().equals(index)
                ? Arrays.stream(answer.toLongArray()).asDoubleStream().toArray()
                : answer.toDoubleArray();
        double[] wanted = expected.toDoubleArray();
        return IntStream.range(0, got.length)
                .mapToDouble(i -> Math.abs(got[i] - wanted[i]))
                .reduce(0, Math::max);
    }

    private static Sample threadIds() {
        return new Sample(
                "thread_ids",
                "gpu.thread_id",
                ThreadIds.program(),
                List.of(Tensor.of(index, new long[] {-1, -1, -1, -1})),
                run -> run.argument(0),
                Tensor.of(new double[] {0, 1, 2, 3}),
                0);
    }

    private static Sample saxpy(Random random) {
        double[] x = floats(random, 100_003);
        double[] y = floats(random, x.length);
        double[] expected = new double[x.length];
        Arrays.setAll(expected, i -> 2.5 * x[i] + y[i]);
        return new Sample(
                "saxpy",
                "gpu.launch_func",
                Saxpy.program(),
                List.of(Tensor.scalar(f32, 2.5), Tensor.of(f32, x), Tensor.of(f32, y)),
                run -> run.argument(2),
                Tensor.of(expected),
                1e-6);
    }

    private static Sample matrixMultiply(Random random) {
        int count = 100;
        double[] a = floats(random, count * 6);
        double[] b = floats(random, count * 12);
        double[] c = new double[count * 8];
        for (int n = 0; n < count; n++) {
            for (int row = 0; row < 2; row++) {
                for (int column = 0; column < 4; column++) {
                    for (int k = 0; k < 3; k++) {
                        c[n * 8 + column * 2 + row] += a[n * 6 + k * 2 + row] * b[n * 12 + column * 3 + k];
                    }
                }
            }
        }
        return new Sample(
                "matrix_multiply",
                "llvm.intr.matrix.multiply",
                MatrixMultiply.program(),
                List.of(
                        Tensor.of(f32, a).withShape(count, 6),
                        Tensor.of(f32, b).withShape(count, 12),
                        nans(c.length).withShape(count, 8)),
                run -> run.argument(2),
                Tensor.of(c).withShape(count, 8),
                1e-6);
    }

    private static Sample parallelExp(Random random) {
        double[] x = floats(random, 301 * 203);
        return new Sample(
                "parallel_exp",
                "affine.parallel",
                ParallelExp.program(),
                List.of(Tensor.of(f32, x).withShape(301, 203), nans(x.length).withShape(301, 203)),
                run -> run.argument(1),
                Tensor.of(Arrays.stream(x).map(Math::exp).toArray()).withShape(301, 203),
                1e-6);
    }

    private static Sample parallelSum(Random random) {
        double[] x = floats(random, 100_003);
        return new Sample(
                "parallel_sum",
                "affine.parallel with a reduction",
                ParallelSum.program(),
                List.of(Tensor.of(f32, x)),
                run -> run.result(0),
                Tensor.scalar(f64, Arrays.stream(x).sum()),
                1e-3);
    }

    private static Sample cooSpmv(Random random) {
        double[] values = floats(random, 20_000);
        double[] x = floats(random, 700);
        double[] y = floats(random, 1000);
        int[] rows = random.ints(values.length, 0, y.length).toArray();
        int[] columns = random.ints(values.length, 0, x.length).toArray();
        double[] expected = y.clone();
        for (int i = 0; i < values.length; i++) {
            expected[rows[i]] += values[i] * x[columns[i]];
        }
        return new Sample(
                "coo_spmv",
                "gpu.create_coo and gpu.spmv",
                CooSpmv.program(),
                List.of(
                        Tensor.of(rows),
                        Tensor.of(columns),
                        Tensor.of(f32, values),
                        Tensor.of(f32, x),
                        Tensor.of(f32, y)),
                run -> run.argument(4),
                Tensor.of(expected),
                1e-5);
    }

    /** Numbers between -1 and 1 that f32 holds exactly. */
    private static double[] floats(Random random, int count) {
        return random.doubles(count, -1, 1).map(value -> (float) value).toArray();
    }

    /** For an output, so that an element that is never written shows. */
    private static Tensor nans(int count) {
        float[] values = new float[count];
        Arrays.fill(values, Float.NaN);
        return Tensor.of(values);
    }

    @Override
    public String toString() {
        return name;
    }
}
