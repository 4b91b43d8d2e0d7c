package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.KernelProfile;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each kind of fusion, in TOSA, linalg and loops written by hand: its values, and its launches. */
class FusionTest extends OnEachDevice {
    private static final String TOSA_SOFTMAX = """
            !all = tensor<$Mx$Nxf32>
            !rows = tensor<$Mx1xf32>
            func.func @main(%x: !all) -> !all {
              %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
              %max = tosa.reduce_max %x {axis = 1 : i32} : (!all) -> !rows
              %less = tosa.sub %x, %max : (!all, !rows) -> !all
              %powers = tosa.exp %less : (!all) -> !all
              %sum = tosa.reduce_sum %powers {axis = 1 : i32} : (!all) -> !rows
              %inverse = tosa.reciprocal %sum : (!rows) -> !rows
              %y = tosa.mul %powers, %inverse, %shift : (!all, !rows, tensor<1xi8>) -> !all
              return %y : !all
            }""";

    private static final String LOOPS_SOFTMAX = """
            !all = memref<$Mx$Nxf32>
            func.func @main(%x: !all, %y: !all) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %m = memref.dim %x, %c0 : !all
              %n = memref.dim %x, %c1 : !all
              %powers = memref.alloc(%m, %n) : memref<?x?xf32>
              %sums = memref.alloc(%m) : memref<?xf32>
              affine.parallel (%i, %j) = (0, 0) to (symbol(%m), symbol(%n)) {
                %v = affine.load %x[%i, %j] : !all
                %e = math.exp %v : f32
                affine.store %e, %powers[%i, %j] : memref<?x?xf32>
              }
              affine.parallel (%i) = (0) to (symbol(%m)) {
                %sum = affine.parallel (%j) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
                  %e = affine.load %powers[%i, %j] : memref<?x?xf32>
                  affine.yield %e : f32
                }
                affine.store %sum, %sums[%i] : memref<?xf32>
              }
              affine.parallel (%i, %j) = (0, 0) to (symbol(%m), symbol(%n)) {
                %e = affine.load %powers[%i, %j] : memref<?x?xf32>
                %sum = affine.load %sums[%i] : memref<?xf32>
                %q = arith.divf %e, %sum : f32
                affine.store %q, %y[%i, %j] : !all
              }
              memref.dealloc %sums : memref<?xf32>
              memref.dealloc %powers : memref<?x?xf32>
              return
            }""";

    private long launches(Program program, Argument... arguments) {
        return profile(program, arguments).getKernelsList().stream()
                .mapToLong(KernelProfile::getLaunches)
                .sum();
    }

    @ParameterizedTest
    @CsvSource({"300, 776, 300, 776", "?, 776, 300, 776", "?, ?, 259, 45", "?, ?, 1, 1", "?, ?, 1, 9"})
    void tosaSoftmax_ofStaticOrDynamicSizes_isOneLaunch(String m, String n, int rows, int columns) {
        Program program = mlir(TOSA_SOFTMAX, "M", m, "N", n);
        Tensor x = reals(random, "f32", rows, columns);

        assertClose(run(program, x).result(0), softmax(x), 1e-6);
        assertThat(launches(program, x)).isOne();
    }

    @Test
    void tosaAdd_ofDynamicSizesThatDiffer_stillBroadcasts() {
        Program program = mlir("""
            !t = tensor<?x?xf32>
            func.func @main(%x: !t, %y: !t) -> !t {
              %sum = tosa.add %x, %y : (!t, !t) -> !t
              %again = tosa.add %sum, %x : (!t, !t) -> !t
              return %again : !t
            }""");
        Tensor x = whole(random, 99, "f32", 1, 7);
        Tensor y = whole(random, 99, "f32", 5, 1);
        double[] a = elements(x);
        double[] b = elements(y);

        assertValues(run(program, x, y).result(0), table(35, i -> 2 * a[i % 7] + b[i / 7]));
    }

    @ParameterizedTest
    @CsvSource({"300, 100", "?, ?"})
    void softmaxInLoops_evenInPlace_isRight(String m, String n) {
        Program program = mlir(LOOPS_SOFTMAX, "M", m, "N", n);
        Tensor x = reals(random, "f32", 300, 100);
        Tensor y = poisoned("f32", 300, 100);

        assertClose(run(program, x, y).argument(1), softmax(x), 1e-6);
        assertClose(run(program, x, Argument.sameAs(0)).argument(0), softmax(x), 1e-6);
        assertThat(launches(program, x, y)).isOne();
    }

    static void checkSoftmax(Random random, int rows, int columns, Runner runner) {
        Tensor x = reals(random, "f32", rows, columns);

        assertClose(runner.run(mlir(TOSA_SOFTMAX, "M", rows, "N", columns), x).result(0), softmax(x), 1e-8);
    }

    private static double[] softmax(Tensor x) {
        int columns = (int) x.shape()[1];
        double[] powers = Arrays.stream(elements(x)).map(Math::exp).toArray();
        double[] sums = table(
                powers.length / columns,
                row -> Arrays.stream(powers, row * columns, (row + 1) * columns).sum());
        return table(powers.length, i -> powers[i] / sums[i / columns]);
    }

    @ParameterizedTest
    @CsvSource({"200, 136, 264", "17, 16, 16", "64, 64, 16384"})
    void matmul_ofConvertedOperands_convertsThemOnTheWayToTensorCores(int m, int n, int k) {
        requireChip(80);
        checkPrologues(random, m, n, k, (program, arguments) -> {
            KernelProfile first = profile(program, arguments).getKernels(0);
            assertThat(first.getName()).contains("mma_");
            return run(program, arguments);
        });
    }

