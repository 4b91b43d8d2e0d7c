package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * The ways in which an assembly can end, with a ptxas that never ends for sm_90, and otherwise copies its input.
 * Except for sm_80, it first writes its chip and its process id.
 */
@Timeout(120)
class PtxasTest {
    private static final CompileOptions CUBIN =
            CompileOptions.newBuilder().setCubin(true).build();

    @AutoClose
    private static TestServer server;

    @AutoClose
    private static KilnClient kiln;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        Path ptxas = Files.writeString(directory.resolve("ptxas"), """
                #!/bin/sh
                while [ "$2" = --gpu-name=sm_90 ]; do :; done
                { [ "$2" = --gpu-name=sm_80 ] || echo "$2 $$"; /bin/cat; } <"$4" >"${3#*=}"
                """);
        Files.setPosixFilePermissions(ptxas, PosixFilePermissions.fromString("rwx------"));
        server = TestServer.start(Map.of(
                "KILN_PTXAS",
                ptxas.toString(),
                "KILN_COMPILERS",
                "2",
                "KILN_EXECUTORS",
                "0",
                "KILN_SPARES",
                "0",
                "KILN_MAX_COMPILE_TIME",
                "6s"));
        kiln = KilnClient.forAddress(server.grpcAddress());
    }

    private static void assertAssembles() {
        CompileResponse response = kiln.compile(Numbered.next().program(), "sm_80", CUBIN);

        assertThat(response.getModules(0).getCubin())
                .isEqualTo(response.getModules(0).getPtxBytes());
    }

    private static List<ProcessHandle> endless() {
        return running("sm_90");
    }

    private static List<ProcessHandle> running(String chip) {
        return server.process()
                .descendants()
                .filter(process -> Children.read(process, "cmdline").contains("--gpu-name=" + chip))
                .toList();
    }

    private static CompletableFuture<CompileResponse> startEndless() throws Exception {
        int before = endless().size();
        CompletableFuture<CompileResponse> call =
                kiln.async().compile(Numbered.next().program(), "sm_90", CUBIN);
        await(() -> endless().size() > before);
        return call;
    }

    @Test
    void compile_afterAnother_usesThePtxasThatWasWaitingUnlessItsChipDiffers() throws Exception {
        assertAssembles();
        assertThat(cubin("sm_75")).startsWith("--gpu-name=sm_75 ").contains(".target sm_75");
        await(() -> !running("sm_75").isEmpty());
        List<String> waiting = running("sm_75").stream()
                .map(process -> "--gpu-name=sm_75 " + process.pid())
                .toList();

        assertThat(cubin("sm_75").lines().findFirst().orElseThrow()).isIn(waiting);
    }

    private static String cubin(String chip) {
        return kiln.compile(Numbered.next().program(), chip, CUBIN)
                .getModules(0)
                .getCubin()
                .toStringUtf8();
    }

    @Test
    void compile_oneAfterAnother_sharesAShellAndNoBytes() {
        Program longer =
                Program.forText("gpu.module @m { gpu.func @" + "long".repeat(5000) + "() kernel { gpu.return } }");
        assertThat(kiln.compile(longer, "sm_80", CUBIN).getModules(0).getCubin().size())
                .isGreaterThan(20_000);
        List<ProcessHandle> before = server.process().children().toList();

        assertAssembles();

        assertThat(server.process().children()).containsExactlyInAnyOrderElementsOf(before);
    }

    @Test
    void compile_ptxasNeverEnds_isStoppedAtTheLimit() throws Exception {
        CompletableFuture<CompileResponse> call = startEndless();
        ProcessHandle ptxas = endless().getFirst();

        refused(Reason.TIME_LIMIT_EXCEEDED, call::join, "ptxas", "kiln.max-compile-time");

        await(() -> Children.read(ptxas, "cmdline").isEmpty());
        assertAssembles();
    }

    /** The earlier call would meet the time limit first. */
    @Test
    void compile_isCancelled_endsItsOwnPtxas() throws Exception {

        CompletableFuture<CompileResponse> earlier = startEndless();
        List<ProcessHandle> others = endless();

        startEndless().cancel(false);

        await(() -> endless().size() < 2);
        assertThat(endless()).isEqualTo(others);
        earlier.cancel(false);
        await(() -> endless().isEmpty());
        assertAssembles();
    }

    @Test
    void compile_itsShellIsKilled_saysSoAndTheNextWorks() throws Exception {
        CompletableFuture<CompileResponse> call = startEndless();
        ProcessHandle ptxas = endless().getFirst();

        ptxas.parent().orElseThrow().destroyForcibly();
        ptxas.destroyForcibly();

        refused(Reason.WORKER_DIED, call::join, "ptxas");
        assertAssembles();
    }
}
