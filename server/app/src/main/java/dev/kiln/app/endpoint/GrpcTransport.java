package dev.kiln.app.endpoint;

import dev.kiln.app.auth.Tls;
import dev.kiln.app.config.Settings;
import io.quarkus.grpc.api.ServerBuilderCustomizer;
import io.quarkus.grpc.runtime.config.GrpcServerConfiguration;
import io.vertx.grpc.VertxServerBuilder;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeUnit;

/** Gives the gRPC port its request limit, its TLS, and pings that find a client that has vanished without a word. */
@Singleton
final class GrpcTransport implements ServerBuilderCustomizer<VertxServerBuilder> {
    private static final int PING_SECONDS = 20;

    private final Settings settings;
    private final Tls tls;

    GrpcTransport(Settings settings, Tls tls) {
        this.tls = tls;
        this.settings = settings;
    }

    @Override
    public void customize(GrpcServerConfiguration configuration, VertxServerBuilder builder) {
        builder.maxInboundMessageSize(Math.clamp(settings.maxRequestSize().asLongValue(), 0, Integer.MAX_VALUE));
        tls.forGrpc().ifPresent(builder.nettyBuilder()::sslContext);
        builder.nettyBuilder()
                .keepAliveTime(PING_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(PING_SECONDS, TimeUnit.SECONDS)
                .permitKeepAliveTime(PING_SECONDS / 2, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
    }
}
