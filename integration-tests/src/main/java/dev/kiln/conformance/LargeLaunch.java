package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Chips;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Device;
import dev.kiln.v1.KernelProfile;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** Runs a program that must launch certain kernels, the first with a block for each multiprocessor or more. */
final class LargeLaunch implements Runner {
    final Random random = new Random(2024);

    /** The device's own, or for the CPU device those that it plans for. */
    final int multiprocessors;

    private final Device device;
    private final String chip;
    private final List<String> kernels;
    private List<KernelProfile> launched = List.of();

    /** {@code chip} is the one whose kernels to generate; "" for a GPU's own. */
    LargeLaunch(Device device, String chip, List<String> kernels) {
        boolean cpu = device.getChip().isEmpty();
        this.device = device;
        this.chip = cpu && chip.isEmpty() ? SuiteSettings.CPU_SHAPES : chip;
        this.kernels = kernels;
        if (!chip.isEmpty()) {
            OnEachDevice.requireKernelsOf(chip, device);
        }
        multiprocessors = cpu ? Chips.require(this.chip).usualMultiprocessors() : device.getMultiprocessors();
    }

    @Override
    public RunResult run(Program program, Tensor... arguments) {
        Call call = Call.forProgram(program)
                .withOptions(CompileOptions.newBuilder().setTuneForChip(chip).build())
                .withDevice(device.getName())
                .withProfile()
                .withArguments(arguments);
        RunResult result = Kiln.CLIENT.run(device.getChip().isEmpty() ? call.withSanitize() : call);
        launched = result.profile().getKernelsList();
        assertThat(launched.stream().map(KernelProfile::getName))
                .as("the kernels that ran")
                .isEqualTo(kernels);
        assertThat(launched.getFirst().getBlocks()).as("its blocks").isGreaterThanOrEqualTo(multiprocessors);
        return result;
    }

    String describe() {
        return launched.stream()
                .map(kernel ->
                        "%s<<<%d, %d>>>".formatted(kernel.getName(), kernel.getBlocks(), kernel.getThreadsPerBlock()))
                .collect(Collectors.joining(", "));
    }
}