    /** Neither prologue maps 0 to 0, so padding that passed through one would show. */
    static void checkPrologues(Random random, int m, int n, int k, Runner runner) {
        Program program = mlir("""
            !a = tensor<$Mx$Kxf16>
            !b = tensor<$Kx$Nxf16>
            !c = tensor<$Mx$Nxf32>
            func.func @main(%x: tensor<$Mx$Kxf32>, %w: tensor<$Kx$Nxi8>, %c: !c) -> !c {
              %ones = arith.constant dense<1.0> : !a
              %twos = arith.constant dense<2.0> : !b
              %narrow = arith.truncf %x : tensor<$Mx$Kxf32> to !a
              %floats = arith.sitofp %w : tensor<$Kx$Nxi8> to !b
              %a = arith.addf %narrow, %ones : !a
              %b = arith.subf %floats, %twos : !b
              %sum = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
              return %sum : !c
            }""", "M", m, "N", n, "K", k);
        Tensor x = whole(random, 3, "f32", m, k);
        Tensor w = whole(random, 3, "i8", k, n);
        Tensor c = whole(random, 9, "f32", m, n);
        double[] expected = Data.product(plus(x, 1), plus(w, -2), c, false);

        assertValues(runner.run(program, x, w, c).result(0), expected);
    }

    private static Tensor plus(Tensor tensor, int number) {
        return Data.tensor(
                "f32",
                Arrays.stream(elements(tensor)).map(each -> each + number).toArray(),
                tensor.shape());
    }

    @Test
    void reductions_overTheSameData_readItOnce() {
        Program program = mlir("""
            !x = tensor<300x512xf32>
            !y = tensor<300xf32>
            func.func @main(%x: !x) -> (!y, !y) {
              %zeros = arith.constant dense<0.0> : !y
              %squares = arith.mulf %x, %x : !x
              %sum = linalg.reduce { arith.addf } ins(%x : !x) outs(%zeros : !y) dimensions = [1]
              %peak = linalg.reduce { arith.maximumf } ins(%squares : !x) outs(%zeros : !y) dimensions = [1]
              return %sum, %peak : !y, !y
            }""");
        Tensor x = whole(random, 999, "f32", 300, 512);
        double[] a = elements(x);

        RunResult result = run(program, x);

        assertValues(
                result.result(0),
                table(300, row -> Arrays.stream(a, row * 512, row * 512 + 512).sum()));
        assertValues(
                result.result(1),
                table(
                        300,
                        row -> Arrays.stream(a, row * 512, row * 512 + 512)
                                .map(v -> v * v)
                                .max()
                                .orElseThrow()));
        assertThat(profile(program, x).getKernelsList())
                .singleElement()
                .satisfies(kernel -> assertThat(kernel.getGlobalBytesUsed()).isLessThan(5L * 300 * 512));
    }

    @Test
    void layoutOpsAndPadding_beforeAnElementwiseOp_areNoKernels() {
        Program program = mlir("""
            func.func @main(%x: tensor<40x30xf32>) -> tensor<28x32xf32> {
              %seven = arith.constant 7.0 : f32
              %empty = tensor.empty() : tensor<30x40xf32>
              %turned = linalg.transpose ins(%x : tensor<40x30xf32>) outs(%empty : tensor<30x40xf32>) permutation = [1, 0]
              %flat = tensor.collapse_shape %turned [[0, 1]] : tensor<30x40xf32> into tensor<1200xf32>
              %other = tensor.expand_shape %flat [[0, 1]] output_shape [25, 48] : tensor<1200xf32> into tensor<25x48xf32>
              %part = tensor.extract_slice %other[0, 3] [25, 32] [1, 1] : tensor<25x48xf32> to tensor<25x32xf32>
              %padded = tensor.pad %part low[1, 0] high[2, 0] {
              ^bb0(%i: index, %j: index):
                tensor.yield %seven : f32
              } : tensor<25x32xf32> to tensor<28x32xf32>
              %y = arith.negf %padded : tensor<28x32xf32>
              return %y : tensor<28x32xf32>
            }""");
        Tensor x = whole(random, 999, "f32", 40, 30);
        double[] a = elements(x);

        assertValues(run(program, x).result(0), table(28 * 32, i -> {
            int flat = (i / 32 - 1) * 48 + i % 32 + 3;
            return i < 32 || i >= 26 * 32 ? -7 : -a[flat % 40 * 30 + flat / 40];
        }));
        assertThat(launches(program, x)).isOne();
    }

    @Test
    void forall_withTemporariesTooLargeForAThread_isOneLaunch() {
        Program program = mlir("""
            !all = tensor<8x8192xf32>
            !row = tensor<8192xf32>
            func.func @main(%x: !all) -> !all {
              %empty = tensor.empty() : !all
              %y = scf.forall (%i) in (8) shared_outs(%out = %empty) -> !all {
                %row = tensor.extract_slice %x[%i, 0] [1, 8192] [1, 1] : !all to !row
                %twice = arith.addf %row, %row : !row
                %square = arith.mulf %twice, %twice : !row
                %sum = arith.addf %square, %row : !row
                scf.forall.in_parallel {
                  tensor.parallel_insert_slice %sum into %out[%i, 0] [1, 8192] [1, 1] : !row into !all
                }
              }
              return %y : !all
            }""");
        Tensor x = whole(random, 99, "f32", 8, 8192);

        assertValues(
                runOffloaded(program, x).result(0),
                Arrays.stream(elements(x)).map(v -> 4 * v * v + v).toArray());
        assertThat(launches(program, x)).isOne();
    }
}
