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
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;

/** One request on either port: it ends with one answer or one failure, unless its caller has left. */
public final class Call {
    private static final Logger LOG = Logger.getLogger(Call.class.getName());

    private final CompletableFuture<Boolean> left = new CompletableFuture<>();

    private final Caller caller;

    private final Heap.Share share;
    private final Trace trace;

    Call(Caller caller, Heap heap, Trace trace) {
        this.trace = trace;
        share = heap.open(caller);
        this.caller = caller;
    }

    /** The caller has cancelled, hung up or run out of time. */
    public void leave() {
        left.complete(true);
    }

    /** Its body has reached this size, or is known to. Throws if there is no room for that. */
    public void arrive(long bytes) {
        share.arrive(bytes);
    }

    /** The answer has gone out, or never will. */
    public void end() {
        share.close();
    }

    /** Starts {@code work} on {@code thread}, if there is room for a request of that size and footprint. Its answer's tensors take {@code answerCopies} times their size. */
    public <T> void run(
            Executor thread,
            int requestBytes,
            Supplier<Footprint> footprint,
            int answerCopies,
            Function<Visit, CompletionStage<T>> work,
            Consumer<T> answer,
            Consumer<Failure> fail) {
        var _ = CompletableFuture.completedFuture(true)
                .thenComposeAsync(
                        _ -> {
                            share.parse(requestBytes, footprint);
                            return work.apply(
                                    new Visit(caller, left, trace, bytes -> share.answer(bytes * answerCopies)));
                        },
                        thread)
                .thenAccept(answer)
                .whenComplete((_, problem) -> {
                    if (problem != null && !left.isDone()) {
                        fail.accept(asFailure(problem));
                    }
                });
    }

    public static Failure asFailure(Throwable problem) {
        return switch (problem) {
            case Failure failure -> failure;
            case CompletionException wrapper when wrapper.getCause() != null -> asFailure(wrapper.getCause());
            case OutOfMemoryError error -> Heap.exhausted(error);
            default -> {
                LOG.log(Level.SEVERE, "A request met a bug", problem);
                yield new Failure(Reason.INTERNAL_ERROR, "a bug in Kiln; the server's log has more: " + problem);
            }
        };
    }
}
