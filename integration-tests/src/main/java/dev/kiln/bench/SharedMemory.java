package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Data that a client on the server's machine gives a workspace, beside a copy within the client; and what a workspace costs to open. */
final class SharedMemory {
    private static final int ROUNDS = 9;
    private static final int WORKSPACES = 100;

    private SharedMemory() {}

    static void report(int mebibytes) throws Exception {
        try (TestServer server = TestServer.start(Map.of(TestServer.SHARED_MEMORY, TestServer.NEW_DIRECTORY));
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            Duration before = processorTime(server);
            for (int i = 0; i < WORKSPACES; i++) {
                kiln.open("cpu").close();
            }
            System.out.printf(
                    "%nThe server's processor time for each of its first %d workspaces: %.1f ms%n",
                    WORKSPACES, processorTime(server).minus(before).toNanos() / 1e6 / WORKSPACES);
            try (Workspace workspace = kiln.open("")) {
                transfer(workspace, mebibytes << 20);
            } catch (KilnException e) {
                assertThat(e.reason()).as(e.toString()).isEqualTo("OUT_OF_MEMORY");
                System.out.println("Shared memory: skipped, since " + e.getMessage());
            }
        }
    }

    private static Duration processorTime(TestServer server) {
        return Stream.concat(Stream.of(server.process()), server.process().children())
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .reduce(Duration.ZERO, Duration::plus);
    }

    private static void transfer(Workspace workspace, int bytes) throws Exception {
        DeviceBuffer shared = workspace.allocateShared(Type.i8, bytes);
        DeviceBuffer kept = workspace.allocate(Type.i8, bytes);
        ByteBuffer mapped = shared.memory();
        var memcpy = new Samples();
        var write = new Samples();
        var copy = new Samples();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment data = arena.allocate(bytes);
            MemorySegment peer = arena.allocate(bytes);
            var random = new SplittableRandom(1);
            for (int round = 0; round < ROUNDS; round++) {
                int at = random.nextInt(bytes);
                byte mark = (byte) (round + 1);
                data.fill(mark);
                memcpy.add(
                        () -> peer.copyFrom(data),
                        copied -> assertThat(copied.get(ValueLayout.JAVA_BYTE, at))
                                .isEqualTo(mark));
                write.add(
                        () -> MemorySegment.ofBuffer(mapped).copyFrom(data),
                        _ -> assertThat(shared.slice(at).download().toLong()).isEqualTo(mark));
                copy.add(
                        () -> {
                            kept.copyFrom(shared);
                            return kept;
                        },
                        _ -> assertThat(kept.slice(at).download().toLong()).isEqualTo(mark));
            }
        }
        System.out.printf(
                "%d MiB into a workspace on %s, through shared memory%n",
                bytes >> 20, workspace.device().getName());
        System.out.printf("  %-44s %9.0f MB/s%n", "memcpy within the client", bytes / memcpy.median() / 1e6);
        System.out.printf(
                "  %-44s %9.0f MB/s%n", "Into a shared buffer, which runs can use", bytes / write.median() / 1e6);
        System.out.printf("  %-44s %9.0f MB/s%n", "From there to a buffer on the device", bytes / copy.median() / 1e6);
        Targets.atLeast("The first, over memcpy's rate", memcpy.median() / write.median(), 0.5);
        Targets.atLeast("Both, one after the other", memcpy.median() / (write.median() + copy.median()), 0.5);
    }
}
