package dev.kiln.conformance;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import static org.assertj.core.api.Assertions.assertThat;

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

    private ChipRun check(String chip, String kernel, String form) {
        var run = new ChipRun(limits(), chip);
        Convolution.of(form).check(random, run);
        run.assertTuned("main_" + kernel);
        return run;
    }
}
