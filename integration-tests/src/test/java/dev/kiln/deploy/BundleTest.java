package dev.kiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.KilnClient;
import dev.kiln.server.Collector;
import dev.kiln.testing.TestServer;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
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

    /** RHEL 9 and Amazon Linux 2023 have these, and Ubuntu 22.04 has newer ones. */
    @Test
    void nativeFiles_all_needAtMostGlibc234AndGlibcxx3429() {
        String needs = Commands.run(
                "sh",
                "-c",
                "find \"$0\" -type f -exec readelf --version-info --wide {} + 2>/dev/null | grep -o 'Name: [A-Z_]*[0-9.]*'",
                Fixtures.bundle());

        assertThat(newest(needs, "GLIBC_2")).isBetween(17, 34);
        assertThat(newest(needs, "GLIBCXX_3.4")).isLessThanOrEqualTo(29);
        assertThat(newest(needs, "CXXABI_1.3")).isLessThanOrEqualTo(13);
        assertThat(needs).doesNotContain("GLIBC_ABI").doesNotContainPattern("GCC_1[2-9]");
    }

    private static int newest(String needs, String series) {
        return Pattern.compile(Pattern.quote(series) + "\\.(\\d+)")
                .matcher(needs)
                .results()
                .mapToInt(version -> Integer.parseInt(version.group(1)))
                .max()
                .orElse(0);
    }

    @Test
    void doctor_onTheCpuDevice_provesTheCoreOpsAMatrixAndALargeTile() {
        String lines = Commands.run(
                Fixtures.bundle().resolve("kiln"),
                "doctor",
                "--device=cpu",
                "--matrix=examples/data/springs.mtx",
                "--only=Node.,Core.,springs,Tuned.product_128x128,Speed.Transpose,threadId_upperBound");

        assertThat(lines)
                .containsSubsequence(
                        "ok    Node", "ok    Core", "ok    Matrix", "ok    Tuned", "ok    Speed", "ok    LaunchTest")
                .contains("main_product_128x128<<<", " passed, 0 failed");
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
