package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** TOSA, with no pipeline from the caller. */
class TosaTest extends OnEachDevice {
    @Test
    void convolution_withPaddingBiasClampAndPooling_matchesJava() {
        Program program = mlir("""
            func.func @main(%x: tensor<1x6x6x3xf32>, %w: tensor<4x3x3x3xf32>, %bias: tensor<4xf32>) -> tensor<1x3x3x4xf32> {
              %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
              %sum = tosa.conv2d %x, %w, %bias, %zero, %zero
                  {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
                  : (tensor<1x6x6x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x6x4xf32>
              %kept = tosa.clamp %sum {min_val = 0.0 : f32, max_val = 60.0 : f32} : (tensor<1x6x6x4xf32>) -> tensor<1x6x6x4xf32>
              %r = tosa.max_pool2d %kept {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
                  : (tensor<1x6x6x4xf32>) -> tensor<1x3x3x4xf32>
              return %r : tensor<1x3x3x4xf32>
            }
            """);
        Tensor image = whole(random, 5, "f32", 1, 6, 6, 3);
        Tensor weights = whole(random, 5, "f32", 4, 3, 3, 3);
        Tensor bias = whole(random, 5, "f32", 4);
        double[] x = elements(image);
        double[] w = elements(weights);
        double[] expected = new double[3 * 3 * 4];
        for (int at = 0; at < 6 * 6 * 4; at++) {
            int filter = at % 4;
            double sum = elements(bias)[filter];
            for (int tap = 0; tap < 27; tap++) {
                int row = at / 24 + tap / 9 - 1;
                int column = at / 4 % 6 + tap / 3 % 3 - 1;
                if (Math.min(row, column) >= 0 && Math.max(row, column) < 6) {
                    sum += x[(row * 6 + column) * 3 + tap % 3] * w[filter * 27 + tap];
                }
            }
            int pooled = (at / 48 * 3 + at / 8 % 3) * 4 + filter;
            expected[pooled] = Math.max(expected[pooled], Math.min(sum, 60));
        }

        assertValues(runOffloaded(program, image, weights, bias).result(0), expected);
    }

    @Test
    void product_ofDynamicRowsWithASoftmaxAndAnArgmax_matchesJava() {
        Program program = mlir("""
            !m = tensor<1x?x20xf32>
            !column = tensor<1x?x1xf32>
            func.func @main(%a: tensor<1x?x8xf32>, %b: tensor<1x8x20xf32>) -> (!m, tensor<1x?xi32>) {
              %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
              %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
              %scores = tosa.matmul %a, %b, %zero, %zero : (tensor<1x?x8xf32>, tensor<1x8x20xf32>, tensor<1xf32>, tensor<1xf32>) -> !m
              %exp = tosa.exp %scores : (!m) -> !m
              %sum = tosa.reduce_sum %exp {axis = 2 : i32} : (!m) -> !column
              %scale = tosa.reciprocal %sum : (!column) -> !column
              %r = tosa.mul %exp, %scale, %shift : (!m, !column, tensor<1xi8>) -> !m
              %best = tosa.argmax %scores {axis = 2 : i32} : (!m) -> tensor<1x?xi32>
              return %r, %best : !m, tensor<1x?xi32>
            }
            """);
        int rows = 19;
        Tensor a = whole(random, 2, "f32", rows, 8);
        Tensor b = whole(random, 2, "f32", 8, 20);
        double[] scores = product(a, b, Data.tensor("f32", new double[rows * 20], rows, 20), false);
        double[] sums = table(
                rows,
                i -> Arrays.stream(scores, i * 20, i * 20 + 20).map(Math::exp).sum());

        RunResult result = runOffloaded(program, a.withShape(1, rows, 8), b.withShape(1, 8, 20));

        assertClose(result.result(0), table(scores.length, at -> Math.exp(scores[at]) / sums[at / 20]), 1e-5);
        assertValues(
                result.result(1),
                table(
                        rows,
                        i -> IntStream.range(0, 20)
                                .reduce((j, k) -> scores[i * 20 + k] > scores[i * 20 + j] ? k : j)
                                .orElseThrow()));
    }
}
