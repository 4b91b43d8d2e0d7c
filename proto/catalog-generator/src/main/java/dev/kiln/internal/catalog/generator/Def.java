package dev.kiln.internal.catalog.generator;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.util.List;

/** One TableGen record. */
record Def(Records records, JsonObject json) {
    /** An argument of a dag. Its name is empty if it has none. */
    record Named(String name, Def def) {}

    String name() {
        return text("!name");
    }

    boolean isA(String className) {
        return json.getAsJsonArray("!superclasses").contains(new JsonPrimitive(className));
    }

    boolean has(String field) {
        return json.has(field) && !json.get(field).isJsonNull();
    }

    /** The field without surrounding space; empty if it is absent or unset. */
    String text(String field) {
        return rawText(field).strip();
    }

    String rawText(String field) {
        return has(field) ? json.get(field).getAsString() : "";
    }

    boolean flag(String field) {
        return has(field) && json.get(field).getAsInt() != 0;
    }

    long number(String field) {
        return json.get(field).getAsLong();
    }

    Def def(String field) {
        return resolve(json.get(field));
    }

    List<Def> defs(String field) {
        return json.getAsJsonArray(field).asList().stream().map(this::resolve).toList();
    }

    /** The arguments of a dag, each without the {@code Arg} or {@code Res} that may decorate it. */
    List<Named> dag(String field) {
        return dagArguments(field).stream()
                .map(pair -> new Named(
                        pair.get(1).isJsonNull() ? "" : pair.get(1).getAsString(),
                        resolve(pair.get(0)).undecorated()))
                .toList();
    }

    /** The C++ types of an attribute definition's parameters, which are strings or records. */
    List<String> parameterTypes() {
        return dagArguments("parameters").stream()
                .map(pair -> pair.get(0))
                .map(type -> type.isJsonPrimitive()
                        ? type.getAsString()
                        : resolve(type).text("cppType"))
                .toList();
    }

    private List<JsonArray> dagArguments(String field) {
        return json.getAsJsonObject(field).getAsJsonArray("args").asList().stream()
                .map(JsonElement::getAsJsonArray)
                .toList();
    }

    private Def undecorated() {
        return isA("OpVariable") ? def("constraint").undecorated() : this;
    }

    private Def resolve(JsonElement reference) {
        return records.named(reference.getAsJsonObject().get("def").getAsString());
    }

    /** "Type" of "::mlir::Type". */
    static String unqualified(String cppName) {
        return cppName.substring(cppName.lastIndexOf(':') + 1);
    }
}
