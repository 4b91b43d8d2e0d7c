package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.v1.CompileOptions;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The tiled kernels for matrix products. {@code tune_for_chip} has the CPU device run those for tensor cores too. */
class MatmulTest extends OnEachDevice {
    static final Program BIAS_AND_RELU = mlir("""
        #each = affine_map<(i, j) -> (i, j)>
        func.func @main(%a: tensor<?x?xf16>, %w: tensor<?x?xf16>, %bias: tensor<?xf32>) -> tensor<?x?xf16> {
          %c0 = arith.constant 0 : index
          %zero = arith.constant 0.0 : f32
          %m = tensor.dim %a, %c0 : tensor<?x?xf16>
          %n = tensor.dim %w, %c0 : tensor<?x?xf16>
          %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
          %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
          %sums = linalg.matmul
              indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
              ins(%a, %w : tensor<?x?xf16>, tensor<?x?xf16>) outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
          %out = tensor.empty(%m, %n) : tensor<?x?xf16>
          %result = linalg.generic {iterator_types = ["parallel", "parallel"],
                                    indexing_maps = [#each, affine_map<(i, j) -> (j)>, #each]}
              ins(%sums, %bias : tensor<?x?xf32>, tensor<?xf32>) outs(%out : tensor<?x?xf16>) {
          ^bb0(%sum: f32, %shift: f32, %unused: f16):
            %shifted = arith.addf %sum, %shift : f32
            %positive = arith.maximumf %shifted, %zero : f32
            %short = arith.truncf %positive : f32 to f16
            linalg.yield %short : f16
          } -> tensor<?x?xf16>
          return %result : tensor<?x?xf16>
        }""");

    /** The last two get no tiles. {@link TunedKernels} has the sizes that get large tiles. */
    private static final List<WindowedProduct.Sizes> CASES = List.of(
            new WindowedProduct.Sizes(1, 136, 264, 328, 8, 8),
            new WindowedProduct.Sizes(3, 41, 26, 77, 0, 0),
            new WindowedProduct.Sizes(1, 70, 67, 35, 1, 2),
            new WindowedProduct.Sizes(2, 3, 40, 20, 0, 0),
            new WindowedProduct.Sizes(1, 20, 20, 0, 0, 0));

