package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.KernelProfile;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Convolutions as products, and the windows that are none. */
class ConvolutionTest extends OnEachDevice {
    @ParameterizedTest
    @CsvSource(textBlock = """
        sm_90a, staged_wgmma_128x64, conv_2d_nhwc_hwcf f16 f32 n=2 h=9 w=11 c=48 f=72 k=3 padding=1
        sm_80,  mma_64x64, conv_2d_nhwc_fhwc bf16 f32 n=2 h=13 w=12 c=32 f=40 k=3 padding=2 stride=2 dilation=2
        sm_75,  mma_64x64, conv_1d_nwc_wcf f16 f16 n=3 w=50 c=16 f=32 k=5 padding=2
        sm_80,  mma_64x64, conv_3d_ndhwc_dhwcf f16 f32 n=1 d=4 h=5 w=6 c=16 f=16 k=2 padding=1
        sm_90a, staged_wgmma_128x64, conv_2d_nhwgc_gfhwc f16 f32 n=1 h=7 w=9 g=3 c=16 f=24 k=3 padding=1
        sm_80,  mma_64x64, conv_2d_nhwc_hwcf i8 i32 n=2 h=7 w=6 c=32 f=96 k=3 padding=1
        sm_90a, mma_64x64, conv_2d_nhwc_fhwc_q i8 i32 n=2 h=7 w=6 c=32 f=40 k=3 padding=1 zeros=-7:3
        """)
    void convolution_withChannelsLast_isOneCoalescedProductOnTensorCores(String chip, String kernel, String form) {
        ChipRun run = check(chip, kernel, form);

        run.assertOnTensorCores();
        run.assertCoalesced();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        sm_90a, staged_wgmma_128x64, conv_2d_nchw_fchw f16 f32 n=2 c=8 h=9 w=10 f=40 k=3 padding=1
        sm_80,  mma_64x64, conv_2d_ngchw_fgchw f16 f32 n=1 g=2 c=5 h=11 w=9 f=17 k=3 padding=1 stride=2
        sm_86,  mma_64x64, conv_1d_ncw_fcw bf16 f32 n=2 c=7 w=45 f=19 k=4 dilation=3
        sm_80,  mma_64x64, conv_2d_nhwc_hwcf f16 f32 n=1 h=17 w=15 c=3 f=16 k=7 padding=3 stride=2
        """)
    void convolution_whoseElementsMoveSingly_isStillOnTensorCores(String chip, String kernel, String form) {
        check(chip, kernel, form).assertOnTensorCores();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        conv_2d_nhwc_hwcf f32 f32 n=2 h=9 w=7 c=6 f=18 k=3 padding=1
        conv_3d_ncdhw_fcdhw f64 f64 n=1 c=3 d=4 h=5 w=3 f=17 k=2 padding=1
        """)
    void convolution_ofWideFloats_isATiledProduct(String form) {
        var run = new ChipRun(limits(), "sm_80");

        Convolution.of(form).check(random, run);

        assertThat(run.names()).containsExactly("main_product_64x64");
    }

    @Test
    void convolution_ofADynamicBatch_addsToItsOutputOnTensorCores() {
        var form = Convolution.of("conv_2d_nhwc_fhwc f16 f32 n=3 h=14 w=11 c=16 f=24 k=3");
        Program program = mlir("""
            func.func @main(%x: memref<?x14x11x16xf16>, %w: memref<24x3x3x16xf16>, %y: memref<?x12x9x24xf32>) {
              linalg.conv_2d_nhwc_fhwc ins(%x, %w : memref<?x14x11x16xf16>, memref<24x3x3x16xf16>) outs(%y : memref<?x12x9x24xf32>)
              return
            }""");
        Tensor x = whole(random, 2, "f16", form.inputShape());
        Tensor w = whole(random, 2, "f16", form.filterShape());
        Tensor y = whole(random, 9, "f32", form.outputShape());
        IntToDoubleFunction sums = form.of(elements(x), elements(w));
        double[] before = elements(y);
        var run = new ChipRun(limits(), "sm_90a");

        assertValues(
                run.run(program, x, w, y).argument(2),
                Data.table(before.length, i -> before[i] + sums.applyAsDouble(i)));

        run.assertTuned("main_staged_wgmma_128x64");
    }

