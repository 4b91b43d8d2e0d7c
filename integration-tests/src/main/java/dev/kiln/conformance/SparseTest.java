package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import io.grpc.Status;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code gpu.create_coo} with {@code gpu.spmv}, which adds A x to y. */
class SparseTest extends OnEachDevice {
    /** The matrix is the entries from %skip on. The text in "«»" is kept only in the async form. */
    private static final String SPMV = """
        func.func @main(%allRows: memref<?x$I>, %allColumns: memref<?x$I>, %allValues: memref<?x$V>,
                        %x: memref<?x$V>, %y: memref<?x$V>, %skip: index) {
          %c0 = arith.constant 0 : index
          %rows = memref.dim %y, %c0 : memref<?x$V>
          %cols = memref.dim %x, %c0 : memref<?x$V>
          %all = memref.dim %allValues, %c0 : memref<?x$V>
          %nnz = arith.subi %all, %skip : index
          %r = memref.subview %allRows[%skip] [%nnz] [1] : memref<?x$I> to memref<?x$I, $L>
          %c = memref.subview %allColumns[%skip] [%nnz] [1] : memref<?x$I> to memref<?x$I, $L>
          %v = memref.subview %allValues[%skip] [%nnz] [1] : memref<?x$V> to memref<?x$V, $L>
          «%t0 = gpu.wait async»
          %A«, %t1» = gpu.create_coo «async [%t0]» %rows, %cols, %nnz, %r, %c, %v
              : memref<?x$I, $L>, memref<?x$I, $L>, memref<?x$V, $L>
          %X«, %t2» = gpu.create_dn_tensor «async [%t1]» %x, %cols : index into memref<?x$V>
          %Y«, %t3» = gpu.create_dn_tensor «async [%t2]» %y, %rows : index into memref<?x$V>
          %size«, %t4» = gpu.spmv_buffer_size «async [%t3]» %A, %X, %Y into $V
          %buffer«, %t5» = gpu.alloc «async [%t4]» (%size) : memref<?xi8>
          «%t6 =» gpu.spmv «async [%t5]» %A, %X, %Y, %buffer : memref<?xi8> into $V
          «%t7 =» gpu.destroy_sp_mat «async [%t6]» %A
          «%t8 =» gpu.destroy_dn_tensor «async [%t7]» %X
          «%t9 =» gpu.destroy_dn_tensor «async [%t8]» %Y
          «%t10 =» gpu.dealloc «async [%t9]» %buffer : memref<?xi8>
          «gpu.wait [%t10]»
          return
        }""";

    private static final int ROWS = 311;
    private static final int COLUMNS = 157;

    record Form(boolean async, String indices, String values) {
        Program program() {
            return mlir(
                    SPMV.replaceAll("«(.*?)»", async ? "$1" : ""),
                    "I",
                    indices,
                    "V",
                    values,
                    "L",
                    "strided<[1], offset: ?>");
        }
    }

    private static final Form PLAIN = new Form(true, "i32", "f32");

