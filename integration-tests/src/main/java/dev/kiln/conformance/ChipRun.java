package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Device;
import dev.kiln.v1.KernelProfile;
import java.util.List;
import java.util.function.ToLongFunction;

/** Runs programs with one chip's kernels, under the sanitizer where there is one, and keeps the last one's profile. */
final class ChipRun implements Runner {
    private final Device device;
    private final CompileOptions options;
    private Program program = Program.forText("");
    private List<KernelProfile> kernels = List.of();

    ChipRun(Device device, String chip) {
        this(device, CompileOptions.newBuilder().setTuneForChip(chip).build());
    }

    /** Skips a GPU that lacks the chip's instructions. */
    ChipRun(Device device, CompileOptions options) {
        OnEachDevice.requireKernelsOf(options.getTuneForChip(), device);
        this.device = device;
        this.options = options;
    }

    @Override
    public RunResult run(Program given, Tensor... arguments) {
        Call call = Call.forProgram(given)
                .withOptions(options)
                .withDevice(device.getName())
                .withProfile()
                .withArguments(arguments);
        RunResult result = Kiln.CLIENT.run(hasCounts() ? call.withSanitize() : call);
        program = given;
        kernels = result.profile().getKernelsList();
        return result;
    }

    /** Whether the profile has more than launches and times. */
    boolean hasCounts() {
        return device.getChip().isEmpty();
    }

    List<KernelProfile> kernels() {
        return kernels;
    }

    List<String> names() {
        return kernels.stream().map(KernelProfile::getName).toList();
    }

    long total(ToLongFunction<KernelProfile> count) {
        return kernels.stream().mapToLong(count).sum();
    }

    /** Requires that these kernels ran, with no bank conflict, and that ptxas finds no fault with any of the program's. */
    void assertTuned(String... names) {
        assertThat(names()).containsExactly(names);
        assertThat(total(KernelProfile::getSharedConflicts))
                .as("bank conflicts")
                .isZero();
        if (Tools.PTXAS.isPresent()) {
            String chip = options.getTuneForChip();
            Kiln.CLIENT
                    .compile(program, chip, options)
                    .getModulesList()
                    .forEach(module -> Tools.assertFast(module.getPtx(), chip));
        }
    }

    /** Requires of the CPU device's counts that tensor cores do the work. */
    void assertOnTensorCores() {
        long onTensorCores = total(KernelProfile::getTensorCoreOps);
        if (hasCounts()) {
            assertThat(onTensorCores).isPositive().isGreaterThan(9 * total(KernelProfile::getScalarOps));
        }
    }

    /** And that it moves at most a tenth more than it uses. */
    void assertCoalesced() {
        assertThat(total(KernelProfile::getGlobalBytesMoved))
                .as("bytes moved")
                .isLessThanOrEqualTo(total(KernelProfile::getGlobalBytesUsed) * 11 / 10);
    }
}
