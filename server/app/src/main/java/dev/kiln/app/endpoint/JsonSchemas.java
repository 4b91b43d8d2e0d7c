package dev.kiln.app.endpoint;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Protobuf's JSON mapping as JSON Schema. It collects the schema of every message that it has been asked to refer to. */
final class JsonSchemas {
    private static final Map<String, Object> FLOAT = Map.of(
            "anyOf",
            List.of(
                    Map.of("type", "number", "format", "double"),
                    Map.of("type", "string", "enum", List.of("NaN", "Infinity", "-Infinity"))));

    private final ProtoComments comments;
    private final Map<String, Object> all = new TreeMap<>();

    JsonSchemas(ProtoComments comments) {
        this.comments = comments;
    }

    /** By the names in references. */
    Map<String, Object> all() {
        return all;
    }

    Map<String, Object> reference(Descriptor message) {
        if (message.equals(Duration.getDescriptor())) {
            return Map.of("type", "string", "pattern", "^-?[0-9]+(\\.[0-9]{1,9})?s$");
        }
        // The name is taken first, since messages contain themselves.
        if (all.putIfAbsent(message.getName(), Map.of()) == null) {
            all.put(message.getName(), object(message, Map.of()));
        }
        return Map.of("$ref", "#/components/schemas/" + message.getName());
    }

    /** The message as it is inside an Any. */
    Map<String, Object> packed(Descriptor message) {
        Map<String, Object> schema =
                object(message, Map.of("@type", Map.of("const", "type.googleapis.com/" + message.getFullName())));
        schema.put("title", message.getName());
        schema.put("required", List.of("@type"));
        return schema;
    }

    private Map<String, Object> object(Descriptor message, Map<String, Object> more) {
        Map<String, Object> properties = new LinkedHashMap<>(more);
        for (FieldDescriptor field : message.getFields()) {
            Map<String, Object> schema = new LinkedHashMap<>(field(field));
            schema.put("description", comments.of(field));
            properties.put(field.getJsonName(), schema);
        }
        StringBuilder description = new StringBuilder(comments.of(message));
        for (OneofDescriptor choice : message.getRealOneofs()) {
            List<String> names = choice.getFields().stream()
                    .map(FieldDescriptor::getJsonName)
                    .toList();
            description.append("\n\nIt has at most one of `" + String.join("`, `", names) + "`.");
        }
        Map<String, Object> schema = new LinkedHashMap<>();
        schema.put("type", "object");
        schema.put("description", description.toString());
        schema.put("properties", properties);
        schema.put("additionalProperties", false);
        return schema;
    }

    private Map<String, Object> field(FieldDescriptor field) {
        if (field.isMapField()) {
            return Map.of(
                    "type",
                    "object",
                    "additionalProperties",
                    value(field.getMessageType().findFieldByName("value")));
        }
        return field.isRepeated() ? Map.of("type", "array", "items", value(field)) : value(field);
    }

    /** Answers have 64-bit integers as strings, and requests may have them either way. */
    private Map<String, Object> value(FieldDescriptor field) {
        return switch (field.getType()) {
            case DOUBLE, FLOAT -> FLOAT;
            case INT32, SINT32, SFIXED32 -> Map.of("type", "integer", "format", "int32");
            case UINT32, FIXED32 -> Map.of("type", "integer", "format", "int64", "minimum", 0);
            case INT64, SINT64, SFIXED64 -> Map.of("type", List.of("string", "integer"), "pattern", "^-?[0-9]+$");
            case UINT64, FIXED64 -> Map.of("type", List.of("string", "integer"), "pattern", "^[0-9]+$", "minimum", 0);
            case BOOL -> Map.of("type", "boolean");
            case STRING -> Map.of("type", "string");
            case BYTES -> Map.of("type", "string", "contentEncoding", "base64");
            case ENUM ->
                Map.of(
                        "type",
                        "string",
                        "enum",
                        field.getEnumType().getValues().stream()
                                .map(EnumValueDescriptor::getName)
                                .toList());
            case MESSAGE, GROUP -> reference(field.getMessageType());
        };
    }
}
