package dev.kiln.engine.pool;

import dev.kiln.engine.caller.Caller;
import dev.kiln.internal.Failure;
import dev.kiln.protocol.v1.Reply;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Has a child to itself, for one job or for a workspace's life. The pool calls it under no lock. */
public interface Tenant {
    Caller caller();

    /** Sends the first request. Called again, for another child, if this one dies before it has read that. */
    void begin(Child child) throws IOException;

    /**
     * Takes a reply, on the child's listener.
     *
     * @return null to keep the child, or else what to do once the pool has it back
     */
    @Nullable
    Runnable hear(Reply reply, Child child) throws IOException;

    /** Is called many times a second, to end a child that has passed a limit. */
    void watch(Child child);

    /** The child has died, and all that it held is free. */
    void lose(Death death);

    /** No child will come. */
    void refuse(Failure failure);

    /** Whether it still wants a child. */
    boolean waits();
}
