package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Loops whose threads take tiles of turns, or aligned vectors, at sizes and offsets that do and do not allow it. */
class TilesTest extends OnEachDevice {
    @ParameterizedTest
    @CsvSource({"f32, f32", "f16, f32", "f64, f64", "bf16, bf16"})
    void transpose_ofBatchesWithASum_movesEveryElementOnce(String from, String to) {
        Program program = mlir(
                """
            func.func @main(%x: memref<2x?x?x$FROM>, %y: memref<2x?x?x$TO>, %m: index, %n: index, %skip: index) -> f64 {
              %sum = affine.parallel (%b, %i, %j) = (0, 0, symbol(%skip)) to (2, symbol(%m), symbol(%n)) reduce ("addf") -> f64 {
                %v = affine.load %x[%b, %i, %j] : memref<2x?x?x$FROM>
                $CONVERT
                affine.store $STORED, %y[%b, %j, %i] : memref<2x?x?x$TO>
                %one = arith.constant 1.0 : f64
                affine.yield %one : f64
              }
              return %sum : f64
            }
            """,
                "CONVERT",
                from.equals(to) ? "" : "%w = arith.extf %v : $FROM to $TO",
                "STORED",
                from.equals(to) ? "%v" : "%w",
                "FROM",
                from,
                "TO",
                to);
        // The memrefs' rows and columns, then those that the loop takes, and the columns that it skips.
        int[][] cases = {
            {64, 96, 64, 96, 0},
            {72, 104, 67, 101, 0},
            {72, 104, 67, 101, 8},
            {72, 104, 70, 90, 1},
            {35, 41, 35, 41, 0},
            {8, 8, 8, 8, 0}
        };
        for (int[] each : cases) {
            int rows = each[0];
            int columns = each[1];
            Tensor x = reals(random, from, 2, rows, columns);
            double[] values = elements(x);

            RunResult result = runOffloaded(
                    program, x, poisoned(to, 2, columns, rows), size(each[2]), size(each[3]), size(each[4]));

            assertValues(result.result(0), 2.0 * each[2] * (each[3] - each[4]));
            assertValues(result.argument(1), table(values.length, at -> {
                int i = at % rows;
                int j = at / rows % columns;
                boolean moved = i < each[2] && j < each[3] && j >= each[4];
                return moved ? values[(at / (rows * columns) * rows + i) * columns + j] : Double.NaN;
            }));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"f32", "f64", "i16"})
    void rows_inTheDevicesOwnShapeWithASum_takeEveryElementOnce(String type) {
        Program program = mlir("""
            func.func @main(%x: memref<3x?x$T>, %y: memref<3x?x$T>, %first: index, %end: index) -> $T {
              %sum = affine.parallel (%i, %j) = (0, symbol(%first)) to (3, symbol(%end)) reduce ("$ADD") -> $T {
                %v = affine.load %x[%i, %j] : memref<3x?x$T>
                affine.store %v, %y[%i, %j] : memref<3x?x$T>
                affine.yield %v : $T
              }
              return %sum : $T
            }
            """, "ADD", Data.isFloat(type) ? "addf" : "addi", "T", type);
        // The rows' length, and the columns that the loop takes.
        for (int[] each : new int[][] {{128, 0, 128}, {136, 8, 131}, {136, 1, 136}, {101, 0, 101}, {8, 0, 8}}) {
            Tensor x = whole(random, 50, type, 3, each[0]);
            Tensor y = poisoned(type, 3, each[0]);
            double[] values = elements(x);
            double[] expected = elements(y);
            int[] taken = IntStream.range(0, values.length)
                    .filter(at -> at % each[0] >= each[1] && at % each[0] < each[2])
                    .toArray();
            IntStream.of(taken).forEach(at -> expected[at] = values[at]);

            RunResult result = runUntuned(program, x, y, size(each[1]), size(each[2]));

            assertValues(result.argument(1), expected);
            assertValues(
                    result.result(0),
                    IntStream.of(taken).mapToDouble(at -> values[at]).sum());
        }
    }

    @ParameterizedTest
    @CsvSource({"8, 0", "8, 1", "9, 0", "12, 4"})
    void vectors_inRowsThatAreAlignedOrNot_moveWhole(int columns, int first) {
        Program program = mlir("""
            func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %n: index, %first: index) {
              affine.parallel (%i) = (0) to (symbol(%n)) {
                %v = affine.vector_load %x[%i, symbol(%first)] : memref<?x?xf32>, vector<4xf32>
                %w = arith.addf %v, %v : vector<4xf32>
                affine.vector_store %w, %y[%i, 0] : memref<?x?xf32>, vector<4xf32>
              }
              return
            }
            """);
        Tensor x = reals(random, "f32", 300, columns);
        double[] values = elements(x);

        Tensor y = runOffloaded(program, x, poisoned("f32", 300, columns), size(300), size(first))
                .argument(1);

        assertValues(y, table(values.length, at -> at % columns < 4 ? 2 * values[at + first] : Double.NaN));
    }
}
