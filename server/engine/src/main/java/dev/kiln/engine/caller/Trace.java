package dev.kiln.engine.caller;

import dev.kiln.internal.Failure;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Reply;
import io.grpc.ServerCall;

/** Records what one call does. */
public interface Trace {
    Trace NONE = new Trace() {};

    /** A gRPC call that has one. */
    interface Holder {
        Trace trace();
    }

    static Trace of(ServerCall<?, ?> call) {
        return call instanceof Holder holder ? holder.trace() : NONE;
    }

    /** Ends the call with this failure's reason. */
    default void fail(Failure failure) {}

    /** A worker has just given this reply, or has died. The times are from {@link System#nanoTime}. */
    default void job(Role role, long queued, long begun, Reply reply) {}
}
