package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** linalg's named ops and the tensor dialect. */
class TensorOpsTest extends OnEachDevice {
    private static final Program CONVOLUTION = mlir("""
        !t = tensor<?x?x?x?xf32>
        func.func @main(%x: !t, %filter: !t, %start: !t) -> !t {
          %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%x, %filter : !t, !t) outs(%start : !t) -> !t
          return %r : !t
        }
        """);

    private static final Program SLICES = mlir("""
        !t = tensor<?x?xf32>
        func.func @main(%x: !t, %y: !t, %row: index) -> (!t, !t, !t) {
          %seven = arith.constant 7.0 : f32
          %padded = tensor.pad %x low[1, 0] high[0, 2] {
          ^bb0(%i: index, %j: index):
            tensor.yield %seven : f32
          } : !t to !t
          %joined = tensor.concat dim(1) %x, %y : (!t, !t) -> !t
          %part = tensor.extract_slice %x[%row, 0] [1, 2] [1, 2] : !t to tensor<2xf32>
          %patched = tensor.insert_slice %part into %y[0, 1] [2, 1] [1, 1] : tensor<2xf32> into !t
          return %padded, %joined, %patched : !t, !t, !t
        }
        """);

    @ParameterizedTest
    @CsvSource({"f32, 5, 300, 1, 1e-6", "f64, 1, 40, 33, 1e-14", "f16, 2, 9, 3, 1e-3", "bf16, 3, 700, 1, 1e-4"})
    void softmax_alongTheMiddleDimension_isOneKernel(String type, int outer, int length, int inner, double tolerance) {
        Program program = mlir("""
            !t = tensor<?x?x?x$T>
            func.func @main(%x: !t, %out: !t) -> !t {
              %r = linalg.softmax dimension(1) ins(%x : !t) outs(%out : !t) -> !t
              return %r : !t
            }
            """, "T", type);
        Tensor x = reals(random, type, outer, length, inner);
        double[] weights = Arrays.stream(elements(x)).map(Math::exp).toArray();

        assertClose(
                runOffloaded(program, x, poisoned(type, outer, length, inner)).result(0),
                table(weights.length, at -> {
                    int first = at - at % (length * inner) + at % inner;
                    return weights[at] / sum(length, i -> weights[first + i * inner]);
                }),
                tolerance);
        assertThat(Kiln.ptx(program, "sm_80")).containsOnlyOnce(".entry");
    }

    @Test
    void softmax_ofOneRowInPlace_matchesJava() {
        Program program = mlir("""
            func.func @main(%x: memref<?xf64>) {
              linalg.softmax dimension(0) ins(%x : memref<?xf64>) outs(%x : memref<?xf64>)
              return
            }
            """);
        Tensor x = reals(random, "f64", 5000);
        double[] weights = Arrays.stream(elements(x)).map(Math::exp).toArray();
        double total = Arrays.stream(weights).sum();

        assertClose(runOffloaded(program, x).argument(0), table(5000, i -> weights[i] / total), 1e-16);
    }

    @Test
    void convolution_withStrides_matchesJava() {
        Tensor x = whole(random, 9, "f32", 1, 9, 11, 2);
        Tensor filter = whole(random, 9, "f32", 3, 3, 2, 4);
        Tensor start = whole(random, 9, "f32", 1, 4, 5, 4);
        double[] image = elements(x);
        double[] weights = elements(filter);
        double[] before = elements(start);

        assertValues(runOffloaded(CONVOLUTION, x, filter, start).result(0), table(80, at -> {
            int corner = (at / 20 * 2 * 11 + at / 4 % 5 * 2) * 2;
            return before[at] + sum(18, tap -> image[corner + tap / 6 * 22 + tap % 6] * weights[tap * 4 + at % 4]);
        }));
    }

    @Test
    void convolution_ofTooSmallAnImage_isAnErrorAtTheOp() {
        Runnable call = () -> run(
                CONVOLUTION, poisoned("f32", 1, 9, 10, 2), poisoned("f32", 3, 3, 2, 4), poisoned("f32", 1, 4, 5, 4));

        assertPointsAt(
                refused("PROGRAM_FAILED", call, "outside operand 0 along dimension 2"),
                CONVOLUTION,
                "linalg.conv_2d_nhwc_hwcf");
    }

