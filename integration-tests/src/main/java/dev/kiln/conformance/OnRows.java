package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.KernelProfile;
import dev.kiln.v1.Profile;
import java.util.List;

/** For the kiln dialect, whose kernels have one form for GPUs and another for the CPU device. */
abstract class OnRows extends OnEachDevice {
    /** A run in a GPU's shapes, which the CPU device sanitizes, and there one in its own. */
    final List<RunResult> runBoth(Program program, Argument... arguments) {
        RunResult first = run(program, arguments);
        assertThat(first.diagnostics()).noneMatch(each -> each.getSeverity() == Diagnostic.Severity.SEVERITY_WARNING);
        return device.equals("cpu") ? List.of(first, runUntuned(program, arguments)) : List.of(first);
    }

    /** The bytes that all kernels of a run read or write, each time that they do. It skips a GPU, which does not count. */
    final long bytesUsed(Profile profile) {
        assumeTrue(device.equals("cpu"), "only the CPU device counts bytes");
        return profile.getKernelsList().stream()
                .mapToLong(KernelProfile::getGlobalBytesUsed)
                .sum();
    }
}
