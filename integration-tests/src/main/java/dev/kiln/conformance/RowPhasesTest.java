package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several parallel loops over one row, as in a softmax. Each must see all that the threads of the one before wrote. */
class RowPhasesTest extends OnEachDevice {
    private static final Program PHASES = mlir("""
        func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %rows: index, %n: index) {
          affine.parallel (%i) = (0) to (symbol(%rows)) {
            %max = affine.parallel (%j) = (0) to (symbol(%n)) reduce ("maximumf") -> f32 {
              %v = affine.load %x[%i, %j] : memref<?x?xf32>
              affine.yield %v : f32
            }
            affine.for %twice = 0 to 2 {
              affine.parallel (%j) = (0) to (symbol(%n)) {
                %v = affine.load %x[%i, %j] : memref<?x?xf32>
                %w = arith.subf %v, %max : f32
                affine.store %w, %x[%i, %j] : memref<?x?xf32>
              }
            }
            affine.parallel (%j) = (0) to (symbol(%n)) {
              %v = affine.load %x[%i, symbol(%n) - 1 - %j] : memref<?x?xf32>
              affine.store %v, %y[%i, %j] : memref<?x?xf32>
            }
          }
          return
        }
        """);

    @ParameterizedTest
    @CsvSource({"3, 1500", "5, 257", "2100, 40", "2100, 67"})
    void parallel_loopsThatFollowEachOtherInARow_matchJava(int rows, int n) {
        Tensor x = whole(random, 1000, "f32", rows, n);
        double[] values = elements(x);
        double[] max =
                table(rows, i -> Arrays.stream(values, i * n, (i + 1) * n).max().orElseThrow());

        Tensor y = runOffloaded(PHASES, x, poisoned("f32", rows, n), size(rows), size(n))
                .argument(1);

        assertValues(y, table(rows * n, at -> values[(at / n + 1) * n - 1 - at % n] - 2 * max[at / n]));
    }
}