    @Test
    void pooling_afterAFill_takesEachWindowsLargest() {
        Program program = mlir("""
            !out = tensor<1x1x3x4xf32>
            func.func @main(%x: tensor<1x1x6x8xf32>) -> !out {
              %window = tensor.empty() : tensor<2x2xf32>
              %empty = tensor.empty() : !out
              %least = arith.constant 0xFF800000 : f32
              %start = linalg.fill ins(%least : f32) outs(%empty : !out) -> !out
              %r = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
                  ins(%x, %window : tensor<1x1x6x8xf32>, tensor<2x2xf32>) outs(%start : !out) -> !out
              return %r : !out
            }
            """);
        Tensor x = reals(random, "f32", 1, 1, 6, 8);
        double[] image = elements(x);

        assertValues(
                runOffloaded(program, x).result(0),
                table(
                        12,
                        at -> IntStream.of(0, 1, 8, 9)
                                .mapToDouble(tap -> image[at / 4 * 16 + at % 4 * 2 + tap])
                                .max()
                                .orElseThrow()));
    }

    @Test
    void chain_ofNamedAndPlainOps_isOneKernel() {
        Program program = mlir("""
            !t = tensor<16x8xf32>
            func.func @main(%x: tensor<8x16xf32>, %bias: tensor<8xf32>) -> !t {
              %e = tensor.empty() : !t
              %turned = linalg.transpose ins(%x : tensor<8x16xf32>) outs(%e : !t) permutation = [1, 0]
              %wide = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%e : !t) dimensions = [0]
              %sum = linalg.add ins(%turned, %wide : !t, !t) outs(%e : !t) -> !t
              %exp = linalg.map { math.exp } ins(%sum : !t) outs(%e : !t)
              %tanh = linalg.elementwise kind = #linalg.elementwise_kind<tanh> ins(%exp : !t) outs(%e : !t) -> !t
              %r = arith.negf %tanh : !t
              return %r : !t
            }
            """);
        Tensor x = reals(random, "f32", 8, 16);
        Tensor bias = reals(random, "f32", 8);
        double[] a = elements(x);
        double[] b = elements(bias);

        assertClose(
                runOffloaded(program, x, bias).result(0),
                table(128, at -> -Math.tanh(Math.exp(a[at % 8 * 16 + at / 8] + b[at % 8]))),
                1e-6);
        assertThat(Kiln.ptx(program, "sm_80")).containsOnlyOnce(".entry");
    }

    @Test
    void packAndUnpack_withPaddingAndPermutations_matchJava() {
        Program program = mlir("""
            !flat = tensor<?x?xi32>
            !tiles = tensor<?x?x2x4xi32>
            func.func @main(%x: !flat, %room: !tiles, %other: !tiles) -> (!tiles, !flat) {
              %pad = arith.constant 1000 : i32
              %packed = linalg.pack %x padding_value(%pad : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
                  inner_tiles = [2, 4] into %room : !flat -> !tiles
              %unpacked = linalg.unpack %other outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
                  inner_tiles = [2, 4] into %x : !tiles -> !flat
              return %packed, %unpacked : !tiles, !flat
            }
            """);
        Tensor x = whole(random, 99, "i32", 7, 5);
        Tensor other = whole(random, 99, "i32", 3, 2, 2, 4);
        double[] flat = elements(x);
        double[] tiles = elements(other);
        RunResult result = runOffloaded(program, x, poisoned("i32", 3, 2, 2, 4), other);

        assertValues(result.result(0), table(48, at -> {
            int row = at / 8 % 2 * 4 + at % 4;
            int column = at / 16 * 2 + at / 4 % 2;
            return row < 7 && column < 5 ? flat[row * 5 + column] : 1000;
        }));
        assertValues(
                result.result(1), table(35, at -> tiles[at % 5 / 2 * 16 + at / 20 * 8 + at % 5 % 2 * 4 + at / 5 % 4]));
    }

    @Test
    void padConcatAndSlices_matchValuesWorkedOutOnPaper() {
        RunResult result = run(SLICES, matrix(2, 1, 2, 3, 4, 5, 6), matrix(2, 10, 20, 30, 40), size(1));

        assertValues(result.result(0), 7, 7, 7, 7, 7, 1, 2, 3, 7, 7, 4, 5, 6, 7, 7);
        assertValues(result.result(1), 1, 2, 3, 10, 20, 4, 5, 6, 30, 40);
        assertValues(result.result(2), 10, 4, 30, 6);
    }

    @ParameterizedTest
    @CsvSource({"3, 2, 0, tensor.concat", "2, 2, 2, tensor.extract_slice", "2, 1, 0, tensor.insert_slice"})
    void slices_outsideTheirTensors_areAnErrorAtTheOp(int rows, int columns, int row, String op) {
        Runnable call = () -> run(SLICES, poisoned("f32", 2, 3), poisoned("f32", rows, columns), size(row));

        assertPointsAt(refused("PROGRAM_FAILED", call, "along dimension"), SLICES, op);
    }

