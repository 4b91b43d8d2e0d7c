package dev.kiln.manual;

import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs commands as a user would, in a directory that looks like the top of a built tree. */
public final class Shell {
    /** An exit code, and standard output and standard error together. */
    public record Ended(int code, String output) {}

    private final Path directory;

    /** The launcher is the bundle's, which builds nothing: the source tree's would wait for the build that runs this test. */
    public Shell(Path directory) throws IOException {
        this.directory = directory;
        Files.copy(
                TestServer.root().resolve("scripts/bundle/kiln"),
                directory.resolve("kiln"),
                StandardCopyOption.COPY_ATTRIBUTES);
        for (String part : List.of("scripts", "server", "integration-tests", "examples", "proto")) {
            Files.createSymbolicLink(directory.resolve(part), TestServer.root().resolve(part));
        }
    }

    /** The program that the launcher found for the tests, in a variable such as KILN_PYTHON. */
    public static Path tool(String variable) {
        return Path.of(Objects.requireNonNull(System.getenv(variable), variable + " is not set; ./kiln test sets it"));
    }

    /** Stops at the first command that fails. */
    public Ended run(String script, Map<String, String> variables) throws IOException {
        String tools = """
            python3() { "$KILN_PYTHON" "$@"; }
            grpcurl() { "$KILN_GRPCURL" "$@"; }
            """;
        var command = new ProcessBuilder("bash", "-eo", "pipefail", "-c", tools + script)
                .directory(directory.toFile())
                .redirectErrorStream(true);
        command.environment().keySet().removeAll(List.of("KILN_SERVER", "KILN_TOKEN", "KILN_CA_FILE"));
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment()
                .put("KILN_CACHE_DIRECTORY", directory.resolve("cache").toString());
        command.environment().put("no_proxy", "localhost,127.0.0.1");
        command.environment().putAll(variables);
        Process bash = command.start();
        bash.getOutputStream().close();
        String output = new String(bash.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return new Ended(bash.onExit().join().exitValue(), output);
    }
}
