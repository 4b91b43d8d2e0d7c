package dev.kiln.app.telemetry;

import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.Unit;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;

/**
 * Every metric. Anyone who can reach the port may read them, and each label value is kept for ever, so no label may hold
 * a caller's name or text.
 */
public final class Metrics {
    /** A value that its owner keeps, and that is read at each scrape. */
    public static final class Level {
        private final Map<List<String>, LongSupplier> sources = new ConcurrentHashMap<>();

        private Level(String name, String help, String... labels) {
            if (name.endsWith("_total")) {
                CounterWithCallback.builder()
                        .name(name)
                        .help(help)
                        .labelNames(labels)
                        .callback(counter -> read(counter::call))
                        .register(REGISTRY);
            } else {
                GaugeWithCallback.builder()
                        .name(name)
                        .help(help)
                        .labelNames(labels)
                        .callback(gauge -> read(gauge::call))
                        .register(REGISTRY);
            }
        }

        private void read(BiConsumer<Long, String[]> sample) {
            sources.forEach((labels, source) -> sample.accept(source.getAsLong(), labels.toArray(String[]::new)));
        }

        /** Reads the value with these labels from {@code source}, from now on. */
        public void follow(LongSupplier source, String... labels) {
            sources.put(List.of(labels), source);
        }
    }

    private static final PrometheusRegistry REGISTRY = new PrometheusRegistry();
    private static final double[] SECONDS = {
        0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300
    };

    public static final Level READY = new Level("kiln_ready", "1 while the server is ready, and else 0.");
    static final Level WORKERS =
            new Level("kiln_workers", "Compilers and executors that are idle, busy or starting.", "pool", "state");
    static final Level QUEUE_LENGTH = new Level("kiln_queue_length", "Requests that wait for a worker.", "pool");
    static final Level WORKSPACES = new Level("kiln_workspaces", "Open workspaces.");
    static final Level HELD_MEMORY =
            new Level("kiln_held_memory_bytes", "What callers hold, on the host and on all devices.", "side");
    static final Level DEVICE_MEMORY = new Level("kiln_device_memory_bytes", "A GPU's memory.", "device");
    static final Level DEVICE_MEMORY_USED = new Level(
            "kiln_device_memory_used_bytes", "What all processes use of a GPU's memory, by its driver.", "device");
    static final Level CACHE_SIZE = new Level("kiln_cache_size_bytes", "What a tier of the cache holds.", "tier");
    static final Level CACHE_EVENTS =
            new Level("kiln_cache_events_total", "Hits, misses, writes and failures of the cache.", "tier", "event");

    private static final Counter REQUESTS =
            counter("kiln_requests_total", "Calls that have ended.", "method", "protocol", "outcome");
    private static final Counter RESTARTS =
            counter("kiln_worker_restarts_total", "Workers that ended while the server ran.", "pool", "cause");

    private static final Histogram REQUEST_TIME =
            times("kiln_request_duration_seconds", "A call's time in the server.", "method");
    private static final Histogram QUEUE_TIME =
            times("kiln_queue_duration_seconds", "A request's wait for a worker.", "pool");
    private static final Histogram WORK_TIME =
            times("kiln_work_duration_seconds", "A request's time with its worker.", "pool");
    private static final Histogram STAGE_TIME =
            times("kiln_stage_duration_seconds", "The time of one stage of a compile or a run.", "stage");

    private Metrics() {}

    /** Counts from zero, since Prometheus sees no increase in a series' first value. */
    static void expectRestarts(String pool, String cause) {
        RESTARTS.initLabelValues(pool, cause);
    }

    static void restart(String pool, String cause) {
        RESTARTS.labelValues(pool, cause).inc();
    }

    static void request(String method, String protocol, String outcome, long nanos) {
        REQUESTS.labelValues(method, protocol, outcome).inc();
        REQUEST_TIME.labelValues(method).observe(Unit.nanosToSeconds(nanos));
    }

    static void job(String pool, long queueNanos, long workNanos) {
        QUEUE_TIME.labelValues(pool).observe(Unit.nanosToSeconds(queueNanos));
        WORK_TIME.labelValues(pool).observe(Unit.nanosToSeconds(workNanos));
    }

    static void stage(String stage, long nanos) {
        STAGE_TIME.labelValues(stage).observe(Unit.nanosToSeconds(nanos));
    }

    static void forgetWork() {
        List.of(QUEUE_TIME, WORK_TIME, STAGE_TIME).forEach(Histogram::clear);
    }

    /** All of them, in Prometheus's text format. */
    static byte[] scrape() {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, REGISTRY.scrape());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toByteArray();
    }

    private static Counter counter(String name, String help, String... labels) {
        return Counter.builder()
                .name(name)
                .help(help)
                .labelNames(labels)
                .withoutExemplars()
                .register(REGISTRY);
    }

    private static Histogram times(String name, String help, String label) {
        return Histogram.builder()
                .name(name)
                .help(help)
                .labelNames(label)
                .classicOnly()
                .classicUpperBounds(SECONDS)
                .withoutExemplars()
                .register(REGISTRY);
    }
}
