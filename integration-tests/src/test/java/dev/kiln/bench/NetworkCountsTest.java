package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.KernelProfile;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the planner makes of whole networks, at the sizes of their files and at others. */
class NetworkCountsTest {
    @AutoClose
    private static final KilnClient KILN =
            KilnClient.forAddress(TestServer.shared().grpcAddress());

    @ParameterizedTest
    @CsvSource({
        "MLP, sm_90a, '', 4, 4",
        "MLP, sm_80, 256=136, 4, 4",
        "ATTENTION, sm_90a, '', 1, 1",
        "ATTENTION, sm_80, 512=200 4=3, 1, 1",
        "TRANSFORMER, sm_90a, '', 18, 14",
        "TRANSFORMER, sm_80, 128=72 512=328, 18, 14",
        "RESIDUAL_BLOCK, sm_90a, '', 2, 2",
        "RESIDUAL_BLOCK, sm_80, 28=9 30=11 64=24, 2, 2"
    })
    void run_network_hasFewLaunchesAndKeepsItsTensorCores(
            Network network, String chip, String sizes, long launches, long onTensorCores) {
        List<KernelProfile> kernels = run(network, chip, sizes);

        assertThat(kernels.stream().mapToLong(KernelProfile::getLaunches).sum()).isEqualTo(launches);
        assertThat(kernels.stream()
                        .filter(kernel -> kernel.getTensorCoreOps() > 0)
                        .mapToLong(KernelProfile::getLaunches)
                        .sum())
                .isEqualTo(onTensorCores);
    }

    @ParameterizedTest
    @EnumSource(names = {"ATTENTION", "RESIDUAL_BLOCK"})
    void run_networkOfOneKindOfKernel_isCoalescedAndHasNoBankConflicts(Network network) {
        assertThat(run(network, "sm_90a", "")).allSatisfy(kernel -> {
            assertThat(kernel.getGlobalBytesMoved()).isLessThan(kernel.getGlobalBytesUsed() * 11 / 10);
            assertThat(kernel.getSharedConflicts()).isZero();
        });
    }

    /** The doctor's sizes would take the CPU device too long. */
    @ParameterizedTest
    @CsvSource({"TRANSFORMER, attention_wgmma_128x64", "RESIDUAL_BLOCK, staged_wgmma_128x64"})
    void compile_largeNetwork_hasItsTunedKernel(Network network, String kernel) {
        Program program = Program.forText(network.text(NetworkTable.LARGE.get(network)));

        assertThat(KILN.compile(program, "sm_90a").getModules(0).getKernelsList())
                .anyMatch(each -> each.getName().equals("main_" + kernel));
    }

    /** A layer norm also reads its gains, once for each row. */
    @ParameterizedTest
    @CsvSource({
        "SOFTMAX, '', 524288, 8",
        "SOFTMAX, 512=37 1024=777, 28749, 8",
        "SOFTMAX, 512=3 1024=16000, 48000, 8",
        "LAYER_NORM, '', 524288, 8",
        "LAYER_NORM, 512=33 1024=4096 9.765625e-04=2.44140625e-04, 135168, 8"
    })
    void run_passesOverRows_isOneLaunchThatMovesEachElementOnce(
            Network network, String sizes, long elements, long bytesEach) {
        assertThat(run(network, "sm_90a", sizes)).singleElement().satisfies(kernel -> {
            assertThat(kernel.getLaunches()).isOne();
            assertThat(kernel.getGlobalBytesUsed()).isEqualTo(elements * bytesEach);
        });
    }

    private static List<KernelProfile> run(Network network, String chip, String sizes) {
        String text = network.text(sizes);
        List<Tensor> inputs = network.inputs(text);
        RunResult result = KILN.run(Call.forProgram(Program.forText(text))
                .withDevice("cpu")
                .withOptions(CompileOptions.newBuilder().setTuneForChip(chip).build())
                .withSanitize()
                .withProfile()
                .withArguments(inputs));

        double[] expected = network.expected(inputs);
        double largest = Arrays.stream(expected).map(Math::abs).max().orElseThrow();
        double[] actual = result.result(0).toDoubleArray();
        assertThat(actual).hasSameSizeAs(expected);
        assertThat(IntStream.range(0, actual.length)
                        .mapToDouble(i -> Math.abs(actual[i] - expected[i]))
                        .max()
                        .orElseThrow())
                .isBetween(0.0, largest / 200);
        return result.profile().getKernelsList();
    }
}
