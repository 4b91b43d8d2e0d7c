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
        gate.enter(
                right,
                headers.get(KilnService.AUTHORIZATION),
                call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION),
                this::admitted,
                this::fail);
        return this;
    }

    abstract void admitted(Caller caller);

    abstract void fail(Failure failure);

    /** The client has cancelled, hung up or run out of time. */
    abstract void cancelled();

    @Override
    public final void onCancel() {
        try {
            cancelled();
        } finally {
            gate.leave();
        }
    }

    @Override
    public final void onComplete() {
        gate.leave();
    }
}
