package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The column-major matrix intrinsics, in kernels and on the host. */
class MatrixTest extends OnEachDevice {
    private static final int BATCH = 3;

    private static final String SIGNATURE = "%a : memref<3x$Ax$T>, %b : memref<3x$Bx$T>, %c : memref<3x$Cx$T>";

    /** OP makes %result of row %i's %lhs and %rhs. */
    private static final String ONE_ROW = """
        %zero = arith.constant 0 : index
        %lhs = vector.load %a[%i, %zero] : memref<3x$Ax$T>, vector<$Ax$T>
        %rhs = vector.load %b[%i, %zero] : memref<3x$Bx$T>, vector<$Bx$T>
        %result = $OP
        vector.store %result, %c[%i, %zero] : memref<3x$Cx$T>, vector<$Cx$T>""";

    private static final String THREE_PLACES = """
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            gpu.func @rows($SIGNATURE) kernel {
              %i = gpu.thread_id x
              $ROW
              gpu.return
            }
          }
          func.func @kernel($SIGNATURE) {
            %c1 = arith.constant 1 : index
            %c3 = arith.constant 3 : index
            gpu.launch_func @kernels::@rows blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1) args($SIGNATURE)
            return
          }
          func.func @host($SIGNATURE) {
            affine.for %i = 0 to 3 {
              $ROW
            }
            return
          }
          func.func @parallel($SIGNATURE) {
            affine.parallel (%i) = (0) to (3) {
              $ROW
            }
            return
          }
        }""";

    @ParameterizedTest
    @CsvSource({
        "1,1,1,f32",
        "1,7,1,f32",
        "5,1,3,f32",
        "1,4,6,f64",
        "6,4,1,f32",
        "2,3,4,f64",
        "4,4,4,f32",
        "3,5,2,i32",
        "8,8,8,i64",
        "2,3,2,i8",
        "3,2,3,f16",
        "17,9,13,f32",
        "64,64,64,f32"
    })
    void multiply_anyShape_matchesJava(int rows, int inner, int columns, String type) {
        Tensor a = whole(random, 6, type, BATCH, (long) rows * inner);
        Tensor b = whole(random, 6, type, BATCH, (long) inner * columns);
        double[] lhs = elements(a);
        double[] rhs = elements(b);
        double[] expected = table(BATCH * rows * columns, i -> {
            int batch = i / (rows * columns);
            int row = i % rows;
            int column = i / rows % columns;
            return IntStream.range(0, inner)
                    .mapToDouble(
                            k -> lhs[(batch * inner + k) * rows + row] * rhs[(batch * columns + column) * inner + k])
                    .sum();
        });
        checkEverywhere(multiply(rows, inner, columns), a, b, expected);
    }

    @ParameterizedTest
    @CsvSource({"1,1,f32", "1,5,f32", "5,1,f64", "2,3,i32", "7,4,f32", "64,64,f32"})
    void transpose_anyShape_matchesJava(int rows, int columns, String type) {
        int size = rows * columns;
        Tensor a = whole(random, 100_000, type, BATCH, size);
        double[] in = elements(a);
        checkEverywhere(
                transpose(rows, columns),
                a,
                poisoned(type, BATCH, 1),
                table(in.length, i -> in[i / size * size + i % columns * rows + i % size / columns]));
    }

    @ParameterizedTest
    @CsvSource({"5,12,8", "6,11,8", "6,12,9"})
    void multiply_shapesThatDisagreeWithTheVectors_areRefusedAtTheOp(int a, int b, int c) {
        assertRefused(program(multiply(2, 3, 4), "f32", a, b, c), "llvm.intr.matrix.multiply");
    }

    @Test
    void multiply_negativeShapesWhoseProductsAgree_areRefusedAtTheOp() {
        assertRefused(program(multiply(-2, -3, -4), "f32", 6, 12, 8), "llvm.intr.matrix.multiply");
    }

    @Test
    void transpose_shapeThatDisagreesWithTheVector_isRefusedAtTheOp() {
        assertRefused(program(transpose(2, 4), "f32", 6, 1, 6), "llvm.intr.matrix.transpose");
    }

    private void checkEverywhere(String op, Tensor a, Tensor b, double[] expected) {
        String type = a.elementType().toString();
        int size = expected.length / BATCH;
        Program program = program(op, type, a.size() / BATCH, b.size() / BATCH, size);
        for (String place : List.of("kernel", "host", "parallel")) {
            assertValues(
                    run(program, place, List.of(a, b, poisoned(type, BATCH, size)))
                            .argument(2),
                    expected);
        }
    }

    private static void assertRefused(Program program, String op) {
        assertPointsAt(refused("INVALID_PROGRAM", () -> Kiln.CLIENT.compile(program), op), program, op);
    }

    private static Program program(String op, String type, int a, int b, int c) {
        return mlir(THREE_PLACES, "SIGNATURE", SIGNATURE, "ROW", ONE_ROW, "OP", op, "A", a, "B", b, "C", c, "T", type);
    }

    private static String multiply(int rows, int inner, int columns) {
        return "llvm.intr.matrix.multiply %lhs, %rhs {lhs_rows = " + rows + " : i32, lhs_columns = " + inner
                + " : i32, rhs_columns = " + columns + " : i32} : (vector<$Ax$T>, vector<$Bx$T>) -> vector<$Cx$T>";
    }

    private static String transpose(int rows, int columns) {
        return "llvm.intr.matrix.transpose %lhs {rows = " + rows + " : i32, columns = " + columns
                + " : i32} : vector<$Ax$T> into vector<$Cx$T>";
    }
}
