package dev.kiln.engine.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Trace;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A gRPC call with one request and one answer. */
final class UnaryCall<R extends Message> extends GatedListener<ByteString> {
    /** One in the heap, and one in the transport's frames. */
    private static final int ANSWER_COPIES = 2;

    private final Gate gate;
    private final Rpc<?, R> rpc;
    private final ServerCall<ByteString, R> wire;
    private final AtomicBoolean closed = new AtomicBoolean();

    private @Nullable ByteString request;
    private volatile @Nullable Call call;

    UnaryCall(Gate gate, Rpc<?, R> rpc, ServerCall<ByteString, R> wire) {
        super(gate);
        this.gate = gate;
        this.rpc = rpc;
        this.wire = wire;
    }

    /** A second message is asked for so that it can be refused. */
    @Override
    void admitted(Caller admitted) {
        call = gate.newCall(admitted, Trace.of(wire));
        wire.request(2);
    }

    @Override
    void arriving(long bytes) {
        Objects.requireNonNull(call).arrive(bytes);
    }

    @Override
    void over() {
        if (call != null) {
            call.end();
        }
    }

    @Override
    public void onMessage(ByteString message) {
        if (request != null) {
            fail(new Failure(Reason.INVALID_REQUEST, "the call has more than one request"));
        }
        request = message;
    }

    @Override
    public void onHalfClose() {
        ByteString bytes = request;
        if (bytes == null || closed.get()) {
            fail(new Failure(Reason.INVALID_REQUEST, "the call has no request"));
            return;
        }
        request = null;
        Objects.requireNonNull(call)
                .run(
                        rpc.threadFor(bytes.size()),
                        bytes.size(),
                        () -> Footprint.ofProto(bytes, rpc.newRequest().getDescriptorForType()),
                        ANSWER_COPIES,
                        visit -> rpc.start(Wire.parse(bytes, rpc.newRequest()), visit),
                        this::answer,
                        this::fail);
    }

    private void answer(R response) {
        wire.sendHeaders(new Metadata());
        wire.sendMessage(response);
        closed.set(true);
        wire.close(Status.OK, new Metadata());
    }

    @Override
    void fail(Failure failure) {
        if (!closed.getAndSet(true)) {
            Wire.close(wire, failure);
        }
    }

    @Override
    void cancelled() {
        if (call != null) {
            call.leave();
        }
    }
}
