package dev.kiln.engine.rpc;

import com.google.protobuf.Message;
import dev.kiln.engine.caller.Right;
import dev.kiln.engine.caller.Visit;
import io.grpc.MethodDescriptor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * One method of the API, as both ports serve it.
 *
 * @param path in Vert.x's syntax, where {@code :name} fills the request's field of that name
 * @param right null if every caller may use it
 */
public record Rpc<Q extends Message, R extends Message>(
        MethodDescriptor<Q, R> method,
        String verb,
        String path,
        @Nullable Right right,
        boolean blocks,
        BiFunction<Q, Visit, CompletionStage<R>> work) {
    /** A request this small takes a moment to parse and digest, and fits in a socket's buffer. */
    static final int SMALL_BYTES = 64 << 10;

    static <Q extends Message, R extends Message> Rpc<Q, R> async(
            MethodDescriptor<Q, R> method,
            String verb,
            String path,
            @Nullable Right right,
            BiFunction<Q, Visit, CompletionStage<R>> work) {
        return new Rpc<>(method, verb, path, right, false, work);
    }

    static <Q extends Message, R extends Message> Rpc<Q, R> blocking(
            MethodDescriptor<Q, R> method,
            String verb,
            String path,
            @Nullable Right right,
            BiFunction<Q, Visit, R> work) {
        return new Rpc<>(
                method,
                verb,
                path,
                right,
                true,
                (request, visit) -> CompletableFuture.completedFuture(work.apply(request, visit)));
    }

    /** Otherwise its request is in the URL. */
    public boolean hasBody() {
        return verb.equals("POST");
    }

    /** Quick work stays on the event loop, which saves waking a thread. */
    public Executor threadFor(int requestBytes) {
        return blocks || requestBytes > SMALL_BYTES ? Thread::startVirtualThread : Runnable::run;
    }

    public Message.Builder newRequest() {
        return marshaller().getMessagePrototype().newBuilderForType();
    }

    public CompletionStage<R> start(Message.Builder request, Visit visit) {
        return work.apply(marshaller().getMessageClass().cast(request.build()), visit);
    }

    private MethodDescriptor.PrototypeMarshaller<Q> marshaller() {
        return (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
    }
}
