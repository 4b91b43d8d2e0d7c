package dev.kiln.sdk.served;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user's Maven project, outside the checkout, that depends on kiln-sdk alone. */
class OutsideProjectTest {
    private static final String VERSION = System.getProperty("kiln.version");

    /** All that the project may see of Kiln: each artifact, and its module's directory. */
    private static final Map<String, String> INSTALLED = Map.of(
            "kiln-parent",
            ".",
            "kiln-proto-parent",
            "proto",
            "kiln-proto",
            "proto/api",
            "kiln-sdk-parent",
            "client-sdk",
            "kiln-sdk",
            "client-sdk/sdk");

    @TempDir
    Path directory;

    @Test
    void project_onJava17_compilesAndRunsAKernel() throws IOException {
        Optional<Path> jdk17 = jdk17();
        assumeTrue(jdk17.isPresent(), "no JDK 17 in /usr/lib/jvm or in KILN_JDK17");
        Path sources = TestServer.root().resolve("client-sdk/tests/src/test/resources/outside");
        Path project = directory.resolve("project");
        for (String file : List.of("pom.xml", "src/main/java/Main.java")) {
            copy(sources.resolve(file), project.resolve(file));
        }
        ProcessBuilder maven = new ProcessBuilder(
                        System.getProperty("kiln.maven"),
                        "--batch-mode",
                        "--quiet",
                        "-Dmaven.repo.local=" + repository(),
                        "-Dkiln.version=" + VERSION,
                        "org.apache.maven.plugins:maven-compiler-plugin:3.14.1:compile",
                        "org.codehaus.mojo:exec-maven-plugin:3.5.1:exec",
                        "-Dexec.executable=" + jdk17.orElseThrow().resolve("bin/java"),
                        "-Dexec.args=-classpath %classpath Main "
                                + TestServer.shared().grpcAddress())
                .directory(project.toFile())
                .redirectErrorStream(true);
        maven.environment().keySet().removeIf(name -> name.startsWith("MAVEN_PROJECT") || name.equals("MAVEN_OPTS"));
        maven.environment().put("JAVA_HOME", jdk17.orElseThrow().toString());

        Process process = maven.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);

        assertThat(process.onExit().join().exitValue()).as(output).isZero();
        assertThat(output).contains(".entry squares", "Java 17: [0, 1, 4, 9]");
    }

    /** A local repository with the SDK as `mvn install` lays it out. Links share the user's other downloads. */
    private Path repository() throws IOException {
        Path repository = Files.createDirectory(directory.resolve("repository"));
        try (Stream<Path> groups = Files.list(Path.of(System.getProperty("kiln.repository")))) {
            for (Path group : groups.filter(each -> !each.endsWith("dev")).toList()) {
                Files.createSymbolicLink(repository.resolve(group.getFileName()), group);
            }
        }
        for (Map.Entry<String, String> artifact : INSTALLED.entrySet()) {
            Path module = TestServer.root().resolve(artifact.getValue());
            Path installed = repository.resolve("dev/kiln/" + artifact.getKey() + "/" + VERSION);
            String file = artifact.getKey() + "-" + VERSION;
            copy(module.resolve("pom.xml"), installed.resolve(file + ".pom"));
            if (!file.contains("parent")) {
                copy(module.resolve("target/" + file + ".jar"), installed.resolve(file + ".jar"));
            }
        }
        return repository;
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

    private static void copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.getParent());
        Files.copy(from, to);
    }
}
