package dev.kiln.app.endpoint;

import com.google.common.base.Suppliers;
import com.google.gson.GsonBuilder;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Descriptors.ServiceDescriptor;
import dev.kiln.engine.Engine;
import dev.kiln.engine.rpc.Api;
import dev.kiln.engine.rpc.Rpc;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** The OpenAPI document. It is made when first asked for, of the same routes and messages that the server uses. */
final class OpenApi {
    private final ServiceDescriptor service = Schema.withErrors().file().findServiceByName("KilnService");
    private final ProtoComments comments = new ProtoComments();
    private final JsonSchemas schemas = new JsonSchemas(comments);

    static void addRoute(
            @Observes Router router,
            Engine engine,
            @ConfigProperty(name = "quarkus.application.version") String version) {
        Supplier<String> json = Suppliers.memoize(() -> new GsonBuilder()
                .setPrettyPrinting()
                .disableHtmlEscaping()
                .create()
                .toJson(new OpenApi().document(engine.api(), version)));
        router.get("/q/openapi")
                .blockingHandler(request -> request.response()
                        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                        .end(json.get()));
    }

    private Map<String, Object> document(Api api, String version) {
        Map<String, Object> paths = new LinkedHashMap<>();
        for (Rpc<?, ?> rpc : api.methods()) {
            paths.put(
                    rpc.path().replaceAll(":(\\w+)", "{$1}"),
                    Map.of(rpc.verb().toLowerCase(Locale.ROOT), operation(rpc)));
        }
        schemas.all().put("Status", status());
        Map<String, Object> document = new LinkedHashMap<>();
        document.put("openapi", "3.1.0");
        document.put("info", Map.of("title", "Kiln", "version", version, "description", comments.of(service)));
        // The empty choice is for a server with no authentication, or with only client certificates.
        document.put("security", List.of(Map.of("token", List.of()), Map.of()));
        document.put("paths", paths);
        document.put(
                "components",
                Map.of(
                        "schemas",
                        schemas.all(),
                        "securitySchemes",
                        Map.of("token", Map.of("type", "http", "scheme", "bearer"))));
        return document;
    }

    private Map<String, Object> operation(Rpc<?, ?> rpc) {
        MethodDescriptor method = service.findMethodByName(rpc.method().getBareMethodName());
        Map<String, Object> operation = new LinkedHashMap<>();
        operation.put("operationId", method.getName());
        operation.put("description", comments.of(method));
        if (rpc.hasBody()) {
            operation.put(
                    "requestBody", Map.of("required", true, "content", json(schemas.reference(method.getInputType()))));
        } else {
            operation.put(
                    "parameters",
                    method.getInputType().getFields().stream()
                            .map(field -> parameter(field, rpc.path().contains(":" + field.getName())))
                            .toList());
        }
        operation.put(
                "responses",
                Map.of(
                        "200",
                        response(comments.of(method.getOutputType()), schemas.reference(method.getOutputType())),
                        "default",
                        response("An error.", Map.of("$ref", "#/components/schemas/Status"))));
        return operation;
    }

    private Map<String, Object> parameter(FieldDescriptor field, boolean inPath) {
        return Map.of(
                "name", field.getName(),
                "in", inPath ? "path" : "query",
                "required", inPath,
                "description", comments.of(field),
                "schema", Map.of("type", "string"));
    }

    private static Map<String, Object> response(String description, Map<String, Object> schema) {
        return Map.of("description", description, "content", json(schema));
    }

    private static Map<String, Object> json(Map<String, Object> schema) {
        return Map.of("application/json", Map.of("schema", schema));
    }

    private Map<String, Object> status() {
        Map<String, Object> detail =
                Map.of("oneOf", Json.DETAILS.stream().map(schemas::packed).toList());
        return Map.of(
                "type",
                "object",
                "description",
                "A google.rpc.Status. Its first detail is an ErrorInfo, whose reason is stable.",
                "required",
                List.of("code", "message", "details"),
                "additionalProperties",
                false,
                "properties",
                Map.of(
                        "code", Map.of("type", "integer", "description", "The gRPC code."),
                        "message", Map.of("type", "string"),
                        "details", Map.of("type", "array", "items", detail)));
    }
}
