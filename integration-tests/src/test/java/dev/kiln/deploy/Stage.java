package dev.kiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.gson.Gson;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A stage of the Dockerfile.
 *
 * @param base the outside image that it starts from
 * @param lines its instructions, after those of the stages that it is built on
 */
record Stage(String base, List<String> lines) {
    static final Splitter WORDS = Splitter.on(' ').omitEmptyStrings();

    static Stage named(String name) throws IOException {
        String text = Files.readString(TestServer.root().resolve("docker/Dockerfile"));
        Map<String, Stage> stages = new HashMap<>();
        List<String> lines = new ArrayList<>();
        for (String line : text.replace("\\\n", "").lines().toList()) {
            if (line.startsWith("FROM ")) {
                List<String> words = WORDS.splitToList(line.replace(" --platform=linux/amd64", ""));
                assertThat(stages.containsKey(words.get(1)) || line.contains("--platform=linux/amd64"))
                        .as(line)
                        .isTrue();
                Stage parent = stages.getOrDefault(words.get(1), new Stage(words.get(1), List.of()));
                lines = new ArrayList<>(parent.lines);
                stages.put(words.getLast(), new Stage(parent.base, lines));
            } else {
                lines.add(line);
            }
        }
        return stages.get(name);
    }

    /** The arguments of each instruction of one kind. */
    List<String> all(String keyword) {
        return lines.stream()
                .filter(line -> line.startsWith(keyword + " "))
                .map(line -> line.substring(keyword.length() + 1))
                .toList();
    }

    Map<String, String> environment() {
        return WORDS.withKeyValueSeparator('=').split(String.join(" ", all("ENV")));
    }

    /** What a container runs. */
    List<String> command() {
        List<String> words = new ArrayList<>();
        for (String keyword : List.of("ENTRYPOINT", "CMD")) {
            words.addAll(List.of(new Gson().fromJson(all(keyword).getLast(), String[].class)));
        }
        return words;
    }

    /** As a shell's command. */
    String healthCheck() {
        return all("HEALTHCHECK").getLast().replaceFirst(".* CMD ", "");
    }
}
