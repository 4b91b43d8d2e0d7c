package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.InputFormat;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import com.networknt.schema.ValidationMessage;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** An outside validator checks real requests and answers against the document. */
class OpenApiTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final RestClient REST = new RestClient(TestServer.shared());

    private static JsonNode document;

    @BeforeAll
    static void fetch() throws Exception {
        document = JSON.readTree(REST.get("/q/openapi").body());
    }

    @Test
    void document_always_hasEveryUnaryMethodAndItsComments() {
        assertThat(document.findValuesAsText("operationId"))
                .containsExactlyInAnyOrderElementsOf(KilnServiceGrpc.getServiceDescriptor().getMethods().stream()
                        .filter(method -> method.getType() == MethodDescriptor.MethodType.UNARY)
                        .map(MethodDescriptor::getBareMethodName)
                        .toList());
        assertThat(document.at("/components/schemas/Tensor/properties/data/description")
                        .asText())
                .isEqualTo("Little-endian.");
        assertThat(document.findValuesAsText("$ref"))
                .noneMatch(reference -> document.at(reference.substring(1)).isEmpty());
    }

    static List<Path> examples() throws IOException {
        try (Stream<Path> files = Files.list(TestServer.root().resolve("examples/programs"))) {
            return files.filter(file -> file.toString().endsWith(".json")).toList();
        }
    }

    @ParameterizedTest
    @MethodSource("examples")
    void post_eachExample_fitsBothWays(Path example) throws Exception {
        String run = Files.readString(example);
        ObjectNode program = ((ObjectNode) JSON.readTree(run)).retain("program");
        ObjectNode stages = program.deepCopy();
        stages.putObject("options").put("returnStages", true);

        post("/v1/run", run, 200);
        post("/v1/verify", program.toString(), 200);
        post("/v1/compile", stages.toString(), 200);
        for (String form : List.of("PROGRAM_FORM_MODULE", "PROGRAM_FORM_MLIR_BYTECODE")) {
            post("/v1/convert", program.put("form", form).toString(), 200);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | "NaN"         | -> f32 { %x = arith.constant 0x7FC00000 : f32  return %x : f32 }
            400 | Diagnostic    | { no.such_op }
            400 | PartialOutput | { %n = arith.constant false  vector.print %n : i1  cf.assert %n, \\"no\\"  return }
            """)
    void run_oddAnswersAndErrors_fit(int status, String text, String function) throws Exception {
        String request = """
                {"program": {"mlirText": "func.func @main() %s"}, "device": "cpu", "plainValues": true}
                """.formatted(function);

        assertThat(post("/v1/run", request, status)).contains(text);
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/capabilities, /v1/capabilities, 200",
        "/v1/ops, /v1/ops?dialect=gpu, 200",
        "/v1/ops/{name}, /v1/ops/gpu.launch_func, 200",
        "/v1/ops/{name}, /v1/ops/gpu.nothing, 404"
    })
    void get_eachRoute_fits(String route, String url, int status) throws Exception {
        check(document.get("paths").get(route).get("get"), REST.get(url), status);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"programme": {}}
            {"arguments": [{"tensor": {"shape": ["two"]}}]}
            {"arguments": [{"sameAs": -1}]}
            """)
    void request_thatTheServerCannotRead_doesNotFit(String request) throws Exception {
        assertThat(problems(document.at("/paths/~1v1~1run/post/requestBody"), request))
                .isNotEmpty();
        assertThat(REST.post("/v1/run", request).body()).contains("is not a RunRequest");
    }

    private static String post(String route, String request, int status) throws Exception {
        JsonNode operation = document.get("paths").get(route).get("post");
        assertThat(problems(operation.get("requestBody"), request)).isEmpty();
        HttpResponse<String> answer = REST.post(route, request);
        check(operation, answer, status);
        return answer.body();
    }

    private static void check(JsonNode operation, HttpResponse<String> answer, int status) {
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(status);
        assertThat(problems(operation.get("responses").get(status == 200 ? "200" : "default"), answer.body()))
                .isEmpty();
    }

    private static Set<ValidationMessage> problems(JsonNode body, String json) {
        ObjectNode schema = body.at("/content/application~1json/schema").deepCopy();
        schema.set("$defs", document.at("/components/schemas"));
        return JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
                .getSchema(schema.toString().replace("#/components/schemas/", "#/$defs/"))
                .validate(json, InputFormat.JSON);
    }
}