    @ParameterizedTest
    @CsvSource({
        "sm_90a, bf16, f32, false",
        "sm_90a, f16, f16, true",
        "sm_80, f16, f32, false",
        "sm_80, bf16, f32, true",
        "sm_75, f32, f32, false",
        "sm_75, f64, f64, true",
        "sm_75, i8, i32, false"
    })
    void batchMatmul_anySizeStrideAndAlignment_changesOnlyItsWindow(
            String chip, String type, String result, boolean transposes) {
        var product = new WindowedProduct(type, result, transposes);
        for (WindowedProduct.Sizes sizes : CASES) {
            product.check(random, sizes, (program, arguments) -> runFor(chip, program, arguments));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm_90a", "sm_80"})
    void matmul_withAFillBeforeAndAnActivationAfter_isOneKernel(String chip) {
        for (int m : new int[] {130, 33, 2}) {
            checkBiasAndRelu(random, m, 200, 72, (program, arguments) -> runFor(chip, program, arguments));
        }
        assertThat(Kiln.CLIENT.compile(BIAS_AND_RELU, chip).getModules(0).getKernelsList())
                .filteredOn(kernel ->
                        kernel.getName().contains("mma") && !kernel.getName().endsWith("_parts"))
                .hasSize(3)
                .allSatisfy(kernel -> assertThat(kernel.getParametersList())
                        .as("the bias comes in, and the f32 sums never go out")
                        .anyMatch(parameter -> parameter.getArgumentType().equals("memref<?xf32>"))
                        .noneMatch(parameter -> parameter.getArgumentType().equals("memref<?x?xf32>")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"""
        %sum = affine.for %k = 0 to 50 iter_args(%so_far = %zero) -> f32 {
          $TERM
          %more = arith.addf %so_far, %term : f32
          affine.yield %more : f32
        }""", """
        %sum = affine.parallel (%k) = (0) to (50) reduce ("addf") -> f32 {
          $TERM
          affine.yield %term : f32
        }""", """
        affine.store %zero, %c[%j, %i] : memref<37x70xf32>
        affine.for %k = 0 to 50 {
          $TERM
          %so_far = affine.load %c[%j, %i] : memref<37x70xf32>
          %more = arith.addf %term, %so_far : f32
          affine.store %more, %c[%j, %i] : memref<37x70xf32>
        }
        %sum = affine.load %c[%j, %i] : memref<37x70xf32>"""})
    void affineLoops_thatMultiplyMatrices_getTilesAndAgreeWithTheGeneralCode(String sum) {
        Program program = mlir("""
            func.func @main(%a: memref<3500xf32>, %b: memref<50x37xf32>, %c: memref<37x70xf32>, %scale: f32) {
              affine.parallel (%i, %j) = (0, 0) to (70, 37) {
                %zero = arith.constant 0.0 : f32
                $SUM
                %scaled = arith.mulf %sum, %scale : f32
                affine.store %scaled, %c[%j, %i] : memref<37x70xf32>
              }
              return
            }""", "SUM", sum, "TERM", """
            %x = affine.load %a[%i * 50 + %k] : memref<3500xf32>
            %y = affine.load %b[49 - %k, %j] : memref<50x37xf32>
            %shifted = arith.addf %y, %scale : f32
            %term = arith.mulf %x, %shifted : f32""");
        Tensor a = reals(random, "f32", 3500);
        Tensor b = reals(random, "f32", 50, 37);
        double[] x = elements(a);
        double[] y = elements(b);
        double[] expected = new double[37 * 70];
        for (int i = 0; i < expected.length * 50; i++) {
            int k = i % 50;
            expected[i / 50] += 0.5 * x[i / 50 % 70 * 50 + k] * (y[(49 - k) * 37 + i / 50 / 70] + 0.5);
        }
        Tensor[] arguments = {a, b, poisoned("f32", 37, 70), Tensor.scalar(Type.f32, 0.5)};

        assertClose(run(program, arguments).argument(2), expected, 1e-5);
        assertClose(runWith(GENERAL, program, arguments).argument(2), expected, 1e-5);
        assertThat(Kiln.ptx(program, "sm_80")).contains("main_product_").doesNotContain("main_parallel");
    }

    @Test
    void matmul_whoseFactorTheNextLoopOverwrites_finishesFirst() {
        Program program = mlir("""
            !M = memref<80x80xf32>
            func.func @main(%a: !M, %b: !M, %c: !M, %d: !M) {
              linalg.matmul ins(%a, %b : !M, !M) outs(%c : !M)
              linalg.negf ins(%c : !M) outs(%d : !M)
              return
            }""");
        Tensor a = whole(random, 9, "f32", 80, 80);
        Tensor b = whole(random, 9, "f32", 80, 80);
        Tensor c = whole(random, 9, "f32", 80, 80);
        double[] sums = product(a, b, c, false);

        for (Argument d : List.of(poisoned("f32", 80, 80), Argument.sameAs(0))) {
            RunResult result = run(program, a, b, c, d);

            assertValues(result.argument(2), sums);
            assertValues(result.argument(3), table(sums.length, i -> -sums[i]));
        }
    }

    @Test
    void tuneForChip_thatTheTargetCannotFollow_isRefused() {
        CompileOptions.Builder options = CompileOptions.newBuilder();

        Kiln.refused(
                "UNKNOWN_CHIP",
                () -> Kiln.CLIENT.compile(
                        BIAS_AND_RELU, "sm_80", options.setTuneForChip("hopper").build()),
                "tune_for_chip");
        Kiln.refused(
                "UNSUPPORTED_PROGRAM",
                () -> Kiln.CLIENT.compile(
                        BIAS_AND_RELU, "sm_80", options.setTuneForChip("sm_90a").build()),
                "sm_90");
    }

    static void checkBiasAndRelu(Random random, int m, int n, int k, Runner runner) {
        Tensor a = whole(random, 2, "f16", m, k);
        Tensor w = whole(random, 2, "f16", n, k);
        Tensor bias = whole(random, 9, "f32", n);
        double[] sums = product(a, w, tensor("f32", new double[m * n], m, n), true);
        double[] shifts = elements(bias);

        Tensor result = runner.run(BIAS_AND_RELU, a, w, bias).result(0);

        assertValues(result, table(m * n, i -> Math.max(0, sums[i] + shifts[i % n])));
    }

    /** {@link MatmulPtxTest} has ptxas take the kernels that this chooses. */
    private RunResult runFor(String chip, Program program, Tensor... arguments) {
        requireKernelsOf(chip, limits());
        return runWith(CompileOptions.newBuilder().setTuneForChip(chip).build(), program, arguments);
    }
}
