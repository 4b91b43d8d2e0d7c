package dev.kiln.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the manual's shell commands, and looks in their output for the comments that follow them. */
class ShellPagesTest {
    private static final Pattern BLOCK = Pattern.compile("(?s)```sh\\R(.*?)```");
    private static final Pattern EXPECTED = Pattern.compile("(?m)^# (.*)");

    /** These build, or do not end. */
    private static final Pattern NOT_HERE = Pattern.compile("kiln (demo|serve|test|bench|bundle)|git clone|tar xf");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "README.md",
                "docs/getting-started.md",
                "docs/cli.md",
                "docs/launch-plans.md",
                "docs/sanitizer-guide.md",
                "docs/other-languages.md"
            })
    void commands_ofAPage_printWhatItSays(String page, @TempDir Path directory) throws IOException {
        TestServer server = TestServer.shared();
        var shell = new Shell(directory);
        List<String> blocks = BLOCK.matcher(Files.readString(TestServer.root().resolve(page)))
                .results()
                .map(block -> block.group(1)
                        .replace("localhost:8080", server.httpAddress())
                        .replace("localhost:9000", server.grpcAddress()))
                .filter(block -> !NOT_HERE.matcher(block).find())
                .toList();

        assertThat(blocks).isNotEmpty();
        for (String block : blocks) {
            Shell.Ended ended = shell.run(block, Map.of("KILN_SERVER", server.grpcAddress()));
            assertThat(ended.code()).as(block + ended.output()).isZero();
            assertThat(ended.output())
                    .containsSubsequence(EXPECTED.matcher(block)
                            .results()
                            .map(line -> line.group(1))
                            .toList());
        }
    }

    @Test
    void links_ofEveryPage_leadToAFileAndAHeading() throws IOException {
        List<Path> pages;
        try (Stream<Path> docs = Files.list(TestServer.root().resolve("docs"))) {
            pages = Stream.concat(Stream.of(TestServer.root().resolve("README.md")), docs)
                    .filter(page -> page.toString().endsWith(".md"))
                    .toList();
        }
        for (Path page : pages) {
            Matcher link = Pattern.compile("]\\(([\\w./-]*)(?:#([\\w-]+))?\\)").matcher(Files.readString(page));
            while (link.find()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).as("a link in " + page).exists();
                if (link.group(2) != null) {
                    assertThat(anchors(target)).as(link.group() + " in " + page).contains(link.group(2));
                }
            }
        }
    }

    private static List<String> anchors(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.startsWith("##"))
                .map(line -> line.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .strip()
                        .replace(' ', '-'))
                .toList();
    }
}
