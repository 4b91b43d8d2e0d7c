package dev.kiln.sdk.served;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;

/** Runs other programs for the tests. */
final class Commands {
    static final String MAVEN = System.getProperty("kiln.maven");

    private Commands() {}

    /** One that knows nothing of this build, or of where Kiln's parts are. */
    static ProcessBuilder in(Path directory, String... words) {
        var command = new ProcessBuilder(words).directory(directory.toFile()).redirectErrorStream(true);
        command.environment()
                .keySet()
                .removeIf(name -> name.matches("MAVEN_(PROJECT.*|OPTS|CMD.*)|KILN_(?!LLVM_HOME).*"));
        command.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        return command;
    }

    /** Gives its output, and requires that it succeeds. */
    static String run(ProcessBuilder command) throws IOException {
        Process process = command.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
        return output;
    }
}
