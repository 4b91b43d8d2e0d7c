package dev.kiln.server;

import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What keeps shared memory within its caller, its limit and its life. */
@Timeout(120)
class SharedMemoryTest {
    private static final String ANN = "a".repeat(32);
    private static final String BOB = "b".repeat(32);

    @TempDir
    Path shared;

    @AutoClose
    private TestServer server;

    @AutoClose
    private KilnClient ann;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        Path tokens = Files.writeString(directory.resolve("tokens"), "ann run " + ANN + "\nbob run " + BOB);
        server = TestServer.start(Map.of(
                "KILN_TOKENS_FILE",
                tokens.toString(),
                TestServer.SHARED_MEMORY,
                shared.toString(),
                "KILN_MAX_HOST_MEMORY",
                "64M",
                "KILN_WARM_UP",
                "false",
                "KILN_SPARES",
                "0",
                "KILN_DRAIN_TIME",
                "0"));
        ann = KilnClient.builder(server.grpcAddress()).token(ANN).build();
    }

    private List<File> files() {
        return Stream.of(shared.toFile().listFiles())
                .flatMap(each -> Stream.ofNullable(each.listFiles()))
                .flatMap(Stream::of)
                .toList();
    }

    @Test
    void memory_throughItsLife_staysTheCallersAndCountsUntilItsLastUserIsDone() throws Exception {
        try (KilnClient bob =
                        KilnClient.builder(server.grpcAddress()).token(BOB).build();
                Workspace bobs = bob.open("cpu");
                Workspace lender = ann.open("cpu");
                Workspace borrower = ann.open("cpu")) {
            DeviceBuffer buffer = lender.allocateShared(Type.i8, 40 << 20);
            String loan = buffer.lend();
            DeviceBuffer borrowed = borrower.borrow(loan);

            refused(Reason.BUFFER_NOT_FOUND, () -> bobs.borrow(loan));
            refused(Reason.BUFFER_NOT_FOUND, () -> borrower.borrow("../../tokens"));
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(
                            files().getFirst().toPath().getParent())))
                    .isEqualTo("rwx--x--x");
            buffer.close();
            refused(Reason.OUT_OF_MEMORY, () -> lender.allocateShared(Type.i8, 40 << 20), "kiln.max-host-memory");
            borrowed.close();
            lender.allocateShared(Type.i8, 40 << 20).close();
            lender.allocate(Type.i8, 1);
            assertThat(files()).isEmpty();
            assertThatThrownBy(buffer::memory).hasMessageContaining("freed");
        }
    }

    @Test
    void files_whenTheExecutorOrTheFrontIsKilled_areRemoved() throws Exception {
        ann.open("cpu").allocateShared(Type.i8, 100);
        new Children(server).awaitBusyExecutor().destroyForcibly();
        Children.await(() -> files().isEmpty());

        ann.open("cpu").allocateShared(Type.i8, 100);
        assertThat(files()).hasSize(1);
        server.process().destroyForcibly();
        Children.await(() -> files().isEmpty());
    }
}
