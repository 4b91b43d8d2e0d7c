package dev.kiln.engine.rpc;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Trace;
import dev.kiln.engine.caller.Visit;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.logging.Level;
import java.util.logging.Logger;

/** One request on either port: it ends with one answer or one failure, unless its caller has left. */
public final class Call {
    private static final Logger LOG = Logger.getLogger(Call.class.getName());

    private final CompletableFuture<Boolean> left = new CompletableFuture<>();

    private final Caller caller;

    private final Heap heap;
    private final Trace trace;

    Call(Caller caller, Heap heap, Trace trace) {
        this.trace = trace;
        this.heap = heap;
        this.caller = caller;
    }

    /** The caller has cancelled, hung up or run out of time. */
    public void leave() {
        left.complete(true);
    }

    /** Starts {@code work} on {@code thread}, if there is room for a request of that size and footprint. */
    public <T> void run(
            Executor thread,
            int requestBytes,
            LongSupplier footprint,
            Function<Visit, CompletionStage<T>> work,
            Consumer<T> answer,
            Consumer<Failure> fail) {
        var _ = CompletableFuture.completedFuture(true)
                .thenComposeAsync(_ -> start(heap.take(caller, requestBytes, footprint), work), thread)
                .thenAccept(answer)
                .whenComplete((_, problem) -> {
                    if (problem != null && !left.isDone()) {
                        fail.accept(asFailure(problem));
                    }
                });
    }

    private <T> CompletionStage<T> start(Heap.Share share, Function<Visit, CompletionStage<T>> work) {
        return CompletableFuture.completedFuture(new Visit(caller, left, trace))
                .thenCompose(work)
                .whenComplete((_, _) -> share.close());
    }

    public static Failure asFailure(Throwable problem) {
        return switch (problem) {
            case Failure failure -> failure;
            case CompletionException wrapper when wrapper.getCause() != null -> asFailure(wrapper.getCause());
            case OutOfMemoryError _ ->
                new Failure(Reason.OUT_OF_MEMORY, "the server has too little memory for this request");
            default -> {
                LOG.log(Level.SEVERE, "A request met a bug", problem);
                yield new Failure(Reason.INTERNAL_ERROR, "a bug in Kiln; the server's log has more: " + problem);
            }
        };
    }
}
