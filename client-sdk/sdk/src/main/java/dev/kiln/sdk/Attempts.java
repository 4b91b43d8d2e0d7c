package dev.kiln.sdk;

import dev.kiln.internal.Reason;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One unary call, made again on the next replica for as long as replicas are lost. Such a call leaves no state on a
 * server, so it is safe to repeat. gRPC's own retries would not do: they stop once an answer has begun to arrive.
 */
final class Attempts<Q, A> {
    /**
     * A replica that is stopping refuses calls at once, and gRPC cannot be told to pass over one host of a name. So this
     * many refusals cost a call no attempt and no pause.
     */
    static final int FREE_REFUSALS = 12;

    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 5000;

    /** Fails with {@link KilnException}. Ending it from outside cancels the call. */
    final CompletableFuture<A> answer = new CompletableFuture<>();

    private final Replicas replicas;
    private final int allowed;
    private final MethodDescriptor<Q, A> method;
    private final CallOptions options;
    private final Q request;
    private final Executor asCaller = callersContext();
    private final AtomicInteger refusals = new AtomicInteger();

    Attempts(Replicas replicas, int allowed, MethodDescriptor<Q, A> method, CallOptions options, Q request) {
        this.replicas = replicas;
        this.allowed = allowed;
        this.method = method;
        this.options = options;
        this.request = request;
        attempt(1, null);
    }

    /** Whether another replica, or this one later, may well answer. A connection that breaks is not always UNAVAILABLE. */
    static boolean lostReplica(KilnException failure) {
        Throwable status = failure.getCause();
        return failure.code() == Status.Code.UNAVAILABLE
                || (status != null && status.getCause() instanceof IOException)
                || (failure.reason().isEmpty()
                        && String.valueOf(failure.getMessage()).contains("RST_STREAM"));
    }

    /** Runs a later try at once, under this thread's gRPC context and span. */
    static Executor callersContext() {
        return io.opentelemetry.context.Context.current().wrap(Context.current().fixedContextExecutor(Runnable::run));
    }

    /** Whether this failure may count among the {@link #FREE_REFUSALS}, for a call that is allowed so many attempts. */
    static boolean isFreeRefusal(KilnException failure, Replicas replicas, int allowed) {
        return allowed > 1 && failure.reason().equals(Reason.SERVER_UNAVAILABLE.name()) && replicas.hasSeveralHosts();
    }

    private void attempt(int number, @Nullable Channel failed) {
        if (answer.isDone()) {
            return;
        }
        Channel channel = replicas.next(failed);
        ClientCall<Q, A> call = channel.newCall(method, options);
        ClientCalls.asyncUnaryCall(call, request, new StreamObserver<A>() {
            private @Nullable A received;

            @Override
            public void onNext(A message) {
                received = message;
            }

            @Override
            public void onError(Throwable error) {
                replicas.reached(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
                retryOrFail(number, channel, KilnException.from((StatusRuntimeException) error, channel.authority()));
            }

            @Override
            public void onCompleted() {
                replicas.reached(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
                if (received == null) {
                    onError(Status.INTERNAL
                            .withDescription("the server sent no answer")
                            .asRuntimeException());
                } else {
                    answer.complete(received);
                }
            }
        });
        var unused = answer.whenComplete((value, error) -> {
            if (answer.isCancelled()) {
                call.cancel("the caller no longer waits", error);
            }
        });
    }

    private void retryOrFail(int number, Channel channel, KilnException failure) {
        if (isFreeRefusal(failure, replicas, allowed) && refusals.incrementAndGet() <= FREE_REFUSALS) {
            asCaller.execute(() -> attempt(number, channel));
            return;
        }
        if (number >= allowed || !lostReplica(failure) || replicas.isClosed()) {
            answer.completeExceptionally(failure);
            return;
        }
        replicas.reconnect();
        CompletableFuture.delayedExecutor(pauseMillis(number), TimeUnit.MILLISECONDS, asCaller)
                .execute(() -> attempt(number + 1, channel));
    }

    /** None before the first try of another replica, and none past the deadline. */
    private long pauseMillis(int failures) {
        int pauses = replicas.hasSeveralHosts() ? failures - 1 : failures;
        double millis = pauses == 0 ? 0 : Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * Math.pow(4, pauses - 1));
        long jittered = (long) (millis * ThreadLocalRandom.current().nextDouble(0.8, 1.2));
        Deadline deadline = options.getDeadline();
        return deadline == null ? jittered : Math.min(jittered, deadline.timeRemaining(TimeUnit.MILLISECONDS) + 1);
    }
}
