package dev.kiln.sdk;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;

/** Makes a span for each call, below the calling thread's current one, and names it to the server as a parent. */
final class Tracing implements ClientInterceptor {
    private final Tracer tracer;

    Tracing(OpenTelemetry openTelemetry) {
        tracer = openTelemetry.getTracer("dev.kiln.sdk");
    }

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        Context parent = Context.current();
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            public void start(Listener<A> listener, Metadata headers) {
                Span span = tracer.spanBuilder(method.getFullMethodName())
                        .setParent(parent)
                        .setSpanKind(SpanKind.CLIENT)
                        .setAttribute("rpc.system", "grpc")
                        .setAttribute("rpc.service", String.valueOf(method.getServiceName()))
                        .setAttribute("rpc.method", String.valueOf(method.getBareMethodName()))
                        .startSpan();
                W3CTraceContextPropagator.getInstance()
                        .inject(
                                parent.with(span),
                                headers,
                                (carrier, name, value) ->
                                        headers.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), value));
                super.start(ending(span, parent, listener), headers);
            }
        };
    }

    private static <A> ClientCall.Listener<A> ending(Span span, Context parent, ClientCall.Listener<A> listener) {
        return new SimpleForwardingClientCallListener<>(listener) {
            @Override
            public void onClose(Status status, Metadata trailers) {
                if (!status.isOk()) {
                    span.setAttribute("error.type", status.getCode().name()).setStatus(StatusCode.ERROR);
                }
                span.end();
                // A program that is sent again starts from here, and belongs below the same span.
                parent.wrap(() -> super.onClose(status, trailers)).run();
            }
        };
    }
}
