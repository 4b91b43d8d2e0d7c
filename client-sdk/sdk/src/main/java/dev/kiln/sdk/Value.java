package dev.kiln.sdk;

import dev.kiln.v1.Location;
import dev.kiln.v1.ValueDef;
import org.jspecify.annotations.Nullable;

/** An op's result or a block's argument. It can be used in the region that defines it, and in regions inside that. */
public final class Value {
    /** Null where the server works the type out. */
    final @Nullable Type type;

    private final String origin;
    private final Location location;

    /** Null until the op that defines this is added to a block. */
    @Nullable
    Region region;

    String id = "";

    Value(@Nullable Type type, String origin, Location location) {
        this.type = type;
        this.origin = origin;
        this.location = location;
    }

    void defineIn(Region region) {
        this.region = region;
        this.id = region.newName("v");
    }

    ValueDef toProto() {
        return ValueDef.newBuilder()
                .setId(id)
                .setType(type == null ? "" : type.toString())
                .build();
    }

    /** What made the value, and where. */
    @Override
    public String toString() {
        return origin + " at " + CallSite.describe(location);
    }
}
