package dev.kiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** Runs outside programs, from the top of the tree. */
final class Commands {
    /** {@code output} has both streams. */
    record Result(int status, String output) {}

    private Commands() {}

    /** A tool that the launcher finds or installs. Skips the test if it could not. */
    static String tool(String variable) {
        String path = System.getenv(variable);
        assumeTrue(path != null, variable + " is not set, so the launcher could neither find nor install that tool");
        return path;
    }

    /** A word may also be a list of words. */
    static ProcessBuilder command(Object... words) {
        List<String> line = Stream.of(words)
                .flatMap(word -> word instanceof List<?> list ? list.stream() : Stream.of(word))
                .map(String::valueOf)
                .toList();
        ProcessBuilder command =
                new ProcessBuilder(line).directory(TestServer.root().toFile()).redirectErrorStream(true);
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return command;
    }

    static Result attempt(Object... words) {
        try {
            Process process = command(words).start();
            process.getOutputStream().close();
            String output = process.inputReader().readAllAsString();
            return new Result(process.onExit().join().exitValue(), output);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The output of a command that must succeed. */
    static String run(Object... words) {
        Result result = attempt(words);
        assertThat(result.status())
                .as("%s: %s", List.of(words), result.output())
                .isZero();
        return result.output();
    }
}
