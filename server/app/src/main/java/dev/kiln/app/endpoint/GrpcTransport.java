package dev.kiln.app.endpoint;

import dev.kiln.app.auth.Tls;
import dev.kiln.app.config.ServerSettings;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.quarkus.grpc.api.ServerBuilderCustomizer;
import io.quarkus.grpc.runtime.config.GrpcServerConfiguration;
import io.vertx.grpc.VertxServerBuilder;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeUnit;

/** Gives the gRPC port its request limit, its TLS, and pings that find a client that has vanished without a word. */
@Singleton
final class GrpcTransport implements ServerBuilderCustomizer<VertxServerBuilder> {
    /** Netty's own window and reads, a quarter of these, cost an upload more wake-ups and system calls. */
    private static final int WINDOW_BYTES = 4 << 20;

    private static final int READ_BYTES = 256 << 10;
    private static final int PING_SECONDS = 20;

    private final ServerSettings settings;
    private final Tls tls;

    GrpcTransport(ServerSettings settings, Tls tls) {
        this.tls = tls;
        this.settings = settings;
    }

    @Override
    public void customize(GrpcServerConfiguration configuration, VertxServerBuilder builder) {
        builder.maxInboundMessageSize(settings.engine.maxRequestSize);
        tls.forGrpc().ifPresent(builder.nettyBuilder()::sslContext);
        builder.nettyBuilder()
                .flowControlWindow(WINDOW_BYTES)
                .withChildOption(ChannelOption.RCVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(64, 2048, READ_BYTES))
                .keepAliveTime(PING_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(PING_SECONDS, TimeUnit.SECONDS)
                // The SDK pings a silent server too, and by default gRPC hangs up on that.
                .permitKeepAliveTime(PING_SECONDS / 2, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
        // Calls and workspaces that have begun go on, on the old connection.
        settings.maxConnectionAge.ifPresent(age ->
                builder.nettyBuilder().maxConnectionAge(TimeUnit.NANOSECONDS.convert(age), TimeUnit.NANOSECONDS));
    }
}
