package dev.kiln.app.telemetry;

import dev.kiln.engine.caller.Trace;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;

/** A gRPC call that carries its trace, and ends it. */
final class TracedCall<Q, A> extends SimpleForwardingServerCall<Q, A> implements Trace.Holder {
    private final CallTrace trace;

    TracedCall(ServerCall<Q, A> call, CallTrace trace) {
        super(call);
        this.trace = trace;
    }

    @Override
    public Trace trace() {
        return trace;
    }

    Listener<Q> start(Metadata headers, ServerCallHandler<Q, A> handler) {
        return new SimpleForwardingServerCallListener<>(handler.startCall(this, headers)) {
            @Override
            public void onCancel() {
                trace.cancel();
                super.onCancel();
            }

            // Unless the call was closed, gRPC itself has refused a message.
            @Override
            public void onComplete() {
                trace.cancel();
                super.onComplete();
            }
        };
    }

    @Override
    public void close(Status status, Metadata trailers) {
        trace.end(status.getCode().name());
        super.close(status, trailers);
    }
}
