package dev.kiln.server;

import static dev.kiln.sdk.Type.f32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.kiln.examples.Saxpy;
import dev.kiln.protocol.Role;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.ClientBuilder;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.ListOpsRequest;
import dev.kiln.v1.ListOpsResponse;
import io.grpc.ConnectivityState;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.opentelemetry.context.Scope;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.proto.trace.v1.Span;
import io.opentelemetry.proto.trace.v1.Status;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What an operator sees of a server that has a stand-in GPU and a stand-in collector. */
@Timeout(240)
class TelemetryTest {
    @TempDir
    static Path driver;

    private static Collector collector;
    private static TestServer server;
    private static RestClient rest;
    private static KilnClient kiln;
    private static Map<String, Double> atStart;

    @BeforeAll
    static void start() throws Exception {
        collector = new Collector();
        server = TestServer.start(Map.of(
                "LD_LIBRARY_PATH", FakeDriver.build(driver),
                "KILN_MIN_GPUS", "1",
                "KILN_COMPILERS", "1",
                "KILN_EXECUTORS", "1",
                "KILN_SPARES", "0",
                "KILN_JSON_LOGS", "true",
                "KILN_MAX_CONNECTION_AGE", "2s",
                "OTEL_EXPORTER_OTLP_ENDPOINT", collector.httpEndpoint(),
                "OTEL_BSP_SCHEDULE_DELAY", "50"));
        rest = new RestClient(server);
        kiln = KilnClient.forAddress(server.grpcAddress());
        atStart = metrics();
    }

    @AfterAll
    static void stop() {
        kiln.close();
        server.close();
        collector.close();
    }

    @Test
    void metrics_atStart_haveNothingOfTheWarmUp() {
        assertThat(atStart.keySet())
                .allMatch(name -> name.startsWith("kiln_"))
                .noneMatch(name -> name.contains("duration"));
        assertThat(atStart)
                .containsEntry("kiln_ready", 1.0)
                .containsEntry("kiln_workers{pool=compiler,state=idle}", 1.0)
                .containsEntry("kiln_queue_length{pool=executor}", 0.0)
                .containsEntry("kiln_cache_events_total{event=miss,tier=memory}", 0.0)
                .containsEntry("kiln_worker_restarts_total{cause=crashed,pool=compiler}", 0.0)
                .containsEntry("kiln_device_memory_bytes{device=cuda:0}", 80.0 * (1 << 30));
    }

    @Test
    void metrics_aMissAHitAndAFailure_countEach() throws Exception {
        Map<String, Double> before = metrics();

        kiln.compile(Saxpy.program(), "sm_86");
        kiln.compile(Saxpy.program(), "sm_86");
        assertThatThrownBy(() -> kiln.compile(Saxpy.program(), "sm_1"));
        rest.get("/v1/ops/gpu.nothing");

        Map<String, Double> added = metrics();
        before.forEach((name, value) -> added.merge(name, -value, Double::sum));
        assertThat(added)
                .containsEntry("kiln_requests_total{method=Compile,outcome=OK,protocol=grpc}", 2.0)
                .containsEntry("kiln_requests_total{method=Compile,outcome=UNKNOWN_CHIP,protocol=grpc}", 1.0)
                .containsEntry("kiln_requests_total{method=GetOp,outcome=OP_NOT_FOUND,protocol=rest}", 1.0)
                .containsEntry("kiln_request_duration_seconds_count{method=Compile}", 3.0)
                .containsEntry("kiln_cache_events_total{event=hit,tier=memory}", 1.0)
                .containsEntry("kiln_cache_events_total{event=miss,tier=memory}", 1.0)
                .containsEntry("kiln_queue_duration_seconds_count{pool=compiler}", 1.0);
        double stages = 0;
        for (String stage : List.of("read", "normalize", "kernels", "nvvm", "llvm", "ptx")) {
            assertThat(added).containsEntry("kiln_stage_duration_seconds_count{stage=" + stage + "}", 1.0);
            stages += added.get("kiln_stage_duration_seconds_sum{stage=" + stage + "}");
        }
        assertThat(stages).isPositive().isLessThan(added.get("kiln_work_duration_seconds_sum{pool=compiler}"));
    }

    @Test
    void metrics_workspaceWithABuffer_showItsMemoryUntilItEnds() throws Exception {
        try (Workspace workspace = kiln.open("cuda")) {
            workspace.allocate(f32, 1 << 20);
            workspace.sync();

            assertThat(metrics())
                    .containsEntry("kiln_workspaces", 1.0)
                    .containsEntry("kiln_held_memory_bytes{side=device}", 4.0 * (1 << 20));
        }

        awaitMetric("kiln_workspaces", 0);
        awaitMetric("kiln_held_memory_bytes{side=device}", 0);
        // What the stand-in says that others use.
        awaitMetric("kiln_device_memory_used_bytes{device=cuda:0}", 1 << 30);
    }

