package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The servers keep next to nothing in memory, so every hit is the disk's. */
@Timeout(300)
class DiskCacheTest {
    @TempDir
    Path directory;

    private final Map<String, String> settings = new HashMap<>(
            Map.of("KILN_EXECUTORS", "1", "KILN_SPARES", "0", "KILN_WARM_UP", "false", "KILN_CACHE_SIZE", "1"));

    @BeforeEach
    void chooseDirectory() {
        settings.put("KILN_CACHE_DIRECTORY", directory.resolve("cache").toString());
    }

    @Test
    void restart_afterAKill_servesWhatWasCompiledUnlessTheBuildHasChanged() throws Exception {
        Numbered program = Numbered.next();
        CompileResponse first;
        try (TestServer server = TestServer.start(settings);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            first = program.compile(kiln);
            program.runById(first.getArtifactId(), kiln::run);
            await(() -> entriesOf(program).size() == 2);
            assertThat(first.getCacheHit()).isFalse();
            server.process().destroyForcibly();
        }

        try (TestServer server = TestServer.start(settings);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            program.runById(first.getArtifactId(), kiln::run);
            assertThat(program.compile(kiln))
                    .isEqualTo(first.toBuilder().setCacheHit(true).build());
            assertDamagedEntriesAreCompiledAgain(kiln, program);
            assertGoneIdIsSentAgainByItsClientAlone(server, kiln);
            program.compile(kiln);
            await(() -> entriesOf(program).size() == 2);
        }

        // LLVM ignores what follows a module's bitcode.
        Path libdevice = Files.copy(Path.of(System.getenv("KILN_LIBDEVICE")), directory.resolve("libdevice.bc"));
        Files.write(libdevice, new byte[4], StandardOpenOption.APPEND);
        settings.put("KILN_LIBDEVICE", libdevice.toString());
        try (TestServer server = TestServer.start(settings);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            program.runById(first.getArtifactId(), kiln::run);
            assertThat(program.compile(kiln).getCacheHit()).isFalse();
        }
    }

    private void assertDamagedEntriesAreCompiledAgain(KilnClient kiln, Numbered program) throws Exception {
        for (Path entry : entries()) {
            byte[] bytes = Files.readAllBytes(entry);
            bytes[bytes.length / 2] ^= 1;
            Files.write(entry, bytes);
        }

        CompileResponse again = program.compile(kiln);

        assertThat(again.getCacheHit()).isFalse();
        program.runById(again.getArtifactId(), kiln::run);
        await(() -> program.compile(kiln).getCacheHit());
    }

    private void assertGoneIdIsSentAgainByItsClientAlone(TestServer server, KilnClient kiln) throws Exception {
        Numbered program = Numbered.next();
        String id = program.compile(kiln).getArtifactId();
        await(() -> entriesOf(program).size() == 2);
        for (Path entry : entries()) {
            Files.delete(entry);
        }

        try (KilnClient stranger = KilnClient.forAddress(server.grpcAddress())) {
            refused(Reason.ARTIFACT_NOT_FOUND, () -> program.runById(id, stranger::run), id);
        }
        program.runById(id, kiln::run);
        try (Workspace workspace = kiln.open("cpu")) {
            program.runById(id, workspace::run);
            program.runById(id, workspace::run);
        }
    }

    private String badDisk() throws Exception {
        Path library = directory.resolve("bad_disk.so");
        FakeDriver.compile("bad_disk.c", library);
        return library.toString();
    }

    @Test
    void restart_afterAKillInTheMiddleOfAWrite_keepsTheOtherEntriesAndCompilesThatOneAgain() throws Exception {
        Numbered whole = Numbered.next();
        Numbered torn = Numbered.next();
        Map<String, String> stuck = new HashMap<>(settings);
        // Only its PTX has the number before a semicolon.
        stuck.putAll(Map.of("LD_PRELOAD", badDisk(), "STUCK_AT", " " + torn.number() + ";"));
        try (TestServer server = TestServer.start(stuck);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            whole.compile(kiln);
            await(() -> entriesOf(whole).size() == 2);
            torn.compile(kiln);
            await(() -> files().stream()
                    .anyMatch(file ->
                            file.toString().endsWith(".partial") && text(file).contains(".version")));
            server.process().destroyForcibly();
        }

        try (TestServer server = TestServer.start(settings);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            assertThat(whole.compile(kiln).getCacheHit()).isTrue();
            assertThat(torn.compile(kiln).getCacheHit()).isFalse();
            await(() -> torn.compile(kiln).getCacheHit());
            assertThat(server.log()).doesNotContain("damaged");
        }
    }

    @Test
    void compile_diskIsFull_goesOnAndWritesAgainOnceThereIsRoom() throws Exception {
        Path full = Files.createFile(directory.resolve("full"));
        settings.putAll(Map.of("LD_PRELOAD", badDisk(), "FULL_WHILE", full.toString(), "KILN_DISK_CACHE_SIZE", "128K"));
        try (TestServer server = TestServer.start(settings);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            Numbered program = Numbered.next();
            program.runById(program.compile(kiln).getArtifactId(), kiln::run);
            assertThat(server.log()).contains("The disk cache cannot be written");
            assertThat(entries()).isEmpty();
            await(() -> files().isEmpty());

            Files.delete(full);

            await(() -> program.compile(kiln).getCacheHit());
            for (int i = 0; i < 40; i++) {
                Numbered.next().compile(kiln);
            }
            await(() -> entriesOf(program).isEmpty());
            assertThat(files().stream()
                            .mapToLong(file -> file.toFile().length())
                            .sum())
                    .isBetween(1L, 128L << 10);
        }
    }

    @Test
    void serve_badCacheSettings_stopsAndNamesEach() throws IOException {
        Path file = Files.writeString(directory.resolve("file"), "short");
        try (ServerSocket own = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            settings.putAll(Map.of(
                    "KILN_CACHE_DIRECTORY", file.toString(),
                    "KILN_SHARED_CACHE_URL", "redis://:hunter2@127.0.0.1:" + own.getLocalPort(),
                    "KILN_SHARED_CACHE_KEY_FILE", file.toString(),
                    "KILN_SHARED_CACHE_PASSWORD_FILE",
                            directory.resolve("missing").toString()));

            assertThatThrownBy(() -> TestServer.start(settings))
                    .hasMessageContainingAll(
                            "kiln.cache-directory is '" + file,
                            "kiln.shared-cache-url must be",
                            "kiln.shared-cache-key-file with at least 32",
                            "kiln.shared-cache-password-file is")
                    .hasMessageNotContaining("hunter2");
        }
    }

    /** Its source and its PTX, which hold its number as text. */
    private List<Path> entriesOf(Numbered program) throws IOException {
        return entries().stream()
                .filter(entry -> text(entry).contains(" " + program.number()))
                .toList();
    }

    private static String text(Path entry) {
        try {
            return Files.readString(entry, StandardCharsets.ISO_8859_1);
        } catch (IOException evicted) {
            return "";
        }
    }

    private List<Path> entries() throws IOException {
        return files().stream()
                .filter(file -> !file.toString().endsWith(".partial"))
                .toList();
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve("cache/artifacts"))) {
            return files.toList();
        }
    }
}
