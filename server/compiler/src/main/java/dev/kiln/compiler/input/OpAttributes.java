package dev.kiln.compiler.input;

import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** An op's attributes and properties, checked against its definition. */
final class OpAttributes {
    private record Entry(AttributeSpec spec, Attribute value) {}

    private final List<Entry> entries = new ArrayList<>();

    /** {@code resultType} is the type that a constant's number takes, or "". */
    OpAttributes(Scope scope, OpSpec op, Map<String, dev.kiln.v1.Attribute> given, String resultType) {
        var values = new AttributeValues(scope, op, resultType);
        new TreeMap<>(given).forEach((name, message) -> {
            AttributeSpec spec = find(op, name);
            Mistake.about("attribute '" + name + "'", () -> values.convert(spec.getForm(), message))
                    .ifPresent(value -> entries.add(new Entry(spec, value)));
        });
        for (AttributeSpec spec : op.getAttributesList()) {
            if (spec.getRequired() && !given.containsKey(spec.getName())) {
                throw new Mistake("needs the attribute '" + spec.getName() + "' (" + spec.getSummary() + ")");
            }
        }
    }

    private static AttributeSpec find(OpSpec op, String name) {
        for (AttributeSpec spec : op.getAttributesList()) {
            if (spec.getName().equals(name)) {
                return spec;
            }
        }
        if (name.indexOf('.') <= 0) {
            throw Mistake.unknown(
                    "attribute",
                    name,
                    op.getAttributesList().stream().map(AttributeSpec::getName).toList());
        }
        return AttributeSpec.newBuilder()
                .setName(name)
                .setForm(AttributeForm.getDefaultInstance())
                .build();
    }

    void addTo(OperationState state) {
        for (Entry entry : entries) {
            if (!entry.spec.getProperty()) {
                state.attribute(entry.spec.getName(), entry.value);
            }
        }
    }

    /** For an op that exists already. */
    void setOn(Operation op) {
        entries.forEach(entry -> op.setAttribute(entry.spec.getName(), entry.value));
        finish(op);
    }

    /** Sets the properties, and finds any attribute that MLIR dropped without a word for being of the wrong kind. */
    void finish(Operation op) {
        for (Entry entry : entries) {
            String name = entry.spec.getName();
            if (entry.spec.getProperty()) {
                op.setProperty(name, entry.value);
            } else if (!op.findAttribute(name).equals(Optional.of(entry.value))) {
                throw new Mistake(
                        "attribute '" + name + "' must be " + entry.spec.getSummary() + ", not " + entry.value);
            }
        }
    }
}
