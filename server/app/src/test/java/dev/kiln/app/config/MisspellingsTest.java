package dev.kiln.app.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MisspellingsTest {
    @ParameterizedTest
    @CsvSource({
        "KILN_MAX_RUNTIME, KILN_MAX_RUN_TIME",
        "KILN_TOKEN_FILE, KILN_TOKENS_FILE",
        "KILN_EXECUTOR, KILN_EXECUTORS",
        "KILN_SHARED_CACHE_URI, KILN_SHARED_CACHE_URL"
    })
    void among_nearMiss_namesBoth(String given, String meant) {
        assertThat(Misspellings.among(Set.of(given)))
                .containsExactly(given + " is not a setting; did you mean " + meant + "?");
    }

    @Test
    void among_settingsAndOtherProgramsVariables_findsNothing() {
        assertThat(Misspellings.among(Set.of(
                        "KILN_HOST",
                        "KILN_PORT",
                        "KILN_TOKEN",
                        "KILN_SERVER",
                        "KILN_JAVA_OPTIONS",
                        "KILN_MAVEN",
                        "HOST")))
                .isEmpty();
    }
}