    @Test
    void metrics_killedCompiler_showTheRestartAndTheQueue() throws Exception {
        new Children(server).all(Role.COMPILER).forEach(ProcessHandle::destroyForcibly);
        awaitMetric("kiln_worker_restarts_total{cause=died,pool=compiler}", 1);

        var waiting = kiln.async().compile(Saxpy.program(), "sm_89");

        awaitMetric("kiln_queue_length{pool=compiler}", 1);
        waiting.join();
        assertThat(metrics()).containsEntry("kiln_queue_length{pool=compiler}", 0.0);
    }

    @Test
    void spans_ofARun_goFromTheApplicationToTheKernel() throws Exception {
        within(
                "query",
                KilnClient.builder(server.grpcAddress()),
                traced -> traced.run(Call.forProgram(Saxpy.program())
                        .withDevice("cpu")
                        .withArguments(Tensor.scalar(f32, 2), Tensor.of(new float[4]), Tensor.of(new float[4]))));

        Span client = child(collector.await(span -> span.getName().equals("query")), "kiln.v1.KilnService/Run");
        Span call = child(client, "kiln.v1.KilnService/Run");
        Span compiler = child(call, "compiler");
        Span device = child(child(call, "executor"), "device");
        assertThat(client.getKind()).isEqualTo(Span.SpanKind.SPAN_KIND_CLIENT);
        assertThat(call.getKind()).isEqualTo(Span.SpanKind.SPAN_KIND_SERVER);
        assertThat(attributes(device)).containsEntry("kiln.launches.saxpy", "1");
        assertThat(Stream.of(
                        call.getStartTimeUnixNano(),
                        child(compiler, "read").getEndTimeUnixNano(),
                        child(compiler, "host").getEndTimeUnixNano(),
                        device.getStartTimeUnixNano(),
                        device.getEndTimeUnixNano(),
                        call.getEndTimeUnixNano()))
                .isSorted();
    }

    @Test
    void spans_ofRetries_allHaveTheApplicationsSpanAsParent() throws Exception {
        Server unavailable = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new KilnServiceGrpc.KilnServiceImplBase() {
                    @Override
                    public void listOps(ListOpsRequest request, StreamObserver<ListOpsResponse> answer) {
                        answer.onError(io.grpc.Status.UNAVAILABLE.asException());
                    }
                })
                .build()
                .start();
        try {
            within(
                    "retried",
                    KilnClient.builder("127.0.0.1:" + unavailable.getPort()).maxAttempts(3),
                    traced -> assertThatThrownBy(() -> traced.listOps("gpu")));
        } finally {
            unavailable.shutdownNow();
        }

