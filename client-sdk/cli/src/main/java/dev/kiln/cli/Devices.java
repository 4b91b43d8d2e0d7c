package dev.kiln.cli;

import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

@Command(name = "devices", description = "List the server's devices, the default first.")
final class Devices extends ClientCommand {
    private static final double GIBIBYTE = 1 << 30;

    @Override
    void execute() throws IOException {
        GetCapabilitiesResponse capabilities = server.client().capabilities();
        if (json) {
            print(capabilities);
            return;
        }
        List<List<String>> rows = new ArrayList<>(List.of(List.of("DEVICE", "CHIP", "MEMORY", "MODEL")));
        capabilities
                .getDevicesList()
                .forEach(device -> rows.add(List.of(
                        device.getName(),
                        device.getChip().isEmpty() ? "-" : device.getChip(),
                        String.format(Locale.ROOT, "%.1f GiB", device.getMemoryBytes() / GIBIBYTE),
                        device.getDescription())));
        Table.print("", rows);
        capabilities
                .getGpuProblemsList()
                .forEach(problem -> System.out.printf("%nA GPU cannot be used: %s.%n", problem));
        System.out.printf(
                "%nKiln %s, with MLIR %s, compiles for %s.%n",
                capabilities.getVersion(),
                capabilities.getMlirVersion(),
                String.join(" ", capabilities.getChipsList()));
    }
}
