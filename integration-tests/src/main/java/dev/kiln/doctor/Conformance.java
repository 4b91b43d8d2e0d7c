package dev.kiln.doctor;

import dev.kiln.testing.FromPlans;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "kiln conformance",
        description =
                "Runs the conformance suite on the CPU device and the first GPU, with no limit on its time unless given"
                        + " one. With no GPU it skips those tests, but a GPU that cannot be used fails it.")
final class Conformance extends Examination {
    @Option(
            names = "--from-plans",
            description =
                    "Take each run's values from its launch plan alone, where it has one, as a client with no server would.")
    boolean fromPlans;

    static void main(String[] words) {
        new Conformance().execute(words);
    }

    @Override
    boolean needsGpu() {
        return false;
    }

    @Override
    double defaultMinutes() {
        return Double.POSITIVE_INFINITY;
    }

    @Override
    List<Check> checks(GetCapabilitiesResponse node, List<Device> devices, Optional<MatrixCheck> matrix) {
        if (!device.isEmpty()) {
            SuiteSettings.set(List.of(device), true);
        }
        List<Check> checks = new ArrayList<>(List.of(NodeChecks.driver(node, device)));
        matrix.ifPresent(given -> checks.addAll(given.on(devices.getFirst().getName())));
        checks.addAll(new Suite().checks());
        if (fromPlans) {
            SuiteSettings.takeValuesFromPlans();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println(FromPlans.tally())));
        }
        return checks;
    }
}
