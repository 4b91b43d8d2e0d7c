package dev.kiln.sdk;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Channels with the settings of their calls. Every unary call of both clients goes through {@link #send}. */
record Connection(
        Replicas replicas,
        int maxAttempts,
        CallOptions options,
        @Nullable Duration deadline,
        SentPrograms programs) {
    Connection(Replicas replicas, int maxAttempts, CallOptions options) {
        this(replicas, maxAttempts, options, null, new SentPrograms());
    }

    Connection withDeadline(Duration deadline) {
        if (deadline.isNegative() || deadline.isZero()) {
            throw new IllegalArgumentException("a deadline must be positive, but is " + deadline);
        }
        return new Connection(replicas, maxAttempts, options, deadline, programs);
    }

    /** One on which all calls together must end by the time that a call begun now must. */
    Connection fromNow() {
        if (deadline == null) {
            return this;
        }
        CallOptions timed = options.withDeadlineAfter(TimeUnit.NANOSECONDS.convert(deadline), TimeUnit.NANOSECONDS);
        return new Connection(replicas, maxAttempts, timed, null, programs);
    }

    /** A future that fails with {@link KilnException}, and that cancels the call if it is ended first. */
    <Q, A, T> CompletableFuture<T> send(MethodDescriptor<Q, A> method, Q request, Function<A, T> convert) {
        CallOptions sized = fromNow().options.withMaxInboundMessageSize(Integer.MAX_VALUE);
        CompletableFuture<A> answer = new Attempts<>(replicas, maxAttempts, method, sized, request).answer;
        return cancelling(answer.thenApply(convert), answer);
    }

    /** The result, whose end also ends the work that it waits for. */
    static <T> CompletableFuture<T> cancelling(CompletableFuture<T> result, CompletableFuture<?> work) {
        var unused = result.whenComplete((value, error) -> work.cancel(false));
        return result;
    }

    /** Opens a stream on the first replica that takes it. There is no pause between the tries. */
    <T> T open(Function<Channel, T> opening) {
        Channel channel = null;
        for (int attempt = 1; ; attempt++) {
            channel = replicas.next(channel);
            try {
                return opening.apply(channel);
            } catch (KilnException failure) {
                boolean free = Attempts.isFreeRefusal(failure, replicas, maxAttempts);
                if (attempt >= maxAttempts + (free ? Attempts.FREE_REFUSALS : 0) || !Attempts.lostReplica(failure)) {
                    throw failure;
                }
            }
        }
    }
}
