package dev.kiln.app.telemetry;

import dev.kiln.engine.Engine;
import dev.kiln.engine.cache.Cache;
import dev.kiln.engine.cache.Tally;
import io.grpc.Metadata;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.quarkus.runtime.ShutdownEvent;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.ConfigProvider;
import org.jspecify.annotations.Nullable;

/** Gives each call on either port a {@link CallTrace}, and serves the metrics. */
@Singleton
public final class Telemetry {
    private final Cache cache;
    private volatile @Nullable Exporter exporter;
    private volatile boolean warm;

    Telemetry(Engine engine) {
        cache = engine.cache();
    }

    /** Sets up the export of spans, if an endpoint is given. Returns a line for a setting that is bad. */
    public List<String> start() {
        if (Stream.of("otel.exporter.otlp.endpoint", "otel.exporter.otlp.traces.endpoint")
                .noneMatch(name -> ConfigProvider.getConfig()
                        .getOptionalValue(name, String.class)
                        .isPresent())) {
            return List.of();
        }
        try {
            exporter = new Exporter();
            return List.of();
        } catch (RuntimeException e) {
            return List.of("OTEL_EXPORTER_OTLP_ENDPOINT, or another OTEL_* setting, is bad: " + e.getMessage());
        }
    }

    /** The server's calls to itself are over, and are left out of both metrics and traces. */
    public void markWarm() {
        Metrics.forgetWork();
        for (Tally tally : cache.tallies()) {
            Metrics.CACHE_SIZE.follow(tally::bytes, tally.tier());
            for (Tally.Event event : Tally.Event.values()) {
                long before = tally.count(event);
                Metrics.CACHE_EVENTS.follow(
                        () -> tally.count(event) - before,
                        tally.tier(),
                        event.name().toLowerCase(Locale.ROOT));
            }
        }
        warm = true;
    }

    /** The same service, with its calls traced. */
    public ServerServiceDefinition watch(ServerServiceDefinition service) {
        ServerServiceDefinition.Builder watched = ServerServiceDefinition.builder(service.getServiceDescriptor());
        service.getMethods().forEach(method -> watched.addMethod(watch(method)));
        return watched.build();
    }

    private <Q, A> ServerMethodDefinition<Q, A> watch(ServerMethodDefinition<Q, A> method) {
        String name = Objects.requireNonNull(method.getMethodDescriptor().getBareMethodName());
        return method.withServerCallHandler((call, headers) -> {
            CallTrace trace =
                    begin(name, "grpc", key -> headers.get(Metadata.Key.of(key, Metadata.ASCII_STRING_MARSHALLER)));
            return new TracedCall<>(call, trace).start(headers, method.getServerCallHandler());
        });
    }

    /** A route's first handler. */
    public void watch(String method, RoutingContext request) {
        CallTrace trace = begin(method, "rest", request.request()::getHeader);
        request.addEndHandler(end -> {
            if (end.succeeded()) {
                trace.succeed();
            } else {
                trace.cancel();
            }
        });
        request.put(CallTrace.KEY, trace).next();
    }

    private CallTrace begin(String method, String protocol, Function<String, @Nullable String> headers) {
        // A REST call ends after its answer has gone, so the warm-up's last one may end when the server is warm.
        if (!warm) {
            return CallTrace.NONE;
        }
        Exporter spans = exporter;
        return new CallTrace(method, protocol, spans == null ? null : spans.startCall(method, protocol, headers));
    }

    void addRoute(@Observes Router router) {
        router.get("/q/metrics")
                .blockingHandler(request -> request.response()
                        .putHeader(HttpHeaders.CONTENT_TYPE, PrometheusTextFormatWriter.CONTENT_TYPE)
                        .end(Buffer.buffer(Metrics.scrape())));
    }

    void stop(@Observes ShutdownEvent event) {
        Exporter spans = exporter;
        if (spans != null) {
            spans.close();
        }
    }
}
