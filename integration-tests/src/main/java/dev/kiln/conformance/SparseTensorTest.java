package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.conformance.StoredMatrix.Kind;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Programs of the sparse_tensor dialect, which go through MLIR's sparsifier. */
class SparseTensorTest extends OnEachDevice {
    private static final String ENCODINGS = """
        #CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>
        #CSC = #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed)}>
        #COO = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed(nonunique), j : singleton),
                                        posWidth = 32, crdWidth = 32}>
        #BSR = #sparse_tensor.encoding<{
          map = (i, j) -> (i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense)}>
        """;

    private static final String MATVEC = ENCODINGS + """
        func.func @main(%a: tensor<3x4xf32, #$F>, %x: tensor<4xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
          %r = linalg.matvec ins(%a, %x : tensor<3x4xf32, #$F>, tensor<4xf32>) outs(%y : tensor<3xf32>) -> tensor<3xf32>
          return %r : tensor<3xf32>
        }""";

    private Reference sparse(String type, int rows, int columns) {
        return new StoredMatrix(random, new Kind("coo", "i32", "i32", type), rows, columns, rows * columns / 3).dense();
    }

    @ParameterizedTest
    @CsvSource({"CSR, f32, true", "CSC, f64, true", "COO, f64, false", "CSR, i32, false"})
    void matvecAndMatmul_asWrittenForMlirsRunner_matchDenseOnes(String format, String type, boolean library) {
        Program program = mlir(ENCODINGS + """
            llvm.func @mgpuCreateSparseEnv()
            func.func private @mgpuDestroySparseEnv()
            func.func @matvec(%a: tensor<?x?x$T, #$F>, %x: tensor<?x$T>, %y: tensor<?x$T>) -> tensor<?x$T> {
              %r = linalg.matvec ins(%a, %x : tensor<?x?x$T, #$F>, tensor<?x$T>) outs(%y : tensor<?x$T>) -> tensor<?x$T>
              return %r : tensor<?x$T>
            }
            func.func @main(%dense: tensor<?x?x$T>, %x: tensor<?x$T>, %y: tensor<?x$T>, %b: tensor<?x?x$T>,
                            %c: tensor<?x?x$T>) -> (tensor<?x$T>, tensor<?x?x$T>) {
              llvm.call @mgpuCreateSparseEnv() : () -> ()
              %a = sparse_tensor.convert %dense : tensor<?x?x$T> to tensor<?x?x$T, #$F>
              %v = call @matvec(%a, %x, %y) : (tensor<?x?x$T, #$F>, tensor<?x$T>, tensor<?x$T>) -> tensor<?x$T>
              %m = linalg.matmul ins(%a, %b : tensor<?x?x$T, #$F>, tensor<?x?x$T>)
                  outs(%c : tensor<?x?x$T>) -> tensor<?x?x$T>
              bufferization.dealloc_tensor %a : tensor<?x?x$T, #$F>
              call @mgpuDestroySparseEnv() : () -> ()
              return %v, %m : tensor<?x$T>, tensor<?x?x$T>
            }""", "F", format, "T", type);
        Reference a = sparse(type, 23, 17);
        Reference x = Reference.random(random, type, 17, 1);
        Reference y = Reference.random(random, type, 23, 1);
        Reference b = Reference.random(random, type, 17, 5);
        Reference c = Reference.random(random, type, 23, 5);

        RunResult result = run(program, a.tensor(), x.flat(), y.flat(), b.tensor(), c.tensor());

        assertValues(result.result(0), y.plusProduct(a, x).numbers());
        assertValues(result.result(1), c.plusProduct(a, b).numbers());
        assertThat(result.argument(2)).as("a tensor is a value").isEqualTo(y.flat());
        assertThat(Kiln.ptx(program, "sm_80").contains(".entry csr_")).isEqualTo(library);
        refused(
                "PROGRAM_FAILED",
                () -> run(program, a.tensor(), y.flat(), y.flat(), b.tensor(), c.tensor()),
                "operand 1");
    }

