package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.internal.Resources;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.KernelProfile;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AttentionTest extends OnEachDevice {
    @ParameterizedTest
    @CsvSource(textBlock = """
        sm_90a, wgmma_64x64, f16 2 1 70 200 128 NONE static
        sm_90a, wgmma_64x64, bf16 4 2 130 130 80 CAUSAL static
        sm_90a, wgmma_128x64, f16 2 1 150 170 32 ADDED dynamic
        sm_90a, wgmma_64x64, f16 1 1 33 65 256 CAUSAL static
        sm_80,  mma_64x64, f16 3 3 131 131 32 FAINT static
        sm_80,  mma_128x64, bf16 2 2 140 77 128 CAUSAL dynamic
        sm_86,  mma_64x32, f16 1 1 40 70 256 ADDED static
        sm_75,  mma_64x32, f16 2 1 65 97 72 CAUSAL static
        sm_80,  mma_64x64, f16 4 2 1 300 64 NONE static
        """)
    void attention_ofAnyLength_isOneLaunchThatStoresNoScore(String chip, String kernel, String form) {
        var run = new ChipRun(limits(), chip);

        long bytes = Attention.of(form).check(random, run);

        run.assertTuned("main_attention_" + kernel);
        assertThat(run.total(KernelProfile::getGlobalBytesDistinct)).isLessThanOrEqualTo(bytes * 12 / 10);
    }

    @ParameterizedTest
    @CsvSource({"sm_90a, f16 4 2 1 1100 128 NONE static", "sm_80, bf16 2 1 3 1030 40 CAUSAL dynamic"})
    void attention_ofFewQueries_splitsItsKeys(String chip, String form) {
        var run = new ChipRun(limits(), chip);

        Attention.of(form).check(random, run);

        assertThat(run.names()).containsExactly("main_attention_mma_64x64_parts", "main_parallel");
        assertThat(run.kernels().getFirst().getBlocks()).isGreaterThanOrEqualTo(18);
    }

    /** Of 4 x 4 tiles, 10 are not wholly masked. A faint mask leaves all keys some weight. */
    @ParameterizedTest
    @CsvSource({"NONE, 16", "CAUSAL, 10", "ADDED, 10", "FAINT, 16"})
    void attention_withAMask_skipsTheTilesThatHaveNoWeight(Attention.Mask mask, long tiles) {
        var run = new ChipRun(limits(), "sm_80");
        assumeTrue(run.hasCounts(), "a GPU does not count its arithmetic");

        new Attention("f16", 1, 1, 256, 256, 32, mask, false).check(random, run);

        assertThat(run.total(KernelProfile::getTensorCoreOps)).isEqualTo(tiles * 4 * 64 * 64 * 32);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tosa", "torch"})
    void attention_asAnExporterLeavesIt_isOneLaunch(String exporter) {
        var form = Attention.of("f16 8 1 70 96 64 NONE static");
        List<Tensor> inputs = form.inputs(random);
        var run = new ChipRun(limits(), "sm_80");

        RunResult result = run.run(
                Program.forText(Resources.text(AttentionTest.class, "attention_" + exporter + ".mlir")),
                inputs.get(0).withShape(2, 4, 70, 64),
                inputs.get(1).withShape(2, 4, 96, 64),
                inputs.get(2).withShape(2, 4, 96, 64),
                Data.tensor("f16", new double[2 * 96], 2, 1, 1, 96));

        Data.assertClose(result.result(0), Data.table(8 * 70 * 64, form.of(inputs)), 1e-2);
        run.assertTuned("main_attention_mma_64x64");
    }

    @Test
    void attention_ofNoKeys_isZero() {
        var run = new ChipRun(limits(), "sm_80");

        Attention.of("f16 2 1 5 0 32 NONE dynamic").check(random, run);

        assertThat(run.names()).noneMatch(name -> name.contains("attention"));
    }
}
