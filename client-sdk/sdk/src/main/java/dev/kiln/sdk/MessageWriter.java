package dev.kiln.sdk;

import dev.kiln.v1.Location;
import dev.kiln.v1.Operation;
import dev.kiln.v1.ValueDef;
import dev.kiln.v1.ValueList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns ops into messages. Values and blocks are numbered as they are met, so ops of one structure get equal messages. */
final class MessageWriter {
    private final boolean locations;
    private final Map<Object, String> names = new HashMap<>();
    private final Set<Object> defined = new HashSet<>();

    MessageWriter(boolean locations) {
        this.locations = locations;
    }

    Operation write(Op<?> op) {
        OpFields fields = op.fields;
        Operation.Builder message = Operation.newBuilder().setName(fields.name);
        if (locations && !fields.location.equals(Location.getDefaultInstance())) {
            message.setLocation(fields.location);
        }
        op.opResults().forEach(result -> message.addResults(define(result)));
        fields.attributes.forEach((name, value) -> message.putAttributes(name, value.toProto()));
        fields.discardable.forEach((name, value) -> message.putDiscardableAttributes(name, value.toProto()));
        fields.operands.forEach((name, values) -> {
            List<Integer> groups = fields.groupSizes.getOrDefault(name, List.of());
            if (!values.isEmpty() || !groups.isEmpty()) {
                ValueList.Builder list = ValueList.newBuilder().addAllGroupSizes(groups);
                values.forEach(value -> list.addIds(name("v", value)));
                message.putOperands(name, list.build());
            }
        });
        op.opSuccessors().forEach(block -> message.addSuccessors(name("bb", block)));
        for (Region region : op.regions) {
            dev.kiln.v1.Region.Builder blocks = message.addRegionsBuilder();
            region.blocks().forEach(block -> blocks.addBlocks(write(block)));
        }
        return message.build();
    }

    /** The values and blocks that the written ops refer to but do not hold, by the names that they were given. */
    Map<String, Object> outside() {
        Map<String, Object> outside = new LinkedHashMap<>();
        names.forEach((thing, name) -> {
            if (!defined.contains(thing)) {
                outside.put(name, thing);
            }
        });
        return outside;
    }

    private dev.kiln.v1.Block write(Block block) {
        dev.kiln.v1.Block.Builder message = dev.kiln.v1.Block.newBuilder().setLabel(name("bb", block));
        defined.add(block);
        block.arguments.forEach(argument -> message.addArguments(define(argument)));
        block.ops.forEach(op -> message.addOperations(write(op)));
        return message.build();
    }

    private ValueDef define(Value value) {
        defined.add(value);
        return ValueDef.newBuilder()
                .setId(name("v", value))
                .setType(value.type().map(Type::toString).orElse(""))
                .build();
    }

    private String name(String prefix, Object thing) {
        return names.computeIfAbsent(thing, unused -> prefix + names.size());
    }
}
