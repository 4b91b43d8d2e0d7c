package dev.kiln.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SdkPageTest {
    @Test
    void snippets_runInOrder_printWhatTheirCommentsSay(@TempDir Path directory) throws IOException {
        String page = Files.readString(TestServer.root().resolve("docs/sdk.md"));
        List<String> snippets = groups("(?s)```java\\R(.*?)```", page);
        String statements = String.join("", snippets.subList(1, snippets.size()))
                .replace("localhost:9000", TestServer.shared().grpcAddress());
        Path source = Files.writeString(
                directory.resolve("Page.java"),
                snippets.get(0) + "class Page { public static void main(String[] args) throws Exception {\n"
                        + statements + "}}");

        Process java = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "--source",
                        "17",
                        "-cp",
                        System.getProperty("java.class.path"),
                        source.toString())
                .directory(TestServer.root().toFile())
                .redirectError(directory.resolve("errors").toFile())
                .start();
        List<String> printed = java.inputReader().lines().toList();

        assertThat(java.onExit().join().exitValue())
                .as(Files.readString(directory.resolve("errors")))
                .isZero();
        assertThat(printed).isNotEmpty().isEqualTo(groups("println.*; // (.*)", page));
    }

    private static List<String> groups(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
