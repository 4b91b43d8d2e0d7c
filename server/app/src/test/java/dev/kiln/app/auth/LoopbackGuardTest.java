package dev.kiln.app.auth;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoopbackGuardTest {
    @ParameterizedTest
    @CsvSource({
        "kiln.allow-anyone-to-run-code, false, 127.0.0.1",
        "kiln.tls-certificate, a.crt, 127.0.0.1",
        "kiln.tokens-file, '', 127.0.0.1",
        "kiln.allow-anyone-to-run-code, true, 0.0.0.0",
        "kiln.tokens-file, tokens, 0.0.0.0",
        "kiln.tls-client-ca, ca.crt, 0.0.0.0"
    })
    void host_everyInterface_isKeptOnlyWithLeave(String setting, String value, String expected) {
        SmallRyeConfig config = new SmallRyeConfigBuilder()
                .addDefaultInterceptors()
                .addDiscoveredInterceptors()
                .withDefaultValues(Map.of(
                        setting,
                        value,
                        "kiln.host",
                        "0.0.0.0",
                        "quarkus.http.host",
                        "${kiln.host}",
                        "quarkus.grpc.server.host",
                        "${kiln.host}"))
                .build();

        assertThat(config.getValue("quarkus.http.host", String.class)).isEqualTo(expected);
        assertThat(config.getValue("quarkus.grpc.server.host", String.class)).isEqualTo(expected);
    }
}
