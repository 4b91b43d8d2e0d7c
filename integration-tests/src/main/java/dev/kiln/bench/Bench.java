package dev.kiln.bench;

import dev.kiln.sdk.KilnClient;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.util.List;
import java.util.Map;

/** {@code kiln bench}: starts a server and prints every figure. A wrong result fails it; a missed target does not. */
final class Bench {
    private static final long FLOATS = 1L << 26;
    private static final int UPLOAD_MIB = 1024;
    private static final int LAUNCHES = 50_000;
    private static final int EXTRA_TURNS = 1000;

    private Bench() {}

    static void main() throws Exception {
        try (TestServer server = TestServer.start(Map.of())) {
            ManagedChannel channel = Grpc.newChannelBuilder(server.grpcAddress(), InsecureChannelCredentials.create())
                    .directExecutor()
                    .build();
            try {
                run(KilnServiceGrpc.newBlockingStub(channel), server.process());
                workspaces(server);
            } finally {
                channel.shutdownNow();
            }
        }
    }

    private static void workspaces(TestServer server) throws Exception {
        try (KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            Device device = kiln.capabilities().getDevices(0);
            new Upload(kiln, server.process(), UPLOAD_MIB).report(device.getName());
            new Launches(kiln, LAUNCHES).report(device);
        }
    }

    private static void run(KilnServiceGrpc.KilnServiceBlockingStub kiln, ProcessHandle front) throws Exception {
        GetCapabilitiesResponse server = kiln.getCapabilities(GetCapabilitiesRequest.getDefaultInstance());
        System.out.printf(
                "Kiln %s, MLIR %s, %d cores%n%n",
                server.getVersion(),
                server.getMlirVersion(),
                Runtime.getRuntime().availableProcessors());
        new CompileLatency(kiln).report();
        new ProgramSize(kiln, front).report();

        List<Device> gpus = server.getDevicesList().stream()
                .filter(device -> !device.getChip().isEmpty())
                .toList();
        if (gpus.isEmpty()) {
            System.out.println("\nBandwidth: skipped, since the server has no GPU");
            return;
        }
        Device gpu = gpus.getFirst();
        System.out.printf("%nBandwidth over 2^26 floats on %s (%s)%n", gpu.getName(), gpu.getDescription());
        Bandwidth.Rates rates = new Bandwidth(kiln, gpu.getName(), FLOATS).measure(EXTRA_TURNS);
        double share = rates.elementwise() / rates.copy();
        System.out.printf("  %-34s %9.1f GB/s%n", "Elementwise affine.parallel", rates.elementwise() / 1e9);
        System.out.printf("  %-34s %9.1f GB/s%n", "Device-to-device copy", rates.copy() / 1e9);
        System.out.printf(
                "  Kiln has %.1f%% of the copy's rate; the target of 95%% is %s%n",
                100 * share, share >= 0.95 ? "met" : "MISSED");
    }
}
