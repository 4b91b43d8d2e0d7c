package dev.kiln.sdk;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The blocks of one body, and the scope of the values that they define. */
final class Region {
    enum State {
        /** Its code is running, and may add ops. */
        OPEN,
        /** The code of a region inside it is running. */
        WAITING,
        /** Its code has returned. */
        CLOSED
    }

    final List<Block> blocks = new ArrayList<>();
    State state = State.OPEN;

    private final @Nullable Region parent;
    private final Region root;
    private final boolean isolated;
    private int names;

    /** The body of a new program. */
    Region() {
        this.parent = null;
        this.root = this;
        this.isolated = true;
    }

    Region(Region parent, boolean isolated) {
        this.parent = parent;
        this.root = parent.root;
        this.isolated = isolated;
    }

    Block newBlock() {
        Block block = new Block(this);
        blocks.add(block);
        return block;
    }

    /** A name that nothing else in the program has. */
    String newName(String prefix) {
        return prefix + root.names++;
    }

    /** Why ops in this region cannot use the value, if they cannot. Dominance among blocks is left to the server. */
    Optional<String> whyUnusable(Value value) {
        Region home = value.region;
        if (home == null) {
            return Optional.of("whose op has not been added to a block");
        }
        if (!home.root.equals(root)) {
            return Optional.of("which belongs to another program");
        }
        boolean crossed = false;
        for (Region scope = this; scope != null; scope = scope.parent) {
            if (scope.equals(home)) {
                return crossed
                        ? Optional.of("which is outside this function or kernel; pass it as an argument")
                        : Optional.empty();
            }
            crossed |= scope.isolated;
        }
        return Optional.of("which is out of scope here; pass it as an argument, or yield it from its region");
    }

    dev.kiln.v1.Region toProto() {
        dev.kiln.v1.Region.Builder region = dev.kiln.v1.Region.newBuilder();
        blocks.forEach(block -> region.addBlocks(block.toProto()));
        return region.build();
    }
}
