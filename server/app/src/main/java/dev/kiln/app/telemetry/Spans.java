package dev.kiln.app.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.kiln.v1.KilnServiceGrpc;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * An open span, below which others are added after the fact. All times are from {@link System#nanoTime}.
 *
 * @param epoch what to add to such a time to have nanoseconds since 1970
 */
record Spans(Tracer tracer, Span span, long epoch) {
    /** A call's span, which starts now; null if the call is not sampled. */
    static @Nullable Spans ofCall(Tracer tracer, Context caller, String method, String protocol) {
        Instant now = Instant.now();
        long epoch = ChronoUnit.NANOS.between(Instant.EPOCH, now) - System.nanoTime();
        Span span = tracer.spanBuilder(KilnServiceGrpc.SERVICE_NAME + "/" + method)
                .setParent(caller)
                .setSpanKind(SpanKind.SERVER)
                .setAttribute("rpc.system", protocol)
                .setAttribute("rpc.service", KilnServiceGrpc.SERVICE_NAME)
                .setAttribute("rpc.method", method)
                .setStartTimestamp(now)
                .startSpan();
        return span.isRecording() ? new Spans(tracer, span, epoch) : null;
    }

    Spans start(String name, long time) {
        Span child = tracer.spanBuilder(name)
                .setParent(Context.root().with(span))
                .setStartTimestamp(epoch + time, NANOSECONDS)
                .startSpan();
        return new Spans(tracer, child, epoch);
    }

    void add(String name, long from, long to, Attributes attributes) {
        Spans child = start(name, from);
        child.span.setAllAttributes(attributes);
        child.end(to, null);
    }

    /** An error's message is left out, since it may quote the caller's program. */
    void end(long time, @Nullable String error) {
        if (error != null) {
            span.setAttribute("error.type", error).setStatus(StatusCode.ERROR);
        }
        span.end(epoch + time, NANOSECONDS);
    }
}
