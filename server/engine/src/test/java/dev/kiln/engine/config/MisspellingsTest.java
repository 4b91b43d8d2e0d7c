package dev.kiln.engine.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MisspellingsTest {
    @ParameterizedTest
    @CsvSource({
        "KILN_MAX_RUNTIME, KILN_MAX_RUN_TIME",
        "KILN_CACHE_SITE, KILN_CACHE_SIZE",
        "KILN_EXECUTOR, KILN_EXECUTORS",
        "KILN_WORKER_JAM, KILN_WORKER_JAR"
    })
    void among_nearMiss_namesBoth(String given, String meant) {
        assertThat(among(Set.of(given))).containsExactly(given + " is not a setting; did you mean " + meant + "?");
    }

    @Test
    void among_settingsAndOtherProgramsVariables_findsNothing() {
        assertThat(among(Set.of(
                        "KILN_HOST",
                        "KILN_PORT",
                        "KILN_TOKEN",
                        "KILN_SERVER",
                        "KILN_JAVA_OPTIONS",
                        "KILN_MAVEN",
                        "HOST")))
                .isEmpty();
    }

    private static List<String> among(Set<String> variables) {
        var reader = new SettingsReader(_ -> Optional.empty());
        var _ = new Settings(reader);
        return reader.misspellings(variables);
    }
}
