package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.server.GrpcClient;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.VerifyRequest;
import org.junit.jupiter.api.Test;

class ProgramSizeTest {
    @Test
    void request_small_hasThatManyOpsAndVerifies() {
        VerifyRequest request = ProgramSize.request(50);

        assertThat(ProgramSize.body(request.getProgram())).isEqualTo(50);
        try (GrpcClient client = new GrpcClient(TestServer.shared())) {
            assertThat(client.kiln().verify(request).getDiagnosticsList()).isEmpty();
        }
    }
}
