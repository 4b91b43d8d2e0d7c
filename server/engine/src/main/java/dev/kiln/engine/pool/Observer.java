package dev.kiln.engine.pool;

import dev.kiln.protocol.Role;
import dev.kiln.v1.Device;

/** Hears what happens to the pools' children, on any thread. */
public interface Observer {
    Observer NONE = new Observer() {};

    /** The number of live children has changed, and the pools are not closed. */
    default void changed() {}

    /** A child has ended, for one of {@link Death#CAUSES}. */
    default void ended(Role role, String cause) {}

    /** A new executor has found this GPU. */
    default void found(Device gpu) {}

    /** All processes together use so much of a GPU's memory. */
    default void measured(Device gpu, long usedBytes) {}
}
