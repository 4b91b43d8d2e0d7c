package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.v1.Location;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An op's result or a block's argument. It can be used in the region that defines it, and in regions inside that. */
public final class Value extends Formula {
    private final @Nullable Type type;
    private final Location location;

    /** Null for a block's argument. */
    @Nullable
    Op<?> op;

    /** Null while the op that defines this is in no block. */
    @Nullable
    Region region;

    /** The type that {@link Types} has found, which is never sent. */
    @Nullable
    Type inferred;

    Value(@Nullable Type type, Location location) {
        this.type = type;
        this.location = location;
    }

    /** The type. Empty for a result whose type is left for the server to infer. */
    public Optional<Type> type() {
        return Optional.ofNullable(type);
    }

    @Override
    public Block block() {
        Block filling = region == null ? null : region.root().filling;
        if (filling == null) {
            throw new IllegalStateException("a formula uses " + this + ", but no block of its program is being filled");
        }
        return filling;
    }

    /** The op whose result this is. Empty for a block's argument. */
    public Optional<Op<?>> definingOp() {
        return Optional.ofNullable(op);
    }

    /** The ops that take this as an operand. It searches the whole region that defines the value. */
    public List<Op<?>> users() {
        Stream<Op<?>> candidates = region == null ? Stream.empty() : region.walk();
        return candidates
                .filter(user -> user.fields.operands.values().stream().anyMatch(values -> values.contains(this)))
                .toList();
    }

    /**
     * Makes every user take another value in place of this one, except the op that defines the other.
     *
     * @throws IllegalArgumentException if the other is out of a user's scope; nothing has changed then
     */
    public void replaceUsesWith(Value other) {
        requireNonNull(other, "other");
        List<Op<?>> users = users().stream()
                .filter(user -> !user.opResults().contains(other))
                .toList();
        users.forEach(user -> user.requireUsable("a new operand", List.of(other)));
        users.forEach(user -> user.fields.operands.replaceAll((name, values) ->
                values.stream().map(value -> value.equals(this) ? other : value).toList()));
    }

    /** What made the value, and where. */
    @Override
    public String toString() {
        return (op == null ? "a block's argument" : "a result of '" + op.opName() + "'") + CallSite.describe(location);
    }
}
