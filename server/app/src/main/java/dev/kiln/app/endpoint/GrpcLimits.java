package dev.kiln.app.endpoint;

import dev.kiln.app.config.Settings;
import io.quarkus.grpc.api.ServerBuilderCustomizer;
import io.quarkus.grpc.runtime.config.GrpcServerConfiguration;
import io.vertx.grpc.VertxServerBuilder;
import jakarta.inject.Singleton;

/** Gives the gRPC port the request limit. Quarkus's own setting for it takes no unit. */
@Singleton
final class GrpcLimits implements ServerBuilderCustomizer<VertxServerBuilder> {
    private final Settings settings;

    GrpcLimits(Settings settings) {
        this.settings = settings;
    }

    @Override
    public void customize(GrpcServerConfiguration configuration, VertxServerBuilder builder) {
        builder.maxInboundMessageSize(Math.clamp(settings.maxRequestSize().asLongValue(), 0, Integer.MAX_VALUE));
    }
}
