package dev.kiln.sdk;

import dev.kiln.v1.Location;
import dev.kiln.v1.Operation;
import dev.kiln.v1.ValueList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * An op that a builder made. Each kind has a generated subclass, with a method for each result. Only the SDK extends
 * this.
 *
 * @param <R> what {@link Block#add(Op)} returns: a {@link Value} if the op always has one result, and else the op
 */
public abstract class Op<R> {
    final OpFields fields;
    private final List<Region> regions = new ArrayList<>();
    private boolean placed;

    protected Op(AbstractOpBuilder<R> builder) {
        fields = builder.finish();
    }

    /** The full name: {@code "gpu.thread_id"}. */
    public final String opName() {
        return fields.name;
    }

    /** Where diagnostics about this op point. */
    public final Location opLocation() {
        return fields.location;
    }

    /** All the results, in order. */
    public final List<Value> opResults() {
        return fields.results.values().stream().flatMap(List::stream).toList();
    }

    /** For generated subclasses: what adding this op returns. */
    protected abstract R whenAdded();

    /** For generated subclasses: the values of one result field. */
    protected final List<Value> resultsAt(int position) {
        return fields.results.getOrDefault(position, List.of());
    }

    /** For generated subclasses: the value of a plain or an optional result field. */
    protected final Value resultAt(int position, String name) {
        if (resultsAt(position).isEmpty()) {
            throw new IllegalStateException(
                    this + " has no " + name + "; ask for it with " + name + "() on the builder");
        }
        return resultsAt(position).get(0);
    }

    /** Checks the op against the block that it is about to end, runs the code of its regions, and names its results. */
    final void enter(Block block) {
        if (placed) {
            throw new IllegalStateException(this + " has already been added to a block");
        }
        checkUses(block.region);
        placed = true;
        Map<Long, Value> constants = new HashMap<>();
        fields.indexOperands.forEach(
                (name, number) -> fields.operands.put(name, List.of(constants.computeIfAbsent(number, block::index))));
        fields.bodies.forEach((position, bodies) -> {
            while (regions.size() < position) {
                regions.add(new Region(block.region, fields.isolated));
            }
            bodies.forEach(body -> regions.add(fill(block.region, body)));
        });
        opResults().forEach(result -> result.defineIn(block.region));
    }

    private void checkUses(Region region) {
        fields.operands.forEach((name, values) ->
                values.forEach(value -> region.whyUnusable(value).ifPresent(why -> {
                    throw new IllegalArgumentException(this + ": " + name + " is " + value + ", " + why);
                })));
        if (fields.successors.values().stream()
                .flatMap(List::stream)
                .anyMatch(successor -> !successor.region.equals(region))) {
            throw new IllegalArgumentException(this + " branches to a block of another region");
        }
    }

    private Region fill(Region outer, Consumer<Block> body) {
        Region region = new Region(outer, fields.isolated);
        Region.State before = outer.state;
        // A function's code may define another function as it finds the need for one.
        if (!fields.isolated) {
            outer.state = Region.State.WAITING;
        }
        try {
            body.accept(region.newBlock());
        } finally {
            region.state = Region.State.CLOSED;
            outer.state = before;
        }
        return region;
    }

    final Operation toProto() {
        Operation.Builder op = Operation.newBuilder().setName(fields.name).setLocation(fields.location);
        fields.attributes.forEach((name, value) -> op.putAttributes(name, value.proto));
        fields.operands.forEach((name, values) -> op.putOperands(
                name,
                ValueList.newBuilder()
                        .addAllIds(values.stream().map(value -> value.id).toList())
                        .addAllGroupSizes(fields.groupSizes.getOrDefault(name, List.of()))
                        .build()));
        opResults().forEach(result -> op.addResults(result.toProto()));
        fields.successors.values().forEach(blocks -> blocks.forEach(block -> op.addSuccessors(block.label)));
        regions.forEach(region -> op.addRegions(region.toProto()));
        return op.build();
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
