package dev.kiln.app.telemetry;

import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** OpenTelemetry's SDK, set up by its standard variables. Without an endpoint, neither this class nor the SDK is loaded. */
final class Exporter {
    private static final int FLUSH_SECONDS = 2;

    private static final TextMapGetter<Function<String, @Nullable String>> HEADERS = new TextMapGetter<>() {
        // The W3C formats look headers up by name.
        @Override
        public Iterable<String> keys(Function<String, @Nullable String> headers) {
            return List.of();
        }

        @Override
        public @Nullable String get(@Nullable Function<String, @Nullable String> headers, String name) {
            return headers == null ? null : headers.apply(name);
        }
    };

    private final OpenTelemetrySdk sdk;
    private final Tracer tracer;

    Exporter() {
        sdk = AutoConfiguredOpenTelemetrySdk.builder()
                .addPropertiesSupplier(() -> Map.of(
                        "otel.service.name", "kiln",
                        "otel.exporter.otlp.protocol", "http/protobuf",
                        "otel.metrics.exporter", "none",
                        "otel.logs.exporter", "none"))
                // Calls are still draining when a hook would run.
                .disableShutdownHook()
                .build()
                .getOpenTelemetrySdk();
        tracer = sdk.getTracer("dev.kiln");
    }

    @Nullable
    Spans startCall(String method, String protocol, Function<String, @Nullable String> headers) {
        Context caller = sdk.getPropagators().getTextMapPropagator().extract(Context.root(), headers, HEADERS);
        return Spans.ofCall(tracer, caller, method, protocol);
    }

    /** Sends the last spans, unless the collector is slow. */
    void close() {
        sdk.shutdown().join(FLUSH_SECONDS, TimeUnit.SECONDS);
    }
}
