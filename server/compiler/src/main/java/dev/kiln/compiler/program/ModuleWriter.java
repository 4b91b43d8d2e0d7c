package dev.kiln.compiler.program;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.Arity;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Region;
import dev.kiln.mlir.Value;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.ModuleDef;
import dev.kiln.v1.ValueDef;
import dev.kiln.v1.ValueList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Writes a module as messages, from which {@link ModuleBuilder} builds the same module. */
final class ModuleWriter {
    private static final String RESULT_SEGMENTS = "resultSegmentSizes";

    private final Unit unit;
    private final Map<Value, String> ids = new HashMap<>();
    private final Map<Block, String> labels = new HashMap<>();

    ModuleWriter(Unit unit) {
        this.unit = unit;
    }

    ModuleDef write() {
        dev.kiln.v1.Operation module = write(unit.module());
        return ModuleDef.newBuilder()
                .putAllAttributes(module.getAttributesMap())
                .addAllOperations(module.getRegions(0).getBlocks(0).getOperationsList())
                .build();
    }

    private dev.kiln.v1.Operation write(Operation op) {
        OpSpec spec = Catalog.op(op.name())
                .orElseThrow(
                        () -> unit.unsupported(op, "is not in the op catalog, so only text and bytecode can hold it"));
        dev.kiln.v1.Operation.Builder message =
                dev.kiln.v1.Operation.newBuilder().setName(op.name());
        writeOperands(op, spec, message);
        writeAttributes(op, spec, message);
        op.results().forEach(result -> message.addResults(define(result)));
        op.successors().forEach(block -> message.addSuccessors(label(block)));
        op.regions().forEach(region -> message.addRegions(write(region)));
        Diagnostic site = unit.sources().site(op);
        return (site.hasLocation() ? message.setLocation(site.getLocation()) : message).build();
    }

    private dev.kiln.v1.Region write(Region region) {
        dev.kiln.v1.Region.Builder message = dev.kiln.v1.Region.newBuilder();
        List<Block> blocks = region.blocks();
        for (Block block : blocks) {
            dev.kiln.v1.Block.Builder written =
                    message.addBlocksBuilder().setLabel(blocks.size() > 1 ? label(block) : "");
            block.arguments().forEach(argument -> written.addArguments(define(argument)));
            block.operations().forEach(op -> written.addOperations(write(op)));
        }
        return message.build();
    }

    private void writeOperands(Operation op, OpSpec spec, dev.kiln.v1.Operation.Builder message) {
        List<List<Value>> groups = spec.getOperandSegments() ? op.operandGroups() : splitEvenly(op.operands(), spec);
        for (int i = 0; i < groups.size(); i++) {
            ValueSpec operand = spec.getOperands(i);
            ValueList.Builder list = ValueList.newBuilder()
                    .addAllIds(groups.get(i).stream().map(this::id).toList());
            if (operand.getArity() == Arity.ARITY_NESTED) {
                op.attribute(operand.getGroupSizesAttribute())
                        .asLongs()
                        .forEach(size -> list.addGroupSizes(size.intValue()));
            }
            if (list.getIdsCount() + list.getGroupSizesCount() > 0) {
                message.putOperands(operand.getName(), list.build());
            }
        }
    }

    /** With no segment sizes, all operands that are lists are equally long. */
    private static List<List<Value>> splitEvenly(List<Value> values, OpSpec spec) {
        int lists = (int) spec.getOperandsList().stream()
                .filter(operand -> operand.getArity() != Arity.ARITY_ONE)
                .count();
        int length = (values.size() - (spec.getOperandsCount() - lists)) / Math.max(lists, 1);
        var groups = new ArrayList<List<Value>>();
        int start = 0;
        for (ValueSpec operand : spec.getOperandsList()) {
            int end = start + (operand.getArity() == Arity.ARITY_ONE ? 1 : length);
            groups.add(values.subList(start, end));
            start = end;
        }
        return groups;
    }

    private void writeAttributes(Operation op, OpSpec spec, dev.kiln.v1.Operation.Builder message) {
        var values = new PlainValues(unit, op, spec);
        Set<String> written = new HashSet<>(List.of("operandSegmentSizes", RESULT_SEGMENTS));
        spec.getOperandsList().forEach(operand -> written.add(operand.getGroupSizesAttribute()));
        for (AttributeSpec attribute : spec.getAttributesList()) {
            String name = attribute.getName();
            Optional<Attribute> value = attribute.getProperty() ? op.findProperty(name) : op.findAttribute(name);
            value.ifPresent(found -> message.putAttributes(name, values.write(name, attribute.getForm(), found)));
            written.add(name);
        }
        for (String name : op.discardableAttributeNames()) {
            if (written.add(name)) {
                var value = values.write(name, AttributeForm.getDefaultInstance(), op.attribute(name));
                if (name.indexOf('.') > 0) {
                    message.putAttributes(name, value);
                } else {
                    message.putDiscardableAttributes(name, value);
                }
            }
        }
        // A list of results cannot say where one variadic result ends and the next begins.
        if (spec.getResultSegments()) {
            message.putDiscardableAttributes(
                    RESULT_SEGMENTS,
                    values.write(RESULT_SEGMENTS, AttributeForm.getDefaultInstance(), op.attribute(RESULT_SEGMENTS)));
        }
    }

    private ValueDef define(Value value) {
        return ValueDef.newBuilder()
                .setId(id(value))
                .setType(value.type().toString())
                .build();
    }

    private String id(Value value) {
        return ids.computeIfAbsent(value, _ -> "v" + ids.size());
    }

    private String label(Block block) {
        return labels.computeIfAbsent(block, _ -> "b" + labels.size());
    }
}
