package dev.kiln.conformance;

import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.kiln.conformance.StoredMatrix.Kind;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** SpMV, SpMM and SDDMM, in each format and mode. */
class SparseFormatsTest extends OnEachDevice {
    /** One program does the product that %which names, so that a format is compiled once. */
    private static final String PRODUCTS = """
        func.func @main($PARAMETERS, %p: memref<?x?x$V>, %q: memref<?x?x$V>, %which: index) {
          $CREATE
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %p0 = memref.dim %p, %c0 : memref<?x?x$V>
          %p1 = memref.dim %p, %c1 : memref<?x?x$V>
          %q0 = memref.dim %q, %c0 : memref<?x?x$V>
          %q1 = memref.dim %q, %c1 : memref<?x?x$V>
          %p_size = arith.muli %p0, %p1 : index
          %q_size = arith.muli %q0, %q1 : index
          %x = gpu.create_dn_tensor %p, %p_size : index into memref<?x?x$V>
          %y = gpu.create_dn_tensor %q, %q_size : index into memref<?x?x$V>
          %P = gpu.create_dn_tensor %p, %p0, %p1 : index, index into memref<?x?x$V>
          %Q = gpu.create_dn_tensor %q, %q0, %q1 : index, index into memref<?x?x$V>
          %work = memref.alloc(%c0) : memref<?xi8>
          scf.index_switch %which
          $CASES
          default {
          }
          return
        }""";

    private static final String PLAIN = "NON_TRANSPOSE";
    private static final String TRANSPOSE = "TRANSPOSE";
    private static final String CONJUGATE = "CONJUGATE_TRANSPOSE";

    private record Product(String op, String modeA, String modeB) {
        String text() {
            String operands = switch (op) {
                case "spmv" -> "%%A{%s}, %%x, %%y";
                case "spmm" -> "%%A{%s}, %%P{%s}, %%Q";
                default -> "%%P{%s}, %%Q{%s}, %%A";
            };
            return "gpu." + op + " " + operands.formatted(modeA, modeB) + ", %work : memref<?xi8> into $V";
        }
    }

    private static final List<Product> ALL = List.of(
            new Product("spmv", PLAIN, PLAIN),
            new Product("spmv", TRANSPOSE, PLAIN),
            new Product("spmv", CONJUGATE, PLAIN),
            new Product("spmm", PLAIN, PLAIN),
            new Product("spmm", PLAIN, CONJUGATE),
            new Product("spmm", TRANSPOSE, PLAIN),
            new Product("spmm", CONJUGATE, TRANSPOSE),
            new Product("sddmm", PLAIN, PLAIN),
            new Product("sddmm", CONJUGATE, TRANSPOSE),
            new Product("sddmm", TRANSPOSE, CONJUGATE));

    private static final List<Kind> KINDS = List.of(
            new Kind("coo", "i32", "i64", "f64"),
            new Kind("coo_aos", "i16", "i16", "complex<f32>"),
            new Kind("csr", "i64", "i32", "f32"),
            new Kind("csc", "i32", "i32", "complex<f64>"),
            new Kind("bsr", "index", "i16", "f64"));

    static List<Kind> kinds() {
        return KINDS;
    }

    private static Kind kind(String format) {
        return KINDS.stream()
                .filter(kind -> kind.format().equals(format))
                .findFirst()
                .orElseThrow();
    }

