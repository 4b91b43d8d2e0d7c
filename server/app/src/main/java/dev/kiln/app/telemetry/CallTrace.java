package dev.kiln.app.telemetry;

import dev.kiln.engine.caller.Trace;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Nanos;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Ran;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.StageTime;
import dev.kiln.v1.RunCost;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.AttributesBuilder;
import io.vertx.ext.web.RoutingContext;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One call, as telemetry sees it. It always counts in the metrics, and it has spans only if it is sampled. */
public final class CallTrace implements Trace {
    /** For work that belongs to no call, or to one that began before the server was warm. */
    public static final CallTrace NONE = new CallTrace("", "", null);

    static final String KEY = CallTrace.class.getName();

    private static final String OK = "OK";
    private static final int MAX_KERNEL_NAMES = 32;

    private final String method;
    private final String protocol;
    private final @Nullable Spans spans;
    private final long start = System.nanoTime();
    private final AtomicBoolean ended = new AtomicBoolean();

    CallTrace(String method, String protocol, @Nullable Spans spans) {
        this.method = method;
        this.protocol = protocol;
        this.spans = spans;
    }

    public static CallTrace of(RoutingContext request) {
        return request.get(KEY, NONE);
    }

    @Override
    public void fail(Failure failure) {
        end(failure.reason().name());
    }

    void succeed() {
        end(OK);
    }

    void cancel() {
        end("CANCELLED");
    }

    /** Only the first outcome counts. */
    void end(String outcome) {
        if (this == NONE || ended.getAndSet(true)) {
            return;
        }
        long now = System.nanoTime();
        Metrics.request(method, protocol, outcome, now - start);
        if (spans != null) {
            spans.end(now, outcome.equals(OK) ? null : outcome);
        }
    }

    @Override
    public void job(Role role, long queued, long begun, Reply reply) {
        long now = System.nanoTime();
        Metrics.job(role.toString(), begun - queued, now - begun);
        Spans work = null;
        if (spans != null) {
            spans.add("queue", queued, begun, Attributes.empty());
            work = spans.start(role.toString(), begun);
        }
        // A program can forge its executor's reply, so stages' names, which become labels, are taken only from
        // compilers.
        if (role == Role.COMPILER) {
            compileStages(reply, work, begun);
        } else if (reply.hasRan()) {
            runStages(reply.getRan(), work, begun);
        }
        if (work != null) {
            work.end(
                    now,
                    switch (reply.getOutcomeCase()) {
                        case FAILED -> reply.getFailed().getReason();
                        case OUTCOME_NOT_SET -> "WORKER_DIED";
                        default -> null;
                    });
        }
    }

    private static void compileStages(Reply reply, @Nullable Spans work, long begun) {
        long at = begun;
        for (StageTime stage : reply.getStagesList()) {
            // What follows a colon is the name of the caller's module.
            int colon = stage.getName().indexOf(':');
            String name = colon < 0 ? stage.getName() : stage.getName().substring(0, colon);
            Metrics.stage(name, stage.getNanos());
            if (work != null) {
                Attributes module = colon < 0
                        ? Attributes.empty()
                        : Attributes.builder()
                                .put("kiln.module", stage.getName().substring(colon + 1))
                                .build();
                work.add(name, at, at + stage.getNanos(), module);
            }
            at += stage.getNanos();
        }
    }

    /** Timing each launch would make the host wait for it, so a run has only totals, which are laid end to end. */
    private static void runStages(Ran ran, @Nullable Spans work, long begun) {
        RunCost cost = ran.getCost();
        long loaded = begun + Nanos.of(cost.getCompileTime());
        long copied = loaded + Nanos.of(cost.getTransferTime());
        long done = copied + Nanos.of(cost.getDeviceTime());
        Metrics.stage("load", loaded - begun);
        Metrics.stage("transfer", copied - loaded);
        Metrics.stage("device", done - copied);
        if (work == null) {
            return;
        }
        work.add("load", begun, loaded, Attributes.empty());
        work.add(
                "transfer",
                loaded,
                copied,
                Attributes.builder()
                        .put("kiln.bytes_to_device", cost.getBytesToDevice())
                        .put("kiln.bytes_from_device", cost.getBytesFromDevice())
                        .build());
        AttributesBuilder launches = Attributes.builder();
        ran.getLaunchesMap().entrySet().stream()
                .limit(MAX_KERNEL_NAMES)
                .forEach(kernel -> launches.put("kiln.launches." + kernel.getKey(), kernel.getValue()));
        work.add("device", copied, done, launches.build());
    }
}