        Span parent = collector.await(span -> span.getName().equals("retried"));
        assertThat(collector.spans())
                .filteredOn(span -> span.getName().endsWith("/ListOps"))
                .hasSize(3)
                .allMatch(span -> span.getParentSpanId().equals(parent.getSpanId()));
    }

    @Test
    void spans_restWithATraceparent_followItsSamplingAndHaveNoTextOfTheProgram() throws Exception {
        String unsampled = "1".repeat(32);
        String sampled = "2".repeat(32);
        for (String header : List.of(
                "00-" + unsampled + "-00f067aa0ba902b7-00", "nonsense", "00-" + sampled + "-00f067aa0ba902b7-01")) {
            String body = "{\"program\": {\"mlirText\": \"trade.secret\"}}";
            assertThat(rest.send(rest.json("/v1/compile", body).header("traceparent", header))
                            .statusCode())
                    .isEqualTo(400);
        }

        Span call = collector.await(
                span -> traceId(span).equals(sampled) && span.getName().endsWith("/Compile"));

        assertThat(call.getStatus().getCode()).isEqualTo(Status.StatusCode.STATUS_CODE_ERROR);
        assertThat(attributes(call)).containsEntry("error.type", "INVALID_PROGRAM");
        assertThat(collector.spans())
                .noneMatch(span -> traceId(span).equals(unsampled))
                .noneMatch(span -> span.toString().contains("trade.secret"));
    }

    @Test
    void exporter_noEndpoint_isNotStarted() throws IOException {
        assertThat(threads(server)).contains("BatchSpan");
        assertThat(threads(TestServer.shared())).doesNotContain("BatchSpan");
    }

    @Test
    void health_gpuLostWhileIdle_isDownUntilItIsBack() throws Exception {
        Path lost = Files.createFile(driver.resolve("lost"));
        try (GrpcClient grpc = new GrpcClient(server)) {
            Children.await(() -> rest.get("/q/health/live").statusCode() == 503);

            assertThat(rest.get("/q/health/ready").statusCode()).isEqualTo(503);
            assertThat(metrics()).containsEntry("kiln_ready", 0.0);
            assertThat(HealthGrpc.newBlockingStub(grpc.channel())
                            .check(HealthCheckRequest.getDefaultInstance())
                            .getStatus())
                    .isEqualTo(ServingStatus.NOT_SERVING);
        } finally {
            Files.delete(lost);
            awaitMetric("kiln_ready", 1);
        }
        assertThat(rest.get("/q/health/live").statusCode()).isEqualTo(200);
        assertThat(String.join("\n", messages()))
                .contains("Kiln is ready", "The check of the GPUs", "did not find the devices", "offers no GPU");
    }

    @Test
    void connection_pastItsAge_endsButKeepsItsWorkspace() throws Exception {
        try (Workspace workspace = kiln.open("cpu");
                GrpcClient later = new GrpcClient(server)) {
            DeviceBuffer buffer = workspace.upload(Tensor.of(new float[] {7}));
            for (int age = 0; age < 2; age++) {
                later.kiln().getCapabilities(GetCapabilitiesRequest.getDefaultInstance());
                Children.await(() -> later.channel().getState(false) == ConnectivityState.IDLE);
            }

            assertThat(buffer.download().toFloatArray()).containsExactly(7);
            assertThat(kiln.verify(Program.forText("module {}"))).isEmpty();
        }
    }

    @Test
    void serve_valuesOfTheWrongKind_stopsAndNamesEach() {
        Map<String, String> settings =
                Map.of("KILN_JSON_LOGS", "maybe", "KILN_CACHE_SIZE", "large", "KILN_HTTP_PORT", "70000");

        assertThatThrownBy(() -> TestServer.start(settings).close())
                .hasMessageContainingAll("kiln.json-logs", "kiln.cache-size", "kiln.http-port");
    }

    @Test
    void serve_settingsThatCannotWork_stopsAndNamesEach() {
        Map<String, String> settings = Map.of(
                "KILN_MAX_CONNECTION_AGE", "0s", "KILN_MAX_RUNTIME", "1m", "OTEL_EXPORTER_OTLP_ENDPOINT", "no address");

        assertThatThrownBy(() -> TestServer.start(settings).close())
                .hasMessageContainingAll("kiln.max-connection-age", "KILN_MAX_RUN_TIME", "OTEL_EXPORTER_OTLP_ENDPOINT");
    }

    /** By name and labels, without the labels' quotes. */
    private static Map<String, Double> metrics() throws Exception {
        return rest.get("/q/metrics")
                .body()
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.replace("\"", "").split(" ", 2))
                .collect(Collectors.toMap(sample -> sample[0], sample -> Double.valueOf(sample[1])));
    }

    private static void awaitMetric(String name, double value) throws Exception {
        Children.await(() -> metrics().getOrDefault(name, -1.0) == value);
    }

    /** Makes calls within a span of this name, as an application with OpenTelemetry would, and sends all spans. */
    private static void within(String name, ClientBuilder client, Consumer<KilnClient> calls) {
        SdkTracerProvider tracers = SdkTracerProvider.builder()
                .addSpanProcessor(SimpleSpanProcessor.create(OtlpHttpSpanExporter.builder()
                        .setEndpoint(collector.httpEndpoint() + "/v1/traces")
                        .build()))
                .build();
        try (OpenTelemetrySdk telemetry =
                        OpenTelemetrySdk.builder().setTracerProvider(tracers).build();
                KilnClient traced = client.openTelemetry(telemetry).build()) {
            var span = telemetry.getTracer("test").spanBuilder(name).startSpan();
            try (Scope _ = span.makeCurrent()) {
                calls.accept(traced);
            }
            span.end();
        }
    }

    private static Span child(Span parent, String name) throws Exception {
        return collector.await(span -> span.getTraceId().equals(parent.getTraceId())
                && span.getParentSpanId().equals(parent.getSpanId())
                && span.getName().equals(name));
    }

    private static String traceId(Span span) {
        return HexFormat.of().formatHex(span.getTraceId().toByteArray());
    }

    private static Map<String, String> attributes(Span span) {
        return span.getAttributesList().stream()
                .collect(Collectors.toMap(
                        each -> each.getKey(),
                        each -> each.getValue().hasIntValue()
                                ? String.valueOf(each.getValue().getIntValue())
                                : each.getValue().getStringValue()));
    }

    /** Fails unless every line of the log is JSON. */
    private static List<String> messages() throws IOException {
        List<String> messages = new ArrayList<>();
        for (String line : server.log().lines().toList()) {
            JsonNode entry = new ObjectMapper().readTree(line);
            assertThat(entry.fieldNames()).toIterable().contains("timestamp", "level", "message");
            messages.add(entry.get("message").asText());
        }
        return messages;
    }

    private static String threads(TestServer of) throws IOException {
        try (Stream<Path> tasks = Files.list(Children.proc(of.process(), "task"))) {
            return tasks.map(task -> Children.read(of.process(), "task/" + task.getFileName() + "/comm"))
                    .collect(Collectors.joining());
        }
    }
}