    private static Program program(Kind kind) {
        StringBuilder cases = new StringBuilder();
        for (Product product : ALL) {
            cases.append("case %d {%n%s%nscf.yield%n}%n".formatted(ALL.indexOf(product), product.text()));
        }
        return mlir(
                PRODUCTS,
                "PARAMETERS",
                kind.parameters("A"),
                "CREATE",
                kind.create("A"),
                "CASES",
                cases,
                "V",
                kind.value());
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void products_eachFormatAndMode_matchDenseOnes(Kind kind) {
        for (Product product : ALL) {
            check(kind, product, new StoredMatrix(random, kind, 37, 22, 301), 7);
        }
    }

    /** From rows that one lane takes to rows that a whole warp shares, and from one column to more than a warp. */
    @ParameterizedTest
    @CsvSource({"csr, 700, 300, 1", "csr, 5, 2000, 1", "bsr, 3, 400, 2", "csr, 9, 50, 70", "coo, 9, 50, 70"})
    void products_shortAndLongSums_matchDenseOnes(String format, int rows, int entries, int breadth) {
        Kind kind = kind(format);
        for (Product product : List.of(ALL.get(0), ALL.get(3), ALL.get(5), ALL.get(7))) {
            check(kind, product, new StoredMatrix(random, kind, rows, 11, entries), breadth);
        }
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void products_nothingToAdd_changeNothing(Kind kind) {
        for (Product product : List.of(ALL.get(0), ALL.get(1), ALL.get(3), ALL.get(7))) {
            check(kind, product, new StoredMatrix(random, kind, 4, 3, 0), 2);
            check(kind, product, new StoredMatrix(random, kind, 0, 3, 0), 2);
            check(kind, product, new StoredMatrix(random, kind, 4, 3, 5), 0);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "coo, minors, 40, 22, entry 40 of, column 22",
        "coo_aos, majors, 81, 22, entry 40 of, column 22",
        "csr, minors, 40, -1, entry 40 of, column -1",
        "csc, minors, 40, 37, entry 40 of, row 37",
        "bsr, minors, 40, 22, entry 40 of, 37 x 22 blocks",
        "csr, majors, 0, 1, position 0 of 'rowPos', must be 0",
        "csr, majors, 30, 0, position 30 of 'rowPos', the one before it",
        "csr, majors, 20, 4000000000, position 20 of 'rowPos', 301 entries",
        "csc, majors, 22, 300, position 22 of 'colPos', 301 entries",
        "bsr, majors, 5, -7, position 5 of 'bRowPos', -7"
    })
    void products_wrongPositionOrIndex_isAnErrorThatNamesIt(
            String format, String array, int place, long wrong, String names, String says) {
        Kind kind = kind(format);
        StoredMatrix matrix = new StoredMatrix(random, kind, 37, 22, 301);
        (array.equals("majors") ? matrix.majors : matrix.minors)[place] = wrong;

        for (Product product : List.of(ALL.get(0), ALL.get(1), ALL.get(3), ALL.get(7))) {
            KilnException error = refused("INDEX_OUT_OF_BOUNDS", () -> check(kind, product, matrix, 3), names, says);
            assertThat(error.diagnostics().get(0).getOpName()).isEqualTo("gpu." + product.op);
        }
    }

    @Test
    void spmv_indexThatChangesBetweenProducts_isCheckedAgain() {
        Program program = mlir("""
            func.func @main(%i: memref<3xi32>, %v: memref<3xf32>, %y: memref<3xf32>, %turns: index) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c3 = arith.constant 3 : index
              %A = gpu.create_coo %c3, %c3, %c3, %i, %i, %v : memref<3xi32>, memref<3xi32>, memref<3xf32>
              %X = gpu.create_dn_tensor %v, %c3 : index into memref<3xf32>
              %Y = gpu.create_dn_tensor %y, %c3 : index into memref<3xf32>
              scf.for %turn = %c0 to %turns step %c1 {
                gpu.spmv %A, %X, %Y, %v : memref<3xf32> into f32
                gpu.spmv %A, %X, %Y, %v : memref<3xf32> into f32
                linalg.add ins(%i, %i : memref<3xi32>, memref<3xi32>) outs(%i : memref<3xi32>)
              }
              return
            }""");
        Tensor indices = Tensor.of(new int[] {0, 1, 0});
        Tensor values = Tensor.of(new float[] {1, 2, 3});
        Tensor zeros = Tensor.of(new float[3]);

        Data.assertValues(run(program, indices, values, zeros, Data.size(2)).argument(2), 16, 8, 12);
        refused("INDEX_OUT_OF_BOUNDS", () -> run(program, indices, values, zeros, Data.size(3)), "entry 1", "row 4");
    }

    @Test
    void spmm_shapesThatDisagree_areAnErrorThatNamesThem() {
        Kind kind = kind("csr");
        StoredMatrix matrix = new StoredMatrix(random, kind, 4, 3, 5);

        KilnException error = refused(
                "PROGRAM_FAILED",
                () -> run(kind, ALL.get(3), matrix, new Reference("f32", 2, 6), new Reference("f32", 4, 6)),
                "4 x 3",
                "2 x 6");

        assertPointsAt(error, program(kind), "gpu.spmm");
    }

    @Test
    void spmm_windowsOfOneMatrixThroughACall_useTheValuesFromBefore() {
        Kind kind = kind("csr");
        Program program = mlir("""
            func.func @multiply(%A: !gpu.sparse.spmat_handle, %B: !gpu.sparse.dntensor_handle,
                                %C: !gpu.sparse.dntensor_handle) {
              %t0 = gpu.wait async
              %size, %t1 = gpu.spmm_buffer_size async [%t0] %A, %B, %C : index into f32
              %work, %t2 = gpu.alloc async [%t1] (%size) : memref<?xi8>
              %t3 = gpu.spmm async [%t2] %A, %B, %C, %work : memref<?xi8> into f32
              gpu.wait [%t3]
              return
            }
            func.func @main($PARAMETERS, %m: memref<9x8xf32>) -> (index, index, index) {
              $CREATE
              %c5 = arith.constant 5 : index
              %c6 = arith.constant 6 : index
              %b = memref.subview %m[1, 0] [6, 5] [1, 1] : memref<9x8xf32> to memref<6x5xf32, strided<[8, 1], offset: 8>>
              %c = memref.subview %m[2, 3] [6, 5] [1, 1] : memref<9x8xf32> to memref<6x5xf32, strided<[8, 1], offset: 19>>
              %B = gpu.create_dn_tensor %b, %c6, %c5 : index, index into memref<6x5xf32, strided<[8, 1], offset: 8>>
              %C = gpu.create_dn_tensor %c, %c6, %c5 : index, index into memref<6x5xf32, strided<[8, 1], offset: 19>>
              call @multiply(%A, %B, %C)
                  : (!gpu.sparse.spmat_handle, !gpu.sparse.dntensor_handle, !gpu.sparse.dntensor_handle) -> ()
              %sizes:3 = gpu.spmat_get_size %A
              return %sizes#0, %sizes#1, %sizes#2 : index, index, index
            }""", "PARAMETERS", kind.parameters("A"), "CREATE", kind.create("A"));
        StoredMatrix a = new StoredMatrix(random, kind, 6, 6, 20);
        Reference whole = Reference.random(random, "f32", 9, 8);
        List<Tensor> arguments = new ArrayList<>(a.arguments());
        arguments.add(whole.tensor());

        RunResult result = run(program, "main", arguments);

        Reference b = new Reference("f32", 6, 5);
        for (int i = 0; i < 30; i++) {
            b.add(i / 5, i % 5, whole, 1 + i / 5, i % 5);
        }
        Reference product = a.dense().times(b);
        for (int i = 0; i < 30; i++) {
            whole.add(2 + i / 5, 3 + i % 5, product, i / 5, i % 5);
        }
        assertSame(result.argument(6), whole);
        assertThat(result.results()).map(Tensor::toLong).containsExactly(6L, 6L, 20L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu.create_csr %n, %n, %n, %i, %i, %h : memref<?xi32>, memref<?xi32>, memref<?xf16> | memref<?xf16>
        gpu.create_csc %n, %n, %n, %h, %i, %v : memref<?xf16>, memref<?xi32>, memref<?xf32> | 'colPos'
        gpu.create_dn_tensor %i, %n : index into memref<?xi32>                              | memref<?xi32>
        gpu.create_dn_tensor %v, %n, %n, %n : index, index, index into memref<?xf32>        | one or two sizes
        gpu.create_2to4_spmat {PRUNE_ONLY} %n, %n, %v : memref<?xf32>                       | 2:4
        """)
    void create_whatHasNoKernel_isRefused(String op, String named) {
        Program program = mlir("""
            func.func @main(%n: index, %i: memref<?xi32>, %v: memref<?xf32>, %h: memref<?xf16>) {
              %handle = $OP
              return
            }""", "OP", op);

        refused("UNSUPPORTED_PROGRAM", () -> Kiln.CLIENT.compile(program), named);
    }

    /** {@code breadth} is the size that the sparse matrix does not have. */
    private void check(Kind kind, Product product, StoredMatrix sparse, int breadth) {
        Reference a = sparse.dense();
        if (product.op.equals("sddmm")) {
            Reference left = Reference.random(random, kind.value(), a.rows, breadth);
            Reference right = Reference.random(random, kind.value(), breadth, a.columns);
            // Each mode is its own inverse.
            RunResult result = run(kind, product, sparse, left.in(product.modeA), right.in(product.modeB));
            assertSame(result.argument(2), sparse.valuesPlus(left.times(right)));
            return;
        }
        Reference used = a.in(product.modeA);
        int columns = product.op.equals("spmv") ? 1 : breadth;
        Reference b = Reference.random(random, kind.value(), used.columns, columns);
        Reference c = Reference.random(random, kind.value(), used.rows, columns);
        assertSame(run(kind, product, sparse, b.in(product.modeB), c).argument(7), c.plusProduct(used, b));
    }

    private RunResult run(Kind kind, Product product, StoredMatrix sparse, Reference p, Reference q) {
        Stream<Tensor> rest = Stream.of(p.tensor(), q.tensor(), Data.size(ALL.indexOf(product)));
        return run(
                program(kind),
                "main",
                Stream.concat(sparse.arguments().stream(), rest).toList());
    }

    /** The offset lets the two zeros count as equal. */
    private static void assertSame(Tensor actual, Reference expected) {
        assertThat(actual.toDoubleArray()).containsExactly(expected.numbers(), within(1e-30));
    }
}
