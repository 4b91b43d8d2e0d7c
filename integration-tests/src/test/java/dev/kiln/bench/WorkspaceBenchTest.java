package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.kiln.sdk.KilnClient;
import dev.kiln.testing.TestServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The measurements check each result against their own reference. */
class WorkspaceBenchTest {
    @AutoClose
    private final KilnClient kiln = KilnClient.forAddress(TestServer.shared().grpcAddress());

    @Test
    void upload_small_passesItsChecks() {
        assertThatNoException()
                .isThrownBy(() -> new Upload(kiln, TestServer.shared().process(), 3).measure("cpu"));
    }

    @Test
    void launches_fewOnTheCpu_passTheirChecks() {
        assertThatNoException().isThrownBy(() -> new Launches(kiln, 50).inWorkspace("cpu"));
    }
}
