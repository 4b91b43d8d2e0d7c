package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.Program;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What NVIDIA's assembler says of the matrix kernels.  */
class MatmulPtxTest {
    static Stream<Arguments> programs() {
        return Stream.of(
                Arguments.of("sm_90a", "m64n256k16.f32.bf16.bf16", new WindowedProduct("bf16", "f32", false).program()),
                Arguments.of("sm_90a", "m64n256k16.f32.f16.f16", new WindowedProduct("f16", "f16", true).program()),
                Arguments.of("sm_90a", "wgmma.mma_async", MatmulTest.BIAS_AND_RELU),
                Arguments.of(
                        "sm_80",
                        "m16n8k16.row.col.f32.f16.f16.f32",
                        new WindowedProduct("f16", "f32", false).program()),
                Arguments.of(
                        "sm_120",
                        "m16n8k16.row.col.f32.bf16.bf16.f32",
                        new WindowedProduct("bf16", "f32", true).program()),
                Arguments.of("sm_90a", "fma.rn.f32", new WindowedProduct("f32", "f32", false).program()),
                Arguments.of("sm_75", "fma.rn.f64", new WindowedProduct("f64", "f64", true).program()));
    }

    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("programs")
    void ptxas_onAMatrixProduct_neitherSpillsNorSerializes(String chip, String instruction, Program program) {
        assumeTrue(Tools.PTXAS.isPresent(), "ptxas is not installed");
        String ptx = Kiln.ptx(program, chip);

        assertThat(ptx).contains(instruction);
        Tools.assertFast(ptx, chip);
    }
}
