package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.kiln.server.GrpcClient;
import dev.kiln.testing.TestServer;
import org.junit.jupiter.api.Test;

class BandwidthTest {
    /** The measurement checks each run's result against its own reference. The odd size leaves a tail. */
    @Test
    void measure_smallOnTheCpu_passesItsChecks() {
        try (GrpcClient client = new GrpcClient(TestServer.shared())) {
            assertThatNoException().isThrownBy(() -> new Bandwidth(client.kiln(), "cpu", 5003).measure(3));
        }
    }
}
