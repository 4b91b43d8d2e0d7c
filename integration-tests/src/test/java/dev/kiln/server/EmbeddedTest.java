package dev.kiln.server;

import static dev.kiln.sdk.Type.i32;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.IpcMemory;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class EmbeddedTest {
    private static final Program PROGRAM = Program.forText("""
        func.func @main(%x: memref<?xi32>, %at: index) -> i32 {
          %v = memref.load %x[%at] : memref<?xi32>
          return %v : i32
        }""");

    @TempDir
    Path directory;

    private KilnClient start(String... more) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "kiln.cache-directory",
                directory.resolve("cache").toString(),
                "kiln.crash-directory",
                directory.resolve("crashes").toString()));
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return KilnClient.embedded(settings);
    }

    private static Call read(long at) {
        return Call.forProgram(PROGRAM)
                .withDevice("cpu")
                .withArguments(Tensor.of(new int[] {4, 5}), Tensor.scalar(Type.index, at));
    }

    private static Set<ProcessHandle> workers() {
        return ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").contains("dev.kiln.worker."))
                .collect(Collectors.toSet());
    }

    @Test
    void program_thatFaults_isAnExceptionAndTheNextRuns() throws Exception {
        try (KilnClient kiln = start()) {
            refused(Reason.PROGRAM_FAILED, () -> kiln.run(read(1L << 50)));

            assertThat(kiln.run(read(1)).result(0).toLong()).isEqualTo(5);
        }
        Children.await(() -> workers().isEmpty());
    }

    @Test
    void close_withAWorkspaceOpen_letsThatFinishAndThenEndsTheWorkers() throws Exception {
        KilnClient kiln = start();
        try (Workspace workspace = kiln.open("cpu")) {
            kiln.close();

            assertThat(workspace.run(read(0)).result(0).toLong()).isEqualTo(4);
            assertThatThrownBy(kiln::capabilities).isInstanceOf(KilnException.class);
        }
        Children.await(() -> workers().isEmpty());
    }

    @Test
    void secondEngine_onTheSameDirectory_findsTheFirstsArtifact() {
        String id;
        try (KilnClient kiln = start("kiln.executors", "0")) {
            id = kiln.compile(PROGRAM).getArtifactId();
        }
        try (KilnClient kiln = start("kiln.executors", "0")) {
            assertThat(kiln.compile(PROGRAM))
                    .extracting(CompileResponse::getArtifactId, CompileResponse::getCacheHit)
                    .containsExactly(id, true);
        }
    }

    @Test
    void workspaces_oneAfterAnother_startNoProcess() throws Exception {
        Children.await(() -> workers().isEmpty());
        try (KilnClient kiln = start("kiln.spares", "1")) {
            kiln.capabilities();
            Set<ProcessHandle> warm = workers();

            for (int i = 0; i < 5; i++) {
                try (Workspace workspace = kiln.open("cpu")) {
                    assertThat(workspace.run(read(1)).result(0).toLong()).isEqualTo(5);
                }
            }

            assertThat(workers()).hasSize(4).isEqualTo(warm);
        }
    }

    @Test
    void settings_thatAreBad_areAllNamed() {
        assertThatThrownBy(() -> start(
                        "kiln.max-run-time",
                        "soon",
                        "kiln.http-port",
                        "1",
                        "kiln.shared-memory-directory",
                        directory.resolve("none").toString()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll(
                        "kiln.max-run-time must be a time",
                        "kiln.http-port is not a setting",
                        "kiln.shared-memory-directory is");
    }

    @Test
    void sharing_thatIsNotTurnedOn_isRefusedWithItsSetting() {
        try (KilnClient kiln = start();
                Workspace workspace = kiln.open("cpu")) {
            DeviceBuffer buffer = workspace.allocate(i32, 8);

            assertThat(kiln.capabilities().getSharesMemory()).isFalse();
            for (ThrowingCallable command : List.<ThrowingCallable>of(
                    buffer::lend,
                    buffer::exportIpc,
                    () -> workspace.allocateShared(i32, 1),
                    () -> workspace.borrow("x"),
                    () -> workspace.importIpc(IpcMemory.getDefaultInstance(), new byte[16], i32, 8))) {
                refused(Reason.SHARING_NOT_AVAILABLE, command, "kiln.shared-memory-directory");
            }
        }
    }
}
