package dev.kiln.bench;

import dev.kiln.sdk.KilnClient;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;

/**
 * {@code kiln bench}: starts a server and prints every figure, or those of the parts that {@code KILN_BENCH} names. A wrong
 * result fails it; a missed target does not.
 */
final class Bench {
    private static final int UPLOAD_MIB = 1024;
    private static final int LAUNCHES = 50_000;

    private interface Part {
        void report() throws Exception;
    }

    private Bench() {}

    static void main() throws Exception {
        try (Connected server = Connected.start(Map.of());
                KilnClient client = KilnClient.forAddress(server.server().grpcAddress())) {
            GetCapabilitiesResponse capabilities = client.capabilities();
            System.out.printf(
                    "Kiln %s, MLIR %s, %d cores%n",
                    capabilities.getVersion(),
                    capabilities.getMlirVersion(),
                    Runtime.getRuntime().availableProcessors());
            SequencedMap<String, Part> parts = parts(server, client, capabilities.getDevices(0));
            String wanted = System.getenv().getOrDefault("KILN_BENCH", String.join(",", parts.keySet()));
            List<String> names = List.of(wanted.split(",", -1));
            if (!parts.keySet().containsAll(names)) {
                throw new IllegalArgumentException(
                        "KILN_BENCH is '" + wanted + "', but the parts are " + parts.keySet());
            }
            for (String name : names) {
                Objects.requireNonNull(parts.get(name)).report();
            }
        }
    }

    private static SequencedMap<String, Part> parts(Connected server, KilnClient client, Device device) {
        ProcessHandle front = server.server().process();
        var latency = new CompileLatency(server.kiln());
        var parts = new LinkedHashMap<String, Part>();
        parts.put("small", latency::small);
        parts.put("waits", () -> WaitTable.report(server.kiln()));
        parts.put("varied", latency::varied);
        parts.put("matrices", latency::matrices);
        parts.put("cached", new CachedCompiles(server)::report);
        parts.put("first", CompileLatency::firstAfterReady);
        parts.put("throughput", Throughput::report);
        parts.put("memory", ServerMemory::report);
        parts.put("sizing", Sizing::report);
        parts.put("cpu", new CpuDeviceSpeed(client)::report);
        parts.put("watched", () -> WatchedRuns.report(client));
        parts.put("upload", () -> new Upload(client, front, UPLOAD_MIB).report(device.getName()));
        parts.put("shared", () -> SharedMemory.report(UPLOAD_MIB));
        parts.put("starts", () -> Starts.report(server.server()));
        parts.put("launches", () -> new Launches(client, LAUNCHES).report(device));
        parts.put("size", () -> {
            // Its figure is a peak of memory, which the other parts would have raised.
            try (Connected own = Connected.start(Map.of())) {
                new ProgramSize(own.kiln(), own.server().process()).report();
            }
        });
        parts.put("queries", () -> System.out.println("\nQueries: only a clone measures these, before all else"));
        parts.put("gpu", () -> GpuTable.report(client));
        parts.put("networks", () -> NetworkTable.report(client));
        return parts;
    }
}
