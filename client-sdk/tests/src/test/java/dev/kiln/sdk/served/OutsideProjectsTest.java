package dev.kiln.sdk.served;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.CompiledProgram;
import dev.kiln.sdk.Program;
import dev.kiln.testing.SharedClient;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Users' Maven projects, outside the checkout, that have nothing of Kiln but the repository that {@code ./kiln sdk} writes. */
class OutsideProjectsTest {
    private static final String VERSION = System.getProperty("kiln.version");
    private static final Path PUBLISHED = TestServer.root().resolve("target/repository");

    @TempDir
    Path directory;

    @BeforeEach
    void requireRepository() {
        assumeTrue(Files.isDirectory(PUBLISHED), "only ./kiln test writes the repository");
    }

    @Test
    void projects_onJdk25_embedKiln() throws IOException {
        ProcessBuilder maven = maven(Path.of(System.getProperty("java.home")), "embedded,old-protobuf");
        maven.environment()
                .put("KILN_CACHE_DIRECTORY", directory.resolve("cache").toString());

        assertThat(Commands.run(maven))
                .contains("in Q6Test", "in BesideOldProtobufTest")
                .doesNotContain("Skipped: 1");
        Commands.run(Commands.in(
                directory,
                "bash",
                "-c",
                "for lock in cache/workers/*/*.lock; do [[ ! -f $lock ]] || flock $lock true; done"));
        assertThat(directory.resolve("cache/workers").toFile().listFiles())
                .singleElement()
                .satisfies(unpacked -> assertThat(unpacked.list()).anyMatch(name -> name.endsWith(".aot")));
    }

    @Test
    void projects_onJava17_callAServerBesideOtherProtobufsAndLaunchASavedFile() throws IOException {
        Optional<Path> jdk17 = jdk17();
        assumeTrue(jdk17.isPresent(), "no JDK 17 in /usr/lib/jvm or in KILN_JDK17");
        ProcessBuilder maven = maven(jdk17.orElseThrow(), "flight,old-protobuf,own-gpu");
        String gpu = SharedClient.KILN.capabilities().getDevices(0).getChip();
        Program planned =
                Program.forText(Files.readString(TestServer.root().resolve("examples/programs/planned.mlir")));
        Path saved = directory.resolve("planned.kiln");
        CompiledProgram.of(SharedClient.KILN.compile(planned, gpu.isEmpty() ? "sm_90a" : gpu))
                .write(saved);
        maven.environment()
                .putAll(Map.of("KILN_SERVER", TestServer.shared().grpcAddress(), "SAVED_FILE", saved.toString()));
        if (gpu.isEmpty()) {
            Commands.run(Commands.in(
                    directory,
                    "gcc",
                    "-shared",
                    "-fPIC",
                    "-Wl,-soname,libcuda.so.1",
                    "-o",
                    "libcuda.so.1",
                    TestServer.root()
                            .resolve("integration-tests/src/test/resources/dev/kiln/server/fake_cuda.c")
                            .toString()));
            maven.environment().putAll(Map.of("LD_LIBRARY_PATH", directory.toString(), "FAKE_CUDA_TRACE", "1"));
        }

        String output = Commands.run(maven);

        assertThat(output).contains("in BesideFlightTest", "in BesideOldProtobufTest", "in SavedFileTest");
        if (gpu.isEmpty()) {
            // Surefire keeps there what native code prints.
            assertThat(Commands.run(Commands.in(
                            directory, "bash", "-c", "cat outside/own-gpu/target/surefire-reports/*.dumpstream")))
                    .containsSubsequence(
                            "launch sum_of_squares_parallel",
                            "grid 1024,1,1",
                            "launch sum_of_squares_total",
                            "launch product_wgmma");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "kiln-sdk, dev.kiln.sdk, true",
        "kiln-sdk-shaded, dev.kiln.sdk.shaded, true",
        "kiln-sdk-arrow, dev.kiln.sdk.arrow, true",
        "kiln-sdk-cuda, dev.kiln.sdk.cuda, true",
        "kiln-sdk-dialects, dev.kiln.sdk.dialects, false",
        "kiln-proto, dev.kiln.proto, false",
        "kiln-embedded, dev.kiln.embedded, false",
        "kiln-embedded-shaded, dev.kiln.embedded.shaded, false"
    })
    void artifact_asPublished_hasItsModuleNameAndAFlatPom(String artifact, String module, boolean handWritten) {
        assertThat(ModuleFinder.of(file(artifact, ".jar")).find(module)).isPresent();
        assertThat(file(artifact, ".pom")).content().doesNotContain("<parent>", "${");
        if (handWritten) {
            assertThat(List.of(file(artifact, "-sources.jar"), file(artifact, "-javadoc.jar")))
                    .allMatch(Files::isRegularFile);
        }
    }

    @Test
    void bom_asPublished_managesOnlyKilnsArtifacts() {
        assertThat(file("kiln-bom", ".pom"))
                .content()
                .contains("kiln-embedded")
                .doesNotContain("<parent>", "grpc", "protobuf")
                .doesNotContainPattern("\\$\\{(?!project.version})");
    }

    @ParameterizedTest
    @ValueSource(strings = {"kiln-sdk-shaded", "kiln-embedded-shaded"})
    void shadedJar_always_hasOnlyKilnsPackages(String artifact) throws IOException {
        try (var jar = new JarFile(file(artifact, ".jar").toFile())) {
            assertThat(jar.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName))
                    .allMatch(name -> name.matches("dev/kiln/.*|META-INF/(services/dev.kiln.*|maven/.*|[^/]*)"));
        }
    }

    private static Path file(String artifact, String ending) {
        return PUBLISHED.resolve("dev/kiln/" + artifact + "/" + VERSION + "/" + artifact + "-" + VERSION + ending);
    }

    /** Its local repository has no Kiln. Links share the user's other downloads. */
    private ProcessBuilder maven(Path jdk, String modules) throws IOException {
        Path local = Files.createDirectory(directory.resolve("repository"));
        try (Stream<Path> groups = Files.list(Path.of(System.getProperty("kiln.repository")))) {
            for (Path group : groups.filter(each -> !each.endsWith("dev")).toList()) {
                Files.createSymbolicLink(local.resolve(group.getFileName()), group);
            }
        }
        Commands.run(Commands.in(
                directory,
                "cp",
                "-r",
                TestServer.root()
                        .resolve("client-sdk/tests/src/test/resources/outside")
                        .toString(),
                "."));
        ProcessBuilder maven = Commands.in(
                directory.resolve("outside"),
                Commands.MAVEN,
                "--batch-mode",
                "--no-transfer-progress",
                "-Dstyle.color=never",
                "-Dmaven.repo.local=" + local,
                "-Dkiln.version=" + VERSION,
                "-Dkiln.url=" + PUBLISHED.toUri(),
                "--projects",
                modules,
                "test");
        maven.environment().put("JAVA_HOME", jdk.toString());
        return maven;
    }

    private static Optional<Path> jdk17() throws IOException {
        Optional<Path> given = Optional.ofNullable(System.getenv("KILN_JDK17")).map(Path::of);
        Path jvms = Path.of("/usr/lib/jvm");
        if (given.isPresent() || !Files.isDirectory(jvms)) {
            return given;
        }
        try (Stream<Path> homes = Files.list(jvms)) {
            return homes.filter(home -> home.toString().contains("-17-") && Files.exists(home.resolve("bin/javac")))
                    .findFirst();
        }
    }
}
