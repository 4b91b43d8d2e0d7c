package dev.kiln.app.endpoint;

import dev.kiln.app.telemetry.EngineMetrics;
import dev.kiln.app.telemetry.Metrics;
import dev.kiln.app.telemetry.Telemetry;
import dev.kiln.engine.Engine;
import dev.kiln.engine.pool.Pools;
import dev.kiln.engine.rpc.Drain;
import dev.kiln.v1.KilnServiceGrpc;
import grpc.health.v1.HealthOuterClass.HealthCheckResponse.ServingStatus;
import io.quarkus.grpc.runtime.health.GrpcHealthStorage;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Liveness;
import org.eclipse.microprofile.health.Readiness;

/** Readiness, at /q/health/ready and in gRPC's health service: up after the warm-up, while the pools have children and devices. */
@Readiness
@Singleton
public final class Health implements HealthCheck {
    private final Pools pools;
    private final Drain drain;
    private final GrpcHealthStorage grpc;
    private final Telemetry telemetry;
    private volatile boolean warm;

    Health(Engine engine, GrpcHealthStorage grpc, Telemetry telemetry) {
        pools = engine.pools();
        drain = engine.drain();
        this.grpc = grpc;
        this.telemetry = telemetry;
        Metrics.READY.follow(() -> ready() ? 1 : 0);
    }

    /** A container that has lost its GPU often finds it again after a restart. */
    @Produces
    @Liveness
    @Singleton
    static HealthCheck liveness(Engine engine) {
        return () -> HealthCheckResponse.named("new workers")
                .status(!engine.pools().stuck())
                .build();
    }

    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("workers")
                .status(ready())
                .withData("compilers", pools.compilers().live())
                .withData("executors", pools.executors().live())
                .build();
    }

    /** Quarkus has just set every service to SERVING. */
    void onStart(@Observes StartupEvent event) {
        publish();
    }

    void onChange(@Observes EngineMetrics.WorkersChanged event) {
        publish();
    }

    void markWarm() {
        telemetry.markWarm();
        warm = true;
        publish();
    }

    private boolean ready() {
        return !drain.isDraining() && warm && pools.ready();
    }

    /** Tells gRPC's health service what has changed. */
    public synchronized void publish() {
        ServingStatus status = ready() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING;
        grpc.setStatus(GrpcHealthStorage.DEFAULT_SERVICE_NAME, status);
        grpc.setStatus(KilnServiceGrpc.SERVICE_NAME, status);
    }
}
