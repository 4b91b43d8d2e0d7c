package dev.kiln.internal.catalog.generator;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.List;

/** What {@code llvm-tblgen --dump-json} prints for one file. */
record Records(JsonObject json) {
    Def named(String name) {
        return new Def(this, json.getAsJsonObject(name));
    }

    List<Def> instancesOf(String className) {
        JsonArray names = json.getAsJsonObject("!instanceof").getAsJsonArray(className);
        return names == null
                ? List.of()
                : names.asList().stream().map(name -> named(name.getAsString())).toList();
    }
}
