package dev.kiln.engine.rpc;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import dev.kiln.internal.Failure;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import org.jspecify.annotations.Nullable;

/** A gRPC call that asks for no message until the gate has admitted its caller. */
abstract class GatedListener<Q> extends ServerCall.Listener<Q> {

    private final Gate gate;

    GatedListener(Gate gate) {
        this.gate = gate;
    }

    final GatedListener<Q> enter(@Nullable Right right, ServerCall<?, ?> call, Metadata headers) {
        Arrivals.follow(bytes -> {
            try {
                arriving(bytes);
            } catch (Failure refusal) {
                fail(refusal);
            }
        });
        gate.enter(
                right,
                headers.get(KilnService.AUTHORIZATION),
                call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION),
                this::admitted,
                this::fail);
        return this;
    }

    abstract void admitted(Caller caller);

    /** So much of the next message has come. Throws if there is no room for it. */
    abstract void arriving(long bytes);

    /** Frees what it held, once it is over in any way. */
    abstract void over();

    abstract void fail(Failure failure);

    /** The client has cancelled, hung up or run out of time. */
    abstract void cancelled();

    @Override
    public final void onCancel() {
        try {
            cancelled();
        } finally {
            over();
            gate.leave();
        }
    }

    @Override
    public final void onComplete() {
        over();
        gate.leave();
    }
}
