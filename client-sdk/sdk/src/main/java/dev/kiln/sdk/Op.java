package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.v1.Location;
import dev.kiln.v1.Operation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Any op. Each kind has a generated subclass, its typed view, with a method for each field; the methods here work on all
 * kinds, and have "op" in their names so that no field's name is taken. Only the SDK extends this, and the protected
 * methods are not API.
 *
 * @param <R> what {@link Block#add(Op)} returns: a {@link Value} if the op always has one result, and else the op
 */
public abstract class Op<R> {
    final OpFields fields;
    final List<Region> regions = new ArrayList<>();

    @Nullable
    Block block;

    protected Op(AbstractOpBuilder<R> builder) {
        fields = builder.finish();
        opResults().forEach(result -> result.op = this);
    }

    /** The full name: {@code "gpu.thread_id"}. */
    public final String opName() {
        return fields.name;
    }

    /** Where diagnostics about this op point. */
    public final Location opLocation() {
        return fields.location;
    }

    /** The block that holds this op, if one does. */
    public final Optional<Block> opBlock() {
        return Optional.ofNullable(block);
    }

    /** All the results, in order. */
    public final List<Value> opResults() {
        return fields.results.values().stream().flatMap(List::stream).toList();
    }

    /** The operands that are set, by their names in MLIR. */
    public final Map<String, List<Value>> opOperands() {
        return Collections.unmodifiableMap(new TreeMap<>(fields.operands));
    }

    /** The attributes that are set, by their names in MLIR, with those that the op's definition lacks. */
    public final Map<String, Attribute> opAttributes() {
        Map<String, Attribute> all = new TreeMap<>(fields.discardable);
        all.putAll(fields.attributes);
        return Collections.unmodifiableMap(all);
    }

    /** All the blocks that this op branches to, in order. */
    public final List<Block> opSuccessors() {
        return fields.successors.values().stream().flatMap(List::stream).toList();
    }

    /**
     * The regions, in order. Empty ones may be missing from the end.
     *
     * @throws IllegalStateException if the lambdas that fill them have not run, which they do when the op is added
     */
    public final List<Region> opRegions() {
        requireAdded(fields.bodies.isEmpty(), "its regions");
        return List.copyOf(regions);
    }

    /** Sets an attribute by its name in MLIR. The server checks the name. */
    public final void setOpAttribute(String name, Attribute value) {
        boolean discardable = fields.discardable.containsKey(fields.present("a name", name));
        (discardable ? fields.discardable : fields.attributes).put(name, fields.present(name, value));
    }

    /** Removes an attribute, if it is set. */
    public final void removeOpAttribute(String name) {
        fields.attributes.remove(fields.present("a name", name));
        fields.discardable.remove(name);
    }

    /**
     * Sets an operand by its name in MLIR. The server checks the name and the number of values. A list of lists keeps
     * the lengths of its inner lists.
     */
    public final void setOpOperand(String name, Value... values) {
        List<Value> given = fields.listOf(fields.present("a name", name), values);
        requireUsable(name, given);
        fields.indexOperands.remove(name);
        fields.operands.put(name, given);
    }

    /** An equal op in no block, with new results and copies of the regions. It uses the same values from outside. */
    @SuppressWarnings("unchecked") // An op's name decides its class.
    public Op<R> copy() {
        MessageWriter writer = new MessageWriter(true);
        Op<R> copy = (Op<R>) MessageReader.readOp(writer.write(this), writer.outside());
        copy.fields.bodies.putAll(fields.bodies);
        copy.fields.indexOperands.putAll(fields.indexOperands);
        return copy;
    }

    /** Ops are equal when their fields and regions are alike, and they use the same values from outside. Locations do not count. */
    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Op<?> op
                && fields.name.equals(op.fields.name)
                && structure().equals(op.structure());
    }

    @Override
    public final int hashCode() {
        return Objects.hash(fields.name, fields.attributes);
    }

    /** The op and its regions, for a person to read. */
    @Override
    public final String toString() {
        return Printer.print(List.of(new MessageWriter(false).write(this)));
    }

    private List<Object> structure() {
        MessageWriter writer = new MessageWriter(false);
        Operation message = writer.write(this);
        return List.of(message, writer.outside(), fields.bodies, fields.indexOperands);
    }

    // What the generated subclasses are made of.

    /** What adding this op returns. */
    protected abstract R whenAdded();

    protected static <T extends Op<?>> T checkedCast(Op<?> op, Class<T> kind, String name) {
        if (!kind.isInstance(requireNonNull(op, "op"))) {
            throw new IllegalArgumentException(op.fields + " is not a '" + name + "'");
        }
        return kind.cast(op);
    }

    protected final List<Value> resultsAt(int position) {
        return fields.results.getOrDefault(position, List.of());
    }

    protected final Value resultAt(int position, String name) {
        if (resultsAt(position).isEmpty()) {
            throw new IllegalStateException(
                    fields + " has no " + name + "; ask for it with " + name + "() on the builder");
        }
        return resultsAt(position).get(0);
    }

    protected final List<Value> getOperands(String name) {
        requireAdded(!fields.indexOperands.containsKey(name), "the constant for " + name);
        return fields.operands.getOrDefault(name, List.of());
    }

    protected final Optional<Value> findOperand(String name) {
        return getOperands(name).stream().findFirst();
    }

    protected final Value getOperand(String name) {
        return findOperand(name).orElseThrow(() -> lacks(name));
    }

    protected final List<List<Value>> getOperandGroups(String name) {
        List<List<Value>> groups = new ArrayList<>();
        int start = 0;
        for (int size : fields.groupSizes.getOrDefault(name, List.of())) {
            groups.add(getOperands(name).subList(start, start + size));
            start += size;
        }
        return List.copyOf(groups);
    }

    protected final Region getRegion(int position) {
        List<Region> rest = getRegions(position);
        return rest.isEmpty() ? new Region(this, Region.State.CLOSED) : rest.get(0);
    }

    protected final List<Region> getRegions(int from) {
        return opRegions().stream().skip(from).toList();
    }

    protected final Block getSuccessor(int position) {
        return getSuccessors(position).stream().findFirst().orElseThrow(() -> lacks("successor " + position));
    }

    protected final List<Block> getSuccessors(int from) {
        return opSuccessors().stream().skip(from).toList();
    }

    /** The attribute as a {@code leaf} inside {@code depth} lists. */
    @SuppressWarnings("unchecked") // The generator derives T from the same leaf and depth.
    protected final <T> Optional<T> findAttribute(String name, Class<?> leaf, int depth) {
        try {
            return Optional.ofNullable(fields.attributes.get(name))
                    .map(value -> (T) JavaValues.read(value, leaf, depth));
        } catch (IllegalStateException e) {
            throw new IllegalStateException(
                    fields + ": " + name + ": " + e.getMessage() + "; opAttributes() has it as it is", e);
        }
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    protected final <T> T getAttribute(String name, Class<?> leaf, int depth) {
        return this.<T>findAttribute(name, leaf, depth).orElseThrow(() -> lacks(name));
    }

    protected final boolean hasUnit(String name) {
        return !fields.attributes.getOrDefault(name, Attribute.of(false)).equals(Attribute.of(false));
    }

    protected final <E extends Enum<E>> Set<E> getFlags(String name, Class<E> kind) {
        Set<E> flags = EnumSet.noneOf(kind);
        this.<String>findAttribute(name, String.class, 0).stream()
                .flatMap(text -> Stream.of(text.split("[,|]", -1)))
                .forEach(flag -> flags.add(kind.cast(JavaValues.read(Attribute.of(flag.strip()), kind, 0))));
        return Collections.unmodifiableSet(flags);
    }

    protected final void setAttribute(String name, Object value) {
        fields.attributes.put(name, fields.attribute(name, value));
    }

    protected final void setFlags(String name, MlirEnum... flags) {
        setAttribute(name, fields.joinFlags(name, flags));
    }

    // How an op enters a block.

    /** Checks the op against the block that it is about to join, and runs the code of its regions. */
    final void enter(Block target) {
        if (block != null) {
            throw new IllegalStateException(fields + " has already been added to a block");
        }
        block = target;
        try {
            walk().forEach(Op::checkUses);
            Map<Long, Value> constants = new HashMap<>();
            fields.indexOperands.forEach((name, number) ->
                    fields.operands.put(name, List.of(constants.computeIfAbsent(number, target::index))));
            fields.indexOperands.clear();
            fields.bodies.forEach((position, bodies) -> {
                while (regions.size() < position) {
                    regions.add(new Region(this, Region.State.CLOSED));
                }
                bodies.forEach(body -> regions.add(fill(target.region, body)));
            });
            fields.bodies.clear();
        } catch (RuntimeException e) {
            block = null;
            if (!fields.bodies.isEmpty()) {
                regions.clear();
            }
            throw e;
        }
        placeIn(target);
    }

    /** Null takes the op out of its block. */
    final void placeIn(@Nullable Block target) {
        block = target;
        opResults().forEach(result -> result.region = target == null ? null : target.region);
    }

    /** Gives an op that is in a block its one list of results, whose types its regions have decided. */
    final List<Value> giveResults(List<Type> types) {
        fields.results.put(
                0, types.stream().map(type -> fields.newResult(0, type)).toList());
        opResults().forEach(result -> result.op = this);
        placeIn(block);
        return opResults();
    }

    /** This op, then those inside it. */
    final Stream<Op<?>> walk() {
        return regions.isEmpty()
                ? Stream.of(this)
                : Stream.concat(Stream.of(this), regions.stream().flatMap(Region::walk));
    }

    /** An op in no block is checked when it is added. */
    final void requireUsable(String name, List<Value> values) {
        for (Value value : values) {
            opBlock().flatMap(home -> home.region.whyUnusable(value)).ifPresent(why -> {
                throw new IllegalArgumentException(fields + ": " + name + " is " + value + ", " + why);
            });
        }
    }

    private void checkUses() {
        fields.operands.forEach(this::requireUsable);
        Region region = requireNonNull(block).region;
        if (opSuccessors().stream().anyMatch(successor -> !successor.region.equals(region))) {
            throw new IllegalArgumentException(fields + " branches to a block of another region");
        }
    }

    private Region fill(Region outer, Consumer<Block> body) {
        Region region = new Region(this, Region.State.OPEN);
        Region.State before = outer.state;
        // A function's code may define another function as it finds the need for one.
        if (!fields.isolated) {
            outer.state = Region.State.WAITING;
        }
        try {
            region.fill(region.newBlock(), body);
        } finally {
            region.state = Region.State.CLOSED;
            outer.state = before;
        }
        return region;
    }

    private void requireAdded(boolean ready, String what) {
        if (!ready) {
            throw new IllegalStateException(fields + " gets " + what + " when it is added to a block");
        }
    }

    private IllegalStateException lacks(String name) {
        return new IllegalStateException(fields + " has no " + name);
    }
}
