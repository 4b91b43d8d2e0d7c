package dev.kiln.engine.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsReaderTest {
    private static SettingsReader reading(String value) {
        return new SettingsReader(_ -> Optional.of(value));
    }

    @ParameterizedTest
    @CsvSource({
        "30, PT30S",
        "250ms, PT0.25S",
        "1.5s, PT1.5S",
        "2m, PT2M",
        "1h30m, PT1H30M",
        "7d, PT168H",
        "PT5M, PT5M",
        "' 3S ', PT3S"
    })
    void time_inEachForm_isRead(String given, Duration time) {
        assertThat(reading(given).time("t")).contains(time);
    }

    @ParameterizedTest
    @CsvSource({"5, 5", "5B, 5", "2k, 2048", "256M, 268435456", "3G, 3221225472", "1t, 1099511627776"})
    void size_inEachUnit_isRead(String given, long bytes) {
        assertThat(reading(given).size("s", 0, 1)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"large", "1.5G", "-1", "99999999999T", "0"})
    void size_thatIsBad_isTheDefaultAndAProblem(String given) {
        SettingsReader reader = reading(given);

        assertThat(reader.size("s", 7, 1)).isEqualTo(7);
        assertThat(reader.problems(List.of("kiln.s", "kiln.z")))
                .satisfiesExactly(
                        problem ->
                                assertThat(problem).startsWith("kiln.s must be").contains(given),
                        problem -> assertThat(problem).isEqualTo("kiln.z is not a setting"));
    }
}
