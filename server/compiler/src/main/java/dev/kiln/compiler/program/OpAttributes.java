package dev.kiln.compiler.program;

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
    OpAttributes(
            Scope scope,
            OpSpec op,
            Map<String, dev.kiln.v1.Attribute> given,
            Map<String, dev.kiln.v1.Attribute> discardable,
            String resultType) {
        var values = new AttributeValues(scope, op, resultType);
        new TreeMap<>(given).forEach((name, message) -> add(find(op, name), message, values));
        new TreeMap<>(discardable).forEach((name, message) -> {
            if (name.isEmpty()
                    || given.containsKey(name)
                    || op.getAttributesList().stream()
                            .anyMatch(spec -> spec.getName().equals(name))) {
                throw new Mistake("cannot have a discardable attribute '" + name
                        + "'; that name is empty, or one for `attributes`");
            }
            add(foreign(name), message, values);
        });
        for (AttributeSpec spec : op.getAttributesList()) {
            if (spec.getRequired() && !given.containsKey(spec.getName())) {
                throw new Mistake("needs the attribute '" + spec.getName() + "' (" + spec.getSummary() + ")");
            }
        }
    }

    private void add(AttributeSpec spec, dev.kiln.v1.Attribute message, AttributeValues values) {
        Mistake.about("attribute '" + spec.getName() + "'", () -> values.convert(spec.getForm(), message))
                .ifPresent(value -> entries.add(new Entry(spec, value)));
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
        return foreign(name);
    }

    /** An attribute that the op's definition says nothing of. */
    private static AttributeSpec foreign(String name) {
        return AttributeSpec.newBuilder().setName(name).build();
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
