package dev.kiln.compiler.program;

import dev.kiln.mlir.Value;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The value ids that a region can see. */
final class ValueScope {
    private final @Nullable ValueScope outer;
    private final Map<String, Value> values = new HashMap<>();

    ValueScope(@Nullable ValueScope outer) {
        this.outer = outer;
    }

    /** The scope of a region within this one. An isolated region sees nothing of it. */
    ValueScope inner(boolean isolated) {
        return new ValueScope(isolated ? null : this);
    }

    void define(String id, Value value) {
        if (id.isEmpty()) {
            return;
        }
        if (find(id) != null) {
            throw new Mistake("defines the value '" + id + "', which is already defined");
        }
        values.put(id, value);
    }

    @Nullable
    Value find(String id) {
        Value value = values.get(id);
        return value != null || outer == null ? value : outer.find(id);
    }
}
