package dev.kiln.deploy;

import static dev.kiln.deploy.Commands.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What Compose makes of its file, which needs no engine. */
class ComposeTest {
    private static JsonNode config(String... options) throws IOException {
        String compose = Commands.tool("KILN_COMPOSE");
        return new ObjectMapper()
                .readTree(run(compose, "--file=docker/compose.yaml", List.of(options), "config", "--format=json"));
    }

    @Test
    void config_noProfile_needsNoGpu() throws IOException {
        assertThat(config().get("services").fieldNames()).toIterable().containsExactlyInAnyOrder("kiln", "valkey");
    }

    @Test
    void config_gpuProfile_isConfinedAndNamesWhatExists() throws IOException {
        JsonNode config = config("--profile=gpu");

        assertThat(config.get("services"))
                .hasSize(3)
                .allMatch(service -> service.get("read_only").asBoolean());
        assertThat(config.findValuesAsText("host_ip")).hasSize(4).containsOnly("127.0.0.1");
        assertThat(config.at("/services/kiln-gpu/deploy").findValuesAsText("driver"))
                .containsExactly("nvidia");
        assertThat(config.findValues("environment"))
                .hasSize(2)
                .allSatisfy(each -> assertThat(each.fieldNames()).toIterable().isSubsetOf(Pods.knownSettings()));
        for (JsonNode build : config.findValues("build")) {
            assertThat(Stage.named(build.get("target").asText()).all("USER")).containsExactly("10001:10001");
        }
        assertThat(config.get("secrets").findValuesAsText("file"))
                .isNotEmpty()
                .allSatisfy(file -> assertThat(
                                Fixtures.secrets().resolve(Path.of(file).getFileName()))
                        .isNotEmptyFile());
    }

    @Test
    void makeSecrets_again_keepsWhatIsThere() throws IOException {
        Path directory = Fixtures.fresh("again").resolve("a name with spaces");
        run("scripts/make-secrets", directory);
        String tokens = Files.readString(directory.resolve("tokens"));
        String key = Files.readString(directory.resolve("tls.key"));

        run("scripts/make-secrets", directory);

        assertThat(directory.resolve("tokens")).hasContent(tokens);
        assertThat(directory.resolve("tls.key")).hasContent(key);
        assertThat(run("stat", "--format=%a", directory)).isEqualToIgnoringNewLines("700");
    }
}
