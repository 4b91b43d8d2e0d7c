package dev.kiln.sdk;

import static java.util.stream.Collectors.joining;

import dev.kiln.v1.Operation;
import dev.kiln.v1.ValueDef;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Prints ops for a person, much as MLIR's generic form does but with fields by name. The text is not for parsing. */
final class Printer {
    private Printer() {}

    static String print(List<Operation> ops) {
        return ops.stream().map(Printer::print).collect(joining("\n"));
    }

    private static String print(Operation op) {
        StringBuilder text =
                new StringBuilder(op.getResultsCount() == 0 ? "" : definitions(op.getResultsList()) + " = ");
        text.append(op.getName());
        StringJoiner operands = new StringJoiner(", ", "(", ")").setEmptyValue("");
        new TreeMap<>(op.getOperandsMap())
                .forEach((name, list) -> operands.add(name + " = "
                        + list.getIdsList().stream().map(id -> "%" + id).collect(joining(" "))));
        StringJoiner successors = new StringJoiner(", ", " [", "]").setEmptyValue("");
        op.getSuccessorsList().forEach(label -> successors.add("^" + label));
        Map<String, dev.kiln.v1.Attribute> all = new TreeMap<>(op.getDiscardableAttributesMap());
        all.putAll(op.getAttributesMap());
        StringJoiner attributes = new StringJoiner(", ", " {", "}").setEmptyValue("");
        all.forEach((name, value) -> attributes.add(name + " = " + Attribute.forProto(value)));
        text.append(operands).append(successors).append(attributes);
        for (dev.kiln.v1.Region region : op.getRegionsList()) {
            text.append(" {\n");
            for (dev.kiln.v1.Block block : region.getBlocksList()) {
                if (block.getArgumentsCount() > 0 || region.getBlocksCount() > 1) {
                    text.append("^" + block.getLabel() + "(" + definitions(block.getArgumentsList()) + "):\n");
                }
                text.append(print(block.getOperationsList()).indent(2));
            }
            text.append('}');
        }
        return text.toString();
    }

    private static String definitions(List<ValueDef> values) {
        return values.stream()
                .map(value -> "%" + value.getId() + (value.getType().isEmpty() ? "" : ": " + value.getType()))
                .collect(joining(", "));
    }
}
