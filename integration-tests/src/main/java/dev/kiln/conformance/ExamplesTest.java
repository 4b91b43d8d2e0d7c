package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.kiln.examples.BatchedProducts;
import dev.kiln.examples.Jacobi;
import dev.kiln.examples.MonteCarlo;
import dev.kiln.examples.RowSoftmax;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The examples that are whole algorithms, against plain Java. */
class ExamplesTest extends OnEachDevice {
    @ParameterizedTest
    @CsvSource({"37, 53, 7", "20, 300, 4", "5, 5, 0", "2, 9, 3", "1, 1, 2"})
    void jacobi_anyGridAndCount_matchesJava(int rows, int columns, int sweeps) {
        Tensor grid = reals(random, "f32", rows, columns);
        double[] expected = elements(grid);
        for (int sweep = 0; sweep < sweeps; sweep++) {
            double[] old = expected.clone();
            for (int i = 1; i < rows - 1; i++) {
                for (int at = i * columns + 1; at < (i + 1) * columns - 1; at++) {
                    expected[at] = (old[at - columns] + old[at + columns] + old[at - 1] + old[at + 1]) / 4;
                }
            }
        }

        assertClose(runOffloaded(Jacobi.program(), grid, size(sweeps)).argument(0), expected, 1e-6);
        assertClose(Jacobi.relax(Kiln.CLIENT, grid, sweeps), expected, 1e-6);
    }

    @ParameterizedTest
    @CsvSource({"3, 1000", "2100, 37", "1, 1"})
    void rowSoftmax_valuesWhoseExpOverflows_matchesJava(int rows, int columns) {
        Tensor x = tensor("f32", random.doubles((long) rows * columns, 100, 105).toArray(), rows, columns);
        double[] weights = Arrays.stream(elements(x)).map(Math::exp).toArray();
        double[] sums = table(
                rows,
                i -> Arrays.stream(weights, i * columns, (i + 1) * columns).sum());
        double[] expected = table(weights.length, at -> weights[at] / sums[at / columns]);

        assertClose(runOffloaded(RowSoftmax.program(), x).argument(0), expected, 1e-6);
        assertClose(RowSoftmax.apply(Kiln.CLIENT, x), expected, 1e-6);
        assertThat(Kiln.ptx(RowSoftmax.program(), "sm_80")).contains(".entry main_rows", "shfl.sync");
    }

    @ParameterizedTest
    @CsvSource({"3000, 4, 4, 4", "77, 2, 5, 3", "0, 4, 4, 4"})
    void batchedProducts_anyCountAndShape_matchesJava(int count, int m, int k, int n) {
        Tensor a = whole(random, 9, "f32", count, (long) m * k);
        Tensor b = whole(random, 9, "f32", count, (long) k * n);
        double[] x = elements(a);
        double[] y = elements(b);
        double[] expected = table(count * m * n, at -> {
            int matrix = at / (m * n);
            return IntStream.range(0, k)
                    .mapToDouble(i -> x[(matrix * k + i) * m + at % m] * y[at / m * k + i])
                    .sum();
        });

        assertValues(runOffloaded(BatchedProducts.program(m, k, n), a, b).result(0), expected);
        assertValues(BatchedProducts.multiply(Kiln.CLIENT, m, k, n, a, b), expected);
    }

    /** The logarithm of a geometric mean is normal, so the exact price is one integral. */
    @Test
    void monteCarlo_callOnAGeometricMean_isWithinItsErrorOfTheExactPrice() {
        int n = 12;
        var option = new MonteCarlo(100, 105, 0.05, 0.3, n);
        double mean = (0.05 - 0.3 * 0.3 / 2) * (n + 1) / (2 * n);
        double deviation = 0.3 * Math.sqrt((n + 1.0) * (2 * n + 1) / (6 * n * n));
        double exact = IntStream.range(-80_000, 80_000)
                .mapToDouble(step -> step / 1e4)
                .map(z -> Math.max(100 * Math.exp(mean + deviation * z) - 105, 0)
                        * Math.exp(-0.05 - z * z / 2)
                        / Math.sqrt(Math.TAU)
                        / 1e4)
                .sum();

        MonteCarlo.Price price = option.run(Kiln.CLIENT, 1, 400_000);

        assertThat(price.error()).isBetween(0.01, 0.02);
        assertThat(price.value()).isCloseTo(exact, within(4 * price.error()));
        assertClose(
                runOffloaded(option.program(), Tensor.scalar(Type.i64, 1), size(2000))
                        .result(0),
                new double[] {2000 * option.run(Kiln.CLIENT, 1, 2000).value()},
                1e-10);
    }
}