    static Stream<Form> forms() {
        return Stream.of(true, false)
                .flatMap(async -> Stream.of("i32", "i64")
                        .flatMap(indices -> Stream.of("f32", "f64").map(values -> new Form(async, indices, values))));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void spmv_entriesInAnyOrder_addUp(Form form) {
        int[] shuffled = random.ints(20_011, 0, ROWS).toArray();
        check(form, shuffled, 0);
        check(form, Arrays.stream(shuffled).sorted().toArray(), 0);
        check(form, Arrays.stream(shuffled).sorted().map(row -> ROWS - 1 - row).toArray(), 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 31, 32, 33, 127, 128, 129, 1023, 1024, 1025})
    void spmv_entryCountsAroundWarpsAndBlocks_addUp(int entries) {
        check(PLAIN, random.ints(entries, 0, ROWS).sorted().toArray(), 0);
    }

    @Test
    void spmv_oneLongRow_addsUp() {
        check(PLAIN, IntStream.generate(() -> 7).limit(30_000).toArray(), 0);
    }

    /** Runs of one row that others interrupt are what a segmented sum gets wrong. */
    @Test
    void spmv_rowsThatComeBackAfterShortRuns_addUp() {
        for (int run : new int[] {1, 2, 3, 4, 5, 8, 33}) {
            check(PLAIN, IntStream.range(0, 3000).map(i -> i / run % 2).toArray(), 0);
        }
        check(PLAIN, random.ints(3000, 0, 3).toArray(), 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4})
    void spmv_viewsWithAnOffset_readOnlyTheirEntries(int skip) {
        check(PLAIN, random.ints(500, 0, ROWS).toArray(), skip);
    }

    @ParameterizedTest
    @CsvSource({"i32, 0, 311", "i32, 0, -1", "i32, 1, 157", "i32, 1, -2147483648", "i64, 0, 4294967297", "i64, 1, -5"})
    void spmv_indexOutsideTheMatrix_isAnErrorThatNamesIt(String type, int which, long bad) {
        Form form = new Form(true, type, "f32");
        long[][] indices = {
            random.longs(3000, 0, ROWS).toArray(),
            random.longs(3000, 0, COLUMNS).toArray()
        };
        indices[which][2718] = bad;

        KilnException error = refused(
                "INDEX_OUT_OF_BOUNDS",
                () -> run(
                        form.program(),
                        Tensor.of(Type.mlir(type), indices[0]),
                        Tensor.of(Type.mlir(type), indices[1]),
                        reals(random, "f32", 3000),
                        reals(random, "f32", COLUMNS),
                        reals(random, "f32", ROWS),
                        size(0)),
                which == 0 ? "row" : "col",
                "" + bad,
                "2718");

        assertThat(error.diagnostics().get(0).getOpName()).isIn("gpu.create_coo", "gpu.spmv");
        check(form, random.ints(100, 0, ROWS).toArray(), 0);
    }

    @Test
    void createCoo_moreEntriesThanItsArraysHold_isRefused() {
        Program program = Program.forText(SamplesTest.file("coo_spmv.mlir"));
        assertThatThrownBy(() -> run(
                        program,
                        Tensor.of(new int[3]),
                        Tensor.of(new int[9]),
                        Tensor.of(new float[9]),
                        Tensor.of(new float[1]),
                        Tensor.of(new float[1])))
                .isInstanceOfSatisfying(
                        KilnException.class, error -> assertThat(error.code()).isEqualTo(Status.Code.INVALID_ARGUMENT))
                .hasMessageContainingAll("3", "9");
    }

    @ParameterizedTest
    @CsvSource({"i8, f32, i8", "i32, i64, i64"})
    void createCoo_unsupportedTypes_areAnErrorAndNeverAMisread(String indices, String values, String named) {
        refused("UNSUPPORTED_PROGRAM", () -> Kiln.CLIENT.compile(new Form(true, indices, values).program()), named);
    }

    private void check(Form form, int[] rows, int skip) {
        int[] columns = random.ints(rows.length, 0, COLUMNS).toArray();
        Tensor entries = whole(random, 9, form.values(), rows.length);
        Tensor x = whole(random, 9, form.values(), COLUMNS);
        Tensor y = whole(random, 9, form.values(), ROWS);
        double[] a = elements(entries);
        double[] in = elements(x);
        double[] expected = elements(y);
        for (int i = skip; i < rows.length; i++) {
            expected[rows[i]] += a[i] * in[columns[i]];
        }
        Function<int[], Tensor> typed = indices ->
                tensor(form.indices(), Arrays.stream(indices).asDoubleStream().toArray());
        assertValues(
                runOffloaded(form.program(), typed.apply(rows), typed.apply(columns), entries, x, y, size(skip))
                        .argument(4),
                expected);
    }
}
