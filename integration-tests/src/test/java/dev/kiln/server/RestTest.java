package dev.kiln.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.JsonFormat;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.Diagnostic;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RestTest {
    private final TestServer server = TestServer.shared();
    private final RestClient rest = new RestClient(server);

    @Test
    void get_healthAndCapabilities_answer() throws Exception {
        assertThat(rest.get("/q/health/ready").statusCode()).isEqualTo(200);
        assertThat(rest.get("/v1/capabilities").body()).contains("\"defaultChip\":\"sm_80\"");
    }

    @Test
    void compile_afterGrpc_hitsTheSameArtifact() throws Exception {
        CompileRequest request = Requests.compileIncrement();
        try (GrpcClient grpc = new GrpcClient(server)) {
            CompileResponse first = grpc.kiln().compile(request);

            CompileResponse.Builder second = CompileResponse.newBuilder();
            JsonFormat.parser()
                    .merge(
                            rest.post("/v1/compile", JsonFormat.printer().print(request))
                                    .body(),
                            second);

            assertThat(second.build())
                    .isEqualTo(first.toBuilder().setCacheHit(true).build());
        }
    }

    @Test
    void run_bodySavedOnWindows_givesPlainValues() throws Exception {
        String body = "\uFEFF"
                + JsonFormat.printer().print(Requests.runIncrement(4, -7)).replace("\n", "\r\n");

        HttpResponse<String> response = rest.post("/v1/run", body);

        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(response.headers().firstValue("Content-Type")).hasValue("application/json");
        assertThat(response.body()).contains("\"intValues\":[\"5\",\"-6\"]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /v1/compile | {"program":                                         | 400 | INVALID_REQUEST      | line 1 column 12
            /v1/compile | {"programme": {}}                                   | 400 | INVALID_REQUEST      | programme
            /v1/compile | {"program": {"mlirText": "func.nope"}}              | 400 | INVALID_PROGRAM      | func.nope
            /v1/run     | {"program": {"mlirText": ""}, "device": "cuda:99"}  | 400 | DEVICE_NOT_AVAILABLE | cuda:99
            /v1/run     | {"artifactId": "gone"}                              | 404 | ARTIFACT_NOT_FOUND   | gone
            /v1/walk    | {}                                                  | 404 | UNKNOWN_ROUTE        | POST /v1/run
            """)
    void post_badRequest_isAStatusUnderTheUsualCode(String path, String body, int code, String reason, String words)
            throws Exception {
        HttpResponse<String> response = rest.post(path, body);

        Status.Builder status = Status.newBuilder();
        JsonFormat.parser()
                .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder()
                        .add(ErrorInfo.getDescriptor())
                        .add(Diagnostic.getDescriptor())
                        .build())
                .merge(response.body(), status);
        assertThat(response.statusCode()).isEqualTo(code);
        assertThat(status.getDetails(0).unpack(ErrorInfo.class).getReason()).isEqualTo(reason);
        assertThat(status.getMessage()).contains(words);
    }

    @ParameterizedTest
    @ValueSource(strings = {"text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"})
    void run_typeThatAnyWebPageMaySend_isRefused(String type) throws Exception {
        String body = JsonFormat.printer().print(Requests.runIncrement(1));

        HttpResponse<String> response = rest.send(rest.json("/v1/run", body).setHeader("Content-Type", type));

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains("Content-Type: application/json");
    }

    @ParameterizedTest
    @CsvSource({"http://OWN, 200", "http://page.test, 403", "http://127.0.0.1:1, 403", "null, 403"})
    void post_byOriginHeader_runsOnlyForItsOwnPage(String origin, int code) throws Exception {
        RestClient client = new RestClient(server);
        String body = JsonFormat.printer().print(Requests.runIncrement(1));

        var response =
                client.send(client.json("/v1/run", body).header("Origin", origin.replace("OWN", server.httpAddress())));

        assertThat(response.statusCode()).isEqualTo(code);
        assertThat(response.headers().firstValue("Access-Control-Allow-Origin")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"localhost:8080, 200", "[::1]:8080, 200", "page.test:8080, 403"})
    void get_byHostHeader_answersOnlyToItsOwnNames(String host, int code) throws Exception {
        int port = URI.create("http://" + server.httpAddress()).getPort();
        try (Socket socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), port)) {
            socket.getOutputStream()
                    .write(("GET /v1/capabilities HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n")
                            .getBytes(UTF_8));

            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 " + code);
        }
    }
}