    @Test
    void affineLoops_thatConvolve_areAProduct() {
        var form = Convolution.of("conv_1d_nwc_wcf f32 f32 n=2 w=20 c=7 f=17 k=3");
        Program program = mlir("""
            func.func @main(%x: memref<2x20x7xf32>, %w: memref<3x7x17xf32>, %y: memref<2x18x17xf32>) {
              affine.parallel (%n, %i, %f) = (0, 0, 0) to (2, 18, 17) {
                %zero = arith.constant 0.0 : f32
                %sum = affine.for %k = 0 to 3 iter_args(%outer = %zero) -> f32 {
                  %part = affine.for %c = 0 to 7 iter_args(%inner = %outer) -> f32 {
                    %a = affine.load %x[%n, %i + %k, %c] : memref<2x20x7xf32>
                    %b = affine.load %w[%k, %c, %f] : memref<3x7x17xf32>
                    %more = math.fma %a, %b, %inner : f32
                    affine.yield %more : f32
                  }
                  affine.yield %part : f32
                }
                affine.store %sum, %y[%n, %i, %f] : memref<2x18x17xf32>
              }
              return
            }""");
        Tensor x = whole(random, 9, "f32", form.inputShape());
        Tensor w = whole(random, 9, "f32", form.filterShape());
        var run = new ChipRun(limits(), "sm_80");

        Tensor y =
                run.run(program, x, w, Data.poisoned("f32", form.outputShape())).argument(2);

        assertValues(y, Data.table(y.size(), form.of(elements(x), elements(w))));
        assertThat(run.names()).containsExactly("main_product_64x64");
    }

    /** Without tiles, each tap would read its input and its weight. */
    @ParameterizedTest
    @CsvSource(textBlock = """
        2x4x4, depthwise_conv_2d_nhwc_hwc f16 f32 n=2 h=9 w=14 c=32 k=3 padding=1
        8,     depthwise_conv_2d_nchw_chw f32 f32 n=1 c=3 h=19 w=61 k=3 padding=1
        2x2x4, pooling_nhwc_max f32 f32 n=1 h=23 w=21 c=16 k=5 stride=2 padding=2
        2x4,   pooling_nhwc_sum i8 i32 n=2 h=10 w=11 c=7 k=3 padding=1
        """)
    void window_thatIsNoProduct_keepsItsNeighboursInRegisters(String tile, String form) {
        Convolution window = Convolution.of(form);

        ChipRun run = check("sm_80", "windows_" + tile, form);

        long taps = (long) Data.count(window.outputShape()) * window.terms();
        int bytes = Integer.parseInt(window.type().replaceAll("\\D", "")) / Byte.SIZE;
        assertThat(run.total(KernelProfile::getGlobalBytesUsed)).isLessThan(taps * bytes);
    }

    @ParameterizedTest
    @CsvSource({"11, 14, 64, true", "5, 7, 9, true", "3, 3, 40, false"})
    void stencil_ofDynamicSizes_changesOnlyItsInside(int depth, int height, int width, boolean hasTiles) {
        Program program = mlir("""
            !M = memref<?x?x?xf32>
            func.func @main(%x: !M, %y: !M, %d: index, %h: index, %w: index) {
              affine.parallel (%i, %j, %k) = (1, 1, 1) to (symbol(%d) - 1, symbol(%h) - 1, symbol(%w) - 1) {
                %old = affine.load %y[%i, %j, %k] : !M
                %sum = affine.for %n = -1 to 2 iter_args(%so_far = %old) -> f32 {
                  %a = affine.load %x[%i + %n, %j, %k] : !M
                  %b = affine.load %x[%i, %j + %n, %k] : !M
                  %c = affine.load %x[%i, %j, %k + %n] : !M
                  %ab = arith.mulf %a, %b : f32
                  %abc = arith.addf %ab, %c : f32
                  %more = arith.subf %abc, %so_far : f32
                  affine.yield %more : f32
                }
                affine.store %sum, %y[%i, %j, %k] : !M
              }
              return
            }""");
        Tensor input = whole(random, 9, "f32", depth, height, width);
        Tensor output = whole(random, 9, "f32", depth, height, width);
        double[] x = elements(input);
        double[] expected = elements(output);
        for (int at = 0; at < x.length; at++) {
            boolean isInside =
                    (at + 1) % width > 1 && (at / width + 1) % height > 1 && (at / width / height + 1) % depth > 1;
            for (int n = -1; isInside && n < 2; n++) {
                expected[at] = x[at + n * width * height] * x[at + n * width] + x[at + n] - expected[at];
            }
        }
        var run = new ChipRun(limits(), "sm_90a");

        assertValues(
                run.run(program, input, output, size(depth), size(height), size(width))
                        .argument(1),
                expected);

        run.assertTuned(hasTiles ? "main_windows_2x4" : "main_parallel");
        if (width % 32 == 0) {
            run.assertCoalesced();
        }
    }

    private ChipRun check(String chip, String kernel, String form) {
        var run = new ChipRun(limits(), chip);
        Convolution.of(form).check(random, run);
        run.assertTuned("main_" + kernel);
        return run;
    }
}
