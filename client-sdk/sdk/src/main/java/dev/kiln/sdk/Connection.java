package dev.kiln.sdk;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A channel with the settings of its calls. Every unary call of both clients goes through {@link #send}. */
record Connection(
        Channel channel, CallOptions options, @Nullable Duration deadline, Runnable onClose) {
    Connection withDeadline(Duration deadline) {
        if (deadline.isNegative() || deadline.isZero()) {
            throw new IllegalArgumentException("a deadline must be positive, but is " + deadline);
        }
        return new Connection(channel, options, deadline, onClose);
    }

    /** A future that fails with {@link KilnException}, and that cancels the call if it is ended first. */
    <Q, A, T> CompletableFuture<T> send(MethodDescriptor<Q, A> method, Q request, Function<A, T> convert) {
        CallOptions sized = options.withMaxInboundMessageSize(Integer.MAX_VALUE);
        ClientCall<Q, A> call = channel.newCall(
                method,
                deadline == null
                        ? sized
                        : sized.withDeadlineAfter(TimeUnit.NANOSECONDS.convert(deadline), TimeUnit.NANOSECONDS));
        CompletableFuture<A> answer = new CompletableFuture<>();
        ClientCalls.asyncUnaryCall(call, request, new StreamObserver<A>() {
            private @Nullable A received;

            @Override
            public void onNext(A message) {
                received = message;
            }

            @Override
            public void onError(Throwable error) {
                answer.completeExceptionally(KilnException.from((StatusRuntimeException) error, channel.authority()));
            }

            @Override
            public void onCompleted() {
                if (received == null) {
                    onError(Status.INTERNAL
                            .withDescription("the server sent no answer")
                            .asRuntimeException());
                } else {
                    answer.complete(received);
                }
            }
        });
        CompletableFuture<T> result = answer.thenApply(convert);
        var unused = result.whenComplete((value, error) -> {
            if (!answer.isDone()) {
                call.cancel("the caller no longer waits", error);
            }
        });
        return result;
    }
}
