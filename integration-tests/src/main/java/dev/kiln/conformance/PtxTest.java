package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.examples.ParallelExp;
import dev.kiln.examples.ParallelSum;
import dev.kiln.examples.Sample;
import dev.kiln.examples.Saxpy;
import dev.kiln.examples.ThreadIds;
import dev.kiln.sdk.Program;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelParameter;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What a client that launches the PTX itself relies on. */
class PtxTest {
    private static final Pattern PARAMETER = Pattern.compile("\\.param \\.[a-z](\\d+) ");

    /** The one test that is skipped, with the reason, where the others leave their PTX unassembled. */
    @Test
    void ptxas_takesEverySample() {
        assumeTrue(Tools.PTXAS.isPresent(), "no ptxas on PATH or in KILN_PTXAS, so no test assembles its PTX");
        for (Sample sample : Sample.all()) {
            assertThat(Tools.convert(
                            Tools.PTXAS.orElseThrow(), "--gpu-name=sm_75", Kiln.ptx(sample.program(), "sm_75")))
                    .isNotEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"'', sm_80, 7.0", "sm_75, sm_75, 6.3", "sm_90, sm_90, 7.8", "sm_90a, sm_90a, 8.0", "sm_120, sm_120, 8.7"
    })
    void compile_forAChip_usesItsLowestPtxVersion(String asked, String chip, String version) {
        assertThat(Kiln.ptx(Saxpy.program(), asked).lines()).contains(".version " + version, ".target " + chip);
    }

    @Test
    void compile_everyChipThatTheServerLists_works() {
        assertThat(Kiln.CLIENT.capabilities().getChipsList())
                .contains("sm_75", "sm_90")
                .allSatisfy(chip ->
                        assertThat(Kiln.ptx(ParallelSum.program(), chip)).contains(".target " + chip));
    }

    @Test
    void compile_math_leavesNoSymbolUnresolved() {
        assertThat(Kiln.ptx(ParallelExp.program(), "sm_80")).contains("ex2").doesNotContain(".extern .func");
    }

    /** A comment at the end keeps the second request from being a cache hit. */
    @ParameterizedTest
    @MethodSource("dev.kiln.examples.Sample#all")
    void compile_twice_givesTheSameBytes(Sample sample) {
        String text = SamplesTest.file(sample.name() + ".mlir");
        CompileResponse again = Kiln.CLIENT.compile(Program.forText(text + "// again"));
        assertThat(again.getCacheHit()).isFalse();
        assertThat(again.getModulesList())
                .isEqualTo(Kiln.CLIENT.compile(Program.forText(text)).getModulesList());
    }

    @Test
    void compile_elementwiseLoop_movesSixteenBytesAtATime() {
        assertThat(Kiln.ptx(ParallelExp.program(), "sm_90"))
                .containsPattern("ld\\.global\\S*\\.(v4\\.[bf]32|v2\\.b64)")
                .containsPattern("st\\.global\\S*\\.(v4\\.[bf]32|v2\\.b64)");
    }

    @Test
    void compile_reduction_usesShufflesAndNoFloatAtomics() {
        assertThat(Kiln.ptx(ParallelSum.program(), "sm_90"))
                .contains("shfl.sync")
                .doesNotContainPattern("\\b(atom|red)\\.\\S*f32");
    }

    @Test
    void kernel_ofSaxpy_describesEachParameter() {
        Kernel kernel = Kiln.CLIENT.compile(Saxpy.program()).getModules(0).getKernels(0);
        assertThat(kernel.getName()).isEqualTo("saxpy");
        assertThat(kernel.getParametersList())
                .extracting(each -> each.getArgument() + " " + each.getRole() + " at " + each.getOffsetBytes())
                .containsExactly(
                        "0 ROLE_VALUE at 0",
                        "1 ROLE_ALLOCATED_POINTER at 8",
                        "1 ROLE_POINTER at 16",
                        "1 ROLE_OFFSET at 24",
                        "1 ROLE_SIZE at 32",
                        "1 ROLE_STRIDE at 40",
                        "2 ROLE_ALLOCATED_POINTER at 48",
                        "2 ROLE_POINTER at 56",
                        "2 ROLE_OFFSET at 64",
                        "2 ROLE_SIZE at 72",
                        "2 ROLE_STRIDE at 80");
        assertThat(kernel.getParameters(2).getWritten()).isFalse();
        assertThat(kernel.getParameters(7).getWritten()).isTrue();
    }

    @Test
    void kernel_withAnUpperBound_tellsItsLargestBlock() {
        assertThat(Kiln.CLIENT
                        .compile(ThreadIds.program())
                        .getModules(0)
                        .getKernels(0)
                        .getMaxBlockSize()
                        .getX())
                .isEqualTo(4);
    }

    @ParameterizedTest
    @MethodSource("dev.kiln.examples.Sample#all")
    void kernels_parameterSizes_areThoseOfThePtxEntry(Sample sample) {
        DeviceModule module = Kiln.CLIENT.compile(sample.program()).getModules(0);
        assertThat(module.getKernelsList()).isNotEmpty().allSatisfy(kernel -> {
            String entry = module.getPtx().substring(module.getPtx().indexOf(".entry " + kernel.getName() + "("));
            assertThat(PARAMETER
                            .matcher(entry.substring(0, entry.indexOf(')')))
                            .results()
                            .map(match -> Integer.parseInt(match.group(1)) / Byte.SIZE))
                    .containsExactlyElementsOf(kernel.getParametersList().stream()
                            .map(KernelParameter::getSizeBytes)
                            .toList());
        });
    }
}
