package dev.kiln.sdk;

import dev.kiln.v1.Location;
import dev.kiln.v1.Operation;
import dev.kiln.v1.ValueDef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns the messages of one region into ops of their own classes. It checks only that names resolve and that results
 * fit; the server checks the rest when the program comes back.
 */
final class MessageReader {
    private final @Nullable MessageReader outer;
    private final Map<String, Value> values = new HashMap<>();
    private final Map<String, Block> labels = new HashMap<>();

    private MessageReader(@Nullable MessageReader outer) {
        this.outer = outer;
    }

    /** Fills a program's empty top level. */
    static void readModule(List<Operation> ops, Block top) {
        new MessageReader(null)
                .readBlocks(
                        List.of(dev.kiln.v1.Block.newBuilder()
                                .addAllOperations(ops)
                                .build()),
                        List.of(top));
    }

    /** An op in no block. {@code outside} has the values and blocks that it refers to but does not hold. */
    static Op<?> readOp(Operation message, Map<String, Object> outside) {
        MessageReader reader = new MessageReader(null);
        outside.forEach((name, thing) -> {
            if (thing instanceof Value value) {
                reader.values.put(name, value);
            } else {
                reader.labels.put(name, (Block) thing);
            }
        });
        Op<?> op = reader.declare(message);
        reader.complete(op, message);
        return op;
    }

    /** Every value is declared before any is used, since a block may come before the one that defines its operands. */
    private void readBlocks(List<dev.kiln.v1.Block> messages, List<Block> blocks) {
        for (int i = 0; i < blocks.size(); i++) {
            Block block = blocks.get(i);
            define(labels, messages.get(i).getLabel(), block);
            for (ValueDef definition : messages.get(i).getArgumentsList()) {
                Value argument = new Value(Type.mlir(definition.getType()), Location.getDefaultInstance());
                argument.region = block.region;
                block.arguments.add(argument);
                define(values, definition.getId(), argument);
            }
            for (Operation message : messages.get(i).getOperationsList()) {
                Op<?> op = declare(message);
                op.placeIn(block);
                block.ops.add(op);
            }
        }
        for (int i = 0; i < blocks.size(); i++) {
            Iterator<Op<?>> ops = blocks.get(i).ops.iterator();
            messages.get(i).getOperationsList().forEach(message -> complete(ops.next(), message));
        }
    }

    private Op<?> declare(Operation message) {
        AbstractOpBuilder<?> builder = OpClasses.blank(message.getName());
        OpFields fields = builder.fields;
        fields.location = message.getLocation();
        message.getAttributesMap().forEach((name, value) -> fields.attributes.put(name, Attribute.forProto(value)));
        message.getDiscardableAttributesMap()
                .forEach((name, value) -> fields.discardable.put(name, Attribute.forProto(value)));
        if (message.getResultsCount() > 0) {
            declareResults(fields, message.getResultsList());
        }
        return builder.build();
    }

    private void declareResults(OpFields fields, List<ValueDef> given) {
        List<Integer> sizes = ResultField.share(fields.resultFields, given);
        if (sizes.stream().mapToInt(Integer::intValue).sum() != given.size()) {
            throw new IllegalArgumentException(fields + " cannot have " + given.size() + " results");
        }
        Iterator<ValueDef> definitions = given.iterator();
        for (int position = 0; position < sizes.size(); position++) {
            List<Value> results = new ArrayList<>();
            while (results.size() < sizes.get(position)) {
                ValueDef definition = definitions.next();
                Value result = fields.newResult(
                        position, definition.getType().isEmpty() ? null : Type.mlir(definition.getType()));
                define(values, definition.getId(), result);
                results.add(result);
            }
            fields.results.put(position, List.copyOf(results));
        }
    }

    private void complete(Op<?> op, Operation message) {
        message.getOperandsMap().forEach((name, list) -> {
            op.fields.operands.put(
                    name, list.getIdsList().stream().map(id -> find(id, op)).toList());
            op.fields.groupSizes.put(name, list.getGroupSizesList());
        });
        op.fields.successors.put(
                0,
                message.getSuccessorsList().stream()
                        .map(label -> target(label, op))
                        .toList());
        for (dev.kiln.v1.Region blocks : message.getRegionsList()) {
            Region region = new Region(op, Region.State.CLOSED);
            blocks.getBlocksList().forEach(unused -> region.newBlock());
            new MessageReader(this).readBlocks(blocks.getBlocksList(), region.blocks());
            op.regions.add(region);
        }
    }

    private Value find(String id, Op<?> user) {
        Value value = values.get(id);
        if (value != null) {
            return value;
        }
        if (outer == null) {
            throw new IllegalArgumentException(user.fields + " uses the undefined value '" + id + "'");
        }
        return outer.find(id, user);
    }

    private Block target(String label, Op<?> user) {
        Block block = labels.get(label);
        if (block == null) {
            throw new IllegalArgumentException(user.fields + " branches to the undefined block '" + label + "'");
        }
        return block;
    }

    private static <T> void define(Map<String, T> scope, String name, T thing) {
        if (!name.isEmpty() && scope.put(name, thing) != null) {
            throw new IllegalArgumentException("'" + name + "' is defined twice in one region");
        }
    }
}
