package dev.kiln.app.endpoint;

import dev.kiln.app.telemetry.Telemetry;
import dev.kiln.engine.Engine;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import io.quarkus.grpc.GrpcService;

/** Puts the engine's service on the gRPC port. */
@GrpcService
public class GrpcEndpoint implements BindableService {
    private final Engine engine;
    private final Telemetry telemetry;

    GrpcEndpoint(Engine engine, Telemetry telemetry) {
        this.engine = engine;
        this.telemetry = telemetry;
    }

    @Override
    public ServerServiceDefinition bindService() {
        return telemetry.watch(engine.service(Schema.withErrors()));
    }
}
