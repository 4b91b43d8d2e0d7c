package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Kiln.fill;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.conformance.StoredMatrix.Kind;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The product of two sparse matrices, by the steps of the {@code gpu.spgemm_*} ops. */
class SparseSpgemmTest extends OnEachDevice {
    private static final String SPGEMM = """
        func.func @main($PARAMETERS, %m: index, %n: index) -> (memref<?x$I>, memref<?x$I>, memref<?x$V>) {
          $CREATE
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %starts = arith.addi %m, %c1 : index
          %positions = gpu.alloc (%starts) : memref<?x$I>
          %no_columns = gpu.alloc (%c0) : memref<?x$I>
          %no_values = gpu.alloc (%c0) : memref<?x$V>
          %none = gpu.alloc (%c0) : memref<?xi8>
          %C = gpu.create_csr %m, %n, %c0, %positions, %no_columns, %no_values : memref<?x$I>, memref<?x$I>, memref<?x$V>
          %plan = gpu.spgemm_create_descr
          %estimate = gpu.spgemm_work_estimation_or_compute {WORK_ESTIMATION} $ABC, %plan, %c0, %none : $V into memref<?xi8>
          %size = gpu.spgemm_work_estimation_or_compute {COMPUTE} $ABC, %plan, %c0, %none : $V into memref<?xi8>
          %work = gpu.alloc (%size) : memref<?xi8>
          %same = gpu.spgemm_work_estimation_or_compute {COMPUTE} $ABC, %plan, %size, %work : $V into memref<?xi8>
          %rows, %cols, %nnz = gpu.spmat_get_size %C
          %columns = gpu.alloc (%nnz) : memref<?x$I>
          %values = gpu.alloc (%nnz) : memref<?x$V>
          gpu.set_csr_pointers %C, %positions, %columns, %values : memref<?x$I>, memref<?x$I>, memref<?x$V>
          gpu.spgemm_copy $ABC, %plan : $V
          gpu.spgemm_destroy_descr %plan
          gpu.destroy_sp_mat %C
          return %positions, %columns, %values : memref<?x$I>, memref<?x$I>, memref<?x$V>
        }""";

    private static final String PLAIN = "NON_TRANSPOSE";
    private static final Kind CSR = new Kind("csr", "i32", "i32", "f32");

    private static String text(Kind a, String modeA, Kind b, String modeB) {
        return fill(
                SPGEMM,
                "PARAMETERS",
                a.parameters("A") + ", " + b.parameters("B"),
                "CREATE",
                a.create("A") + "\n" + b.create("B"),
                "ABC",
                "%A{" + modeA + "}, %B{" + modeB + "}, %C",
                "I",
                a.minor(),
                "V",
                a.value());
    }

    @ParameterizedTest
    @CsvSource({
        "csr, NON_TRANSPOSE, 31, 24, csr, NON_TRANSPOSE, 24, 45, i32, f32, 90",
        "csr, NON_TRANSPOSE, 31, 24, csr, NON_TRANSPOSE, 24, 45, i32, f32, 0",
        "coo, TRANSPOSE, 24, 31, csc, NON_TRANSPOSE, 24, 45, index, f64, 90",
        "bsr, NON_TRANSPOSE, 15, 8, coo_aos, TRANSPOSE, 45, 24, i16, f64, 40"
    })
    void spgemm_anyFormatsAndModes_givesSortedCsr(
            String formatA,
            String modeA,
            int rowsA,
            int columnsA,
            String formatB,
            String modeB,
            int rowsB,
            int columnsB,
            String indices,
            String values,
            int entries) {
        Kind kindA = new Kind(formatA, indices, indices, values);
        Kind kindB = new Kind(formatB, indices, indices, values);
        StoredMatrix a = new StoredMatrix(random, kindA, rowsA, columnsA, entries);
        StoredMatrix b = new StoredMatrix(random, kindB, rowsB, columnsB, 120);
        Reference expected = a.dense().in(modeA).times(b.dense().in(modeB));

        RunResult result = run(text(kindA, modeA, kindB, modeB), a, b, expected.rows, expected.columns);

        long[] positions = result.result(0).toLongArray();
        long[] columns = result.result(1).toLongArray();
        double[] numbers = result.result(2).toDoubleArray();
        assertThat(positions).isSorted().startsWith(0).endsWith(columns.length);
        double[] dense = new double[expected.rows * expected.columns];
        for (int row = 0; row < expected.rows; row++) {
            assertThat(Arrays.copyOfRange(columns, (int) positions[row], (int) positions[row + 1]))
                    .isSorted()
                    .doesNotHaveDuplicates();
            for (int i = (int) positions[row]; i < positions[row + 1]; i++) {
                dense[row * expected.columns + (int) columns[i]] = numbers[i];
            }
        }
        assertValues(Tensor.of(dense), expected.numbers());
    }

    @Test
    void spgemm_indexOutsideAMatrix_isAnErrorThatNamesIt() {
        StoredMatrix a = new StoredMatrix(random, CSR, 6, 6, 20);
        StoredMatrix b = new StoredMatrix(random, CSR, 6, 6, 20);
        b.minors[11] = 6;

        refused("INDEX_OUT_OF_BOUNDS", () -> run(text(CSR, PLAIN, CSR, PLAIN), a, b, 6, 6), "entry 11", "column 6");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        %plan, %size, %work     | %plan, %c0, %work      | PROGRAM_FAILED      | no product to copy
        %columns = gpu.alloc (%nnz) | %columns = gpu.alloc (%c1) | INDEX_OUT_OF_BOUNDS | which has 1
        gpu.create_csr %m, %n   | gpu.create_csr %m, %c1 | PROGRAM_FAILED      | 6 x 1
        gpu.spgemm_copy         | gpu.destroy_sp_mat %B gpu.spgemm_copy | PROGRAM_FAILED | destroyed
        """)
    void spgemm_aStepGoneWrong_isAnError(String right, String wrong, String reason, String says) {
        StoredMatrix a = new StoredMatrix(random, CSR, 6, 6, 20);
        String text = text(CSR, PLAIN, CSR, PLAIN).replace(right, wrong);

        refused(reason, () -> run(text, a, a, 6, 6), says);
    }

    private RunResult run(String text, StoredMatrix a, StoredMatrix b, int rows, int columns) {
        List<Tensor> arguments = new ArrayList<>(a.arguments());
        arguments.addAll(b.arguments());
        arguments.addAll(List.of(Data.size(rows), Data.size(columns)));
        return run(Program.forText(text), "main", arguments);
    }
}
