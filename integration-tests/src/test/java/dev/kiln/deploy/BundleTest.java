package dev.kiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.KilnClient;
import dev.kiln.server.Collector;
import dev.kiln.testing.TestServer;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The bundle as a process, with its own Java runtime and nothing of the build's environment. */
@Timeout(300)
class BundleTest extends DeployedCases {
    private Collector collector;
    private TestServer server;

    @BeforeAll
    void start() throws IOException {
        collector = new Collector();
        Path home = Fixtures.fresh("home");
        ProcessBuilder command =
                Commands.command(Fixtures.bundle().resolve("kiln"), "serve", "--http-port=0", "--grpc-port=0");
        Map<String, String> settings = command.directory(home.toFile()).environment();
        settings.clear();
        settings.putAll(Fixtures.secured(Fixtures.secrets()));
        settings.putAll(Map.of(
                "PATH", "/usr/bin:/bin",
                "HOME", home.toString(),
                "KILN_EXECUTORS", "1",
                "KILN_SPARES", "0",
                "OTEL_EXPORTER_OTLP_ENDPOINT", collector.grpcEndpoint(),
                "OTEL_EXPORTER_OTLP_PROTOCOL", "grpc",
                "OTEL_BSP_SCHEDULE_DELAY", "50"));
        server = TestServer.start(command);
    }

    @AfterAll
    void stop() {
        if (server != null) {
            server.close();
        }
        collector.close();
    }

    @Override
    String grpcAddress() {
        return server.grpcAddress();
    }

    @Override
    String httpAddress() {
        return server.httpAddress();
    }

    @Test
    void spans_otlpOverGrpc_reachTheCollector() throws Exception {
        try (KilnClient kiln = client(grpcAddress())) {
            kiln.getOp("gpu.barrier");
        }

        Span span = collector.await(each -> each.getName().endsWith("/GetOp"));

        assertThat(span.getKind()).isEqualTo(Span.SpanKind.SPAN_KIND_SERVER);
    }
}