    /** With a second use, the product stays sparse. With none, MLIR computes it in the dense result. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"bufferization.dealloc_tensor %c : tensor<9x8xf32, #CSR>", "''"})
    void matmul_ofTwoSparseTensors_matchesADenseOne(String secondUse) {
        Program program = mlir(ENCODINGS + """
            func.func @main(%p: tensor<9x7xf32>, %q: tensor<7x8xf32>) -> tensor<9x8xf32> {
              %a = sparse_tensor.convert %p : tensor<9x7xf32> to tensor<9x7xf32, #CSR>
              %b = sparse_tensor.convert %q : tensor<7x8xf32> to tensor<7x8xf32, #CSR>
              %empty = tensor.empty() : tensor<9x8xf32, #CSR>
              %c = linalg.matmul ins(%a, %b : tensor<9x7xf32, #CSR>, tensor<7x8xf32, #CSR>)
                  outs(%empty : tensor<9x8xf32, #CSR>) -> tensor<9x8xf32, #CSR>
              %dense = sparse_tensor.convert %c : tensor<9x8xf32, #CSR> to tensor<9x8xf32>
              $USE
              return %dense : tensor<9x8xf32>
            }""", "USE", secondUse);
        Reference a = sparse("f32", 9, 7);
        Reference b = sparse("f32", 7, 8);

        assertValues(run(program, a.tensor(), b.tensor()).result(0), a.times(b).numbers());
    }

    @ParameterizedTest
    @CsvSource({"CSR, 1", "BSR, 2"})
    void sampledProduct_atStoredEntries_matchesADenseOne(String format, int block) {
        Program program = mlir(ENCODINGS + """
            func.func @main(%mask: tensor<6x8xf64>, %a: tensor<6x5xf64>, %b: tensor<5x8xf64>) -> tensor<6x8xf64> {
              %s = sparse_tensor.convert %mask : tensor<6x8xf64> to tensor<6x8xf64, #$F>
              %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
                    affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
                  ins(%a, %b : tensor<6x5xf64>, tensor<5x8xf64>) outs(%s : tensor<6x8xf64, #$F>) {
              ^bb0(%x: f64, %y: f64, %old: f64):
                %zero = arith.constant 0.0 : f64
                %term = sparse_tensor.unary %old : f64 to f64 present = {
                ^bb0(%unused: f64):
                  %product = arith.mulf %x, %y : f64
                  sparse_tensor.yield %product : f64
                } absent = {}
                %new = sparse_tensor.reduce %old, %term, %zero : f64 {
                ^bb0(%p: f64, %q: f64):
                  %sum = arith.addf %p, %q : f64
                  sparse_tensor.yield %sum : f64
                }
                linalg.yield %new : f64
              } -> tensor<6x8xf64, #$F>
              %dense = sparse_tensor.convert %r : tensor<6x8xf64, #$F> to tensor<6x8xf64>
              return %dense : tensor<6x8xf64>
            }""", "F", format);
        double[] mask = table(48, i -> (i / 8 / block + i % 8 / block) % 3 == 0 ? i + 1 : 0);
        Reference a = Reference.random(random, "f64", 6, 5);
        Reference b = Reference.random(random, "f64", 5, 8);
        double[] product = a.times(b).numbers();

        RunResult result = run(program, Tensor.of(mask).withShape(6, 8), a.tensor(), b.tensor());

        assertValues(result.result(0), table(48, i -> mask[i] == 0 ? 0 : mask[i] + product[i]));
        assertThat(Kiln.ptx(program, "sm_80")).contains("_sample_");
    }

    @Test
    void entry_withSparseTensors_takesAndGivesTheirArrays() {
        Program program = mlir(ENCODINGS + """
            func.func @main(%a: tensor<2x4xf32, #CSR>, %b: tensor<2x4xf32, #CSR>) -> tensor<2x4xf32, #CSR> {
              %sum = arith.addf %a, %b : tensor<2x4xf32, #CSR>
              sparse_tensor.print %sum : tensor<2x4xf32, #CSR>
              return %sum : tensor<2x4xf32, #CSR>
            }""");

        RunResult result =
                run(program, ints(0, 1, 2), ints(3, 0), floats(1, 2), ints(0, 2, 2), ints(1, 3), floats(10, 20));

        assertValues(result.result(0), 0, 2, 3);
        assertValues(result.result(1), 1, 3, 0);
        assertValues(result.result(2), 10, 21, 2);
        assertThat(result.stdout()).contains("nse = 3", "values : ( 10, 21, 2 )");
    }

    @Test
    void entry_wrongPositionsOrCoordinates_areErrorsThatNameThem() {
        Program csr = mlir(MATVEC, "F", "CSR");
        Program coo = mlir(MATVEC, "F", "COO");
        Tensor values = floats(1, 2, 3);
        Tensor x = floats(1, 10, 100, 1000);
        Tensor y = floats(5, 6, 7);
        String reason = "INDEX_OUT_OF_BOUNDS";

        assertValues(run(csr, ints(0, 2, 2, 3), ints(0, 3, 1), values, x, y).result(0), 2006, 6, 37);
        assertValues(run(coo, ints(0, 3), ints(0, 0, 0, 3, 2, 1), values, x, y).result(0), 2006, 6, 37);
        refused(reason, () -> run(csr, ints(0, 2, 1, 3), ints(0, 3, 1), values, x, y), "position 2 of level 1");
        refused(reason, () -> run(csr, ints(0, 2, 2), ints(0, 3, 1), values, x, y), "needs 4 elements");
        refused(reason, () -> run(csr, ints(0, 2, 2, 3), ints(0, 3, 1), floats(1, 2), x, y), "only 2 values");
        refused(reason, () -> run(coo, ints(0, 4), ints(0, 0, 0, 3, 2, 1), values, x, y), "there are 3 entries");
        refused(reason, () -> run(coo, ints(0, 3), ints(0, 0, 0, 4, 2, 1), values, x, y), "entry 1 of level 1");
        refused(reason, () -> run(coo, ints(0, 3), ints(0, 0, 0, 3, 3, 1), values, x, y), "entry 2 of level 0");
    }

    @Test
    void sparseTensor_fromAFile_isRefused() {
        Program program = mlir(ENCODINGS + """
            func.func @main(%name: !llvm.ptr) {
              %a = sparse_tensor.new %name : !llvm.ptr to tensor<?x?xf32, #CSR>
              return
            }""");

        refused("UNSUPPORTED_PROGRAM", () -> Kiln.CLIENT.compile(program), "'sparse_tensor.new' op needs a file");
    }

    @Test
    void sparseTensor_withTwoOfFour_isRefused() {
        Program program = mlir("""
            #Half = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4])}>
            func.func @main(%dense: tensor<16x16xf32>) {
              %a = sparse_tensor.convert %dense : tensor<16x16xf32> to tensor<16x16xf32, #Half>
              return
            }""");

        refused("UNSUPPORTED_PROGRAM", () -> Kiln.CLIENT.compile(program), "'sparse_tensor.convert' op", "2:4");
    }

    private static Tensor ints(int... numbers) {
        return Tensor.of(numbers);
    }

    private static Tensor floats(float... numbers) {
        return Tensor.of(numbers);
    }
}
