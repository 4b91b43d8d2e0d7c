package dev.kiln.doctor;

import static dev.kiln.testing.SharedClient.KILN;

import dev.kiln.examples.Sample;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** The doctor's first checks: the driver, each device's memory, and the five core ops. */
final class NodeChecks {
    /** More than the ring of pinned memory holds, and no whole number of its slots. */
    private static final int WORDS = 5_000_003;

    private NodeChecks() {}

    static Check driver(GetCapabilitiesResponse node, String device) {
        return Check.of("Node", "driver", "-", () -> {
            if (!device.equals("cpu") && node.getGpuProblemsCount() > 0) {
                throw new AssertionError(String.join(". Also, ", node.getGpuProblemsList()));
            }
            return String.join(
                    "; ",
                    node.getCudaVersion().isEmpty() ? "no NVIDIA driver" : "CUDA " + node.getCudaVersion(),
                    node.getHasPtxas() ? "ptxas" : "no ptxas",
                    node.getConfined()
                            ? "confined"
                            : "not confined: " + String.join("; ", node.getConfinementGapsList()));
        });
    }

    static Check memory(Device device) {
        return Check.of("Node", "device", device.getName(), () -> {
            long[] words = new SplittableRandom(1).longs(WORDS).toArray();
            try (Workspace workspace = KILN.open(device.getName())) {
                DeviceBuffer buffer = workspace.upload(Tensor.of(words));
                int wrong = Arrays.mismatch(buffer.download().toLongArray(), words);
                if (wrong >= 0) {
                    throw new AssertionError("word " + wrong + " of an upload came back changed");
                }
            }
            String chip = device.getChip().isEmpty()
                    ? "in the shapes of " + SuiteSettings.CPU_SHAPES
                    : device.getChip() + ", " + device.getMultiprocessors() + " multiprocessors";
            return String.format(
                    Locale.ROOT,
                    "%s, %s, %.1f GiB",
                    device.getDescription(),
                    chip,
                    device.getMemoryBytes() / (double) (1 << 30));
        });
    }

    static List<Check> coreOps(Device device) {
        return Sample.all().stream()
                .map(sample -> Check.of("Core", sample.ops(), device.getName(), () -> run(sample, device.getName())))
                .toList();
    }

    private static String run(Sample sample, String device) {
        RunResult run = KILN.run(Call.forProgram(sample.program())
                .withDevice(device)
                .withOptions(SuiteSettings.inGpuShapes(device))
                .withArguments(sample.arguments()));
        double error = sample.error(run);
        if (!(error <= sample.tolerance())) {
            throw new AssertionError("a wrong result: " + sample.name() + " differs from Java's by " + error);
        }
        return String.format(Locale.ROOT, "largest error %.1e", error);
    }
}
