package dev.kiln.sdk;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One body of an op: its blocks, and the scope of the values that they define. */
public final class Region {
    enum State {
        /** Its code is running, and may add ops. */
        OPEN,
        /** The code of a region inside it is running. */
        WAITING,
        /** Its code has returned, or it was read from a message. */
        CLOSED
    }

    private final List<Block> blocks = new ArrayList<>();

    /** Null for a program's top level. */
    private final @Nullable Op<?> owner;

    State state;

    /** Of a program's top level: the innermost block whose code is running. */
    @Nullable
    Block filling;

    Region(@Nullable Op<?> owner, State state) {
        this.owner = owner;
        this.state = state;
    }

    /** The blocks as they are now. The first is the entry. */
    public List<Block> blocks() {
        return List.copyOf(blocks);
    }

    /**
     * The first block.
     *
     * @throws IllegalStateException if the region is empty, as a declaration's body is
     */
    public Block entry() {
        if (blocks.isEmpty()) {
            throw new IllegalStateException("the region has no blocks");
        }
        return blocks.get(0);
    }

    Stream<Op<?>> walk() {
        return blocks.stream().flatMap(Block::walk);
    }

    Block newBlock() {
        Block block = new Block(this);
        blocks.add(block);
        return block;
    }

    /** Why ops in this region cannot use the value, if they cannot. Dominance is left to the server. */
    Optional<String> whyUnusable(Value value) {
        Region home = value.region;
        if (home == null) {
            return Optional.of("whose op has not been added to a block");
        }
        boolean crossed = false;
        for (Region scope = this; scope != null; scope = scope.parent()) {
            if (scope.equals(home)) {
                return crossed
                        ? Optional.of("which is outside this function or kernel; pass it as an argument")
                        : Optional.empty();
            }
            crossed |= scope.owner != null && scope.owner.fields.isolated;
        }
        return Optional.of(
                home.root().equals(root())
                        ? "which is out of scope here; pass it as an argument, or yield it from its region"
                        : "which belongs to another program");
    }

    private @Nullable Region parent() {
        return owner == null || owner.block == null ? null : owner.block.region;
    }

    /** Runs the code that fills one of this region's blocks. */
    void fill(Block block, Consumer<Block> code) {
        Region root = root();
        Block outer = root.filling;
        root.filling = block;
        try {
            code.accept(block);
        } finally {
            root.filling = outer;
        }
    }

    /** Formulas follow the code of a region from block to block. */
    void noteAdding(Block block) {
        Region root = root();
        if (root.filling != null && root.filling.region.equals(this)) {
            root.filling = block;
        }
    }

    /** The op that holds this region; empty at a program's top level. */
    Optional<Op<?>> owner() {
        return Optional.ofNullable(owner);
    }

    Region root() {
        Region parent = parent();
        return parent == null ? this : parent.root();
    }
}