    @Test
    void gatherAndBitcast_matchValuesWorkedOutOnPaper() {
        Program program = mlir("""
            func.func @main(%x: tensor<2x3xf32>, %columns: tensor<?x1xi32>) -> tensor<?x2xi32> {
              %picked = tensor.gather %x[%columns] gather_dims([1]) : (tensor<2x3xf32>, tensor<?x1xi32>) -> tensor<?x2xf32>
              %bits = tensor.bitcast %picked : tensor<?x2xf32> to tensor<?x2xi32>
              return %bits : tensor<?x2xi32>
            }
            """);
        Tensor bits = runOffloaded(
                        program,
                        matrix(2, 1, 2, 3, 4, 5, 6),
                        Tensor.of(new int[] {2, 0, 2}).withShape(3, 1))
                .result(0);

        assertValues(Tensor.ofBytes(Type.f32, bits.bytes()), 3, 6, 1, 4, 3, 6);
    }

    @Test
    void forall_withATemporaryTensorInEachTurn_leavesTheHost() {
        Program program = mlir("""
            !all = tensor<300x4xf32>
            !row = tensor<4xf32>
            func.func @main(%x: !all) -> !all {
              %empty = tensor.empty() : !all
              %last = arith.constant 3 : index
              %r = scf.forall (%i) in (300) shared_outs(%out = %empty) -> !all {
                %row = tensor.extract_slice %x[%i, 0] [1, 4] [1, 1] : !all to !row
                %squares = arith.mulf %row, %row : !row
                %pivot = tensor.extract %squares[%last] : !row
                %pivots = tensor.splat %pivot : !row
                %moved = arith.subf %squares, %pivots : !row
                scf.forall.in_parallel {
                  tensor.parallel_insert_slice %moved into %out[%i, 0] [1, 4] [1, 1] : !row into !all
                }
              }
              return %r : !all
            }
            """);
        Tensor x = whole(random, 99, "f32", 300, 4);
        double[] a = elements(x);

        assertValues(runOffloaded(program, x).result(0), table(1200, at -> a[at] * a[at] - a[at | 3] * a[at | 3]));
    }

    @Test
    void forall_overTilesWithAShortLastOne_computesEachInItsPlace() {
        Program program = mlir("""
            !all = tensor<101x2xf32>
            !tile = tensor<?x2xf32>
            func.func @main(%a: !all, %b: tensor<2x2xf32>) -> !all {
              %zero = arith.constant 0.0 : f32
              %empty = tensor.empty() : !all
              %r = scf.forall (%i) = (0) to (101) step (4) shared_outs(%out = %empty) -> !all {
                %n = affine.min affine_map<(i) -> (4, 101 - i)>(%i)
                %rows = tensor.extract_slice %a[%i, 0] [%n, 2] [1, 1] : !all to !tile
                %room = tensor.extract_slice %out[%i, 0] [%n, 2] [1, 1] : !all to !tile
                %zeros = linalg.fill ins(%zero : f32) outs(%room : !tile) -> !tile
                %product = linalg.matmul ins(%rows, %b : !tile, tensor<2x2xf32>) outs(%zeros : !tile) -> !tile
                scf.forall.in_parallel {
                  tensor.parallel_insert_slice %product into %out[%i, 0] [%n, 2] [1, 1] : !tile into !all
                }
              }
              return %r : !all
            }
            """);
        Tensor a = whole(random, 99, "f32", 101, 2);
        double[] x = elements(a);

        assertValues(
                runOffloaded(program, a, matrix(2, 1, 2, 3, 4)).result(0),
                table(202, at -> x[at & ~1] * (1 + at % 2) + x[at | 1] * (3 + at % 2)));
    }

    @Test
    void printMemref_ofATensor_printsAsMlirsRunnerDoes() {
        Program program = mlir("""
            func.func private @printMemrefF32(tensor<*xf32>)
            func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
              %twice = arith.addf %x, %x : tensor<2xf32>
              %any = tensor.cast %twice : tensor<2xf32> to tensor<*xf32>
              call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
              return %twice : tensor<2xf32>
            }
            """);

        assertThat(run(program, Tensor.of(new float[] {1, 2.25f})).stdout()).endsWith("data = \n[2,  4.5]\n");
    }

    private static Tensor matrix(int rows, double... values) {
        return tensor("f32", values, rows, values.length / rows);
    }

    private static double sum(int count, IntToDoubleFunction term) {
        return IntStream.range(0, count).mapToDouble(term).sum();
    }
}
