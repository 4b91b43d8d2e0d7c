package dev.kiln.app.endpoint;

import dev.kiln.app.auth.Tls;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.engine.rpc.Arrivals;
import io.grpc.InternalServer;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.quarkus.grpc.api.ServerBuilderCustomizer;
import io.quarkus.grpc.runtime.config.GrpcServerConfiguration;
import io.vertx.grpc.VertxServerBuilder;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Gives the gRPC port its request limit, its TLS, and pings that find a client that has vanished without a word. */
@Singleton
public final class GrpcTransport implements ServerBuilderCustomizer<VertxServerBuilder> {
    /** Netty's own window and reads, a quarter of these, cost an upload more wake-ups and system calls. */
    private static final int WINDOW_BYTES = 4 << 20;

    private static final int READ_BYTES = 256 << 10;
    private static final int PING_SECONDS = 20;

    private final ServerSettings settings;
    private final Tls tls;
    private volatile @Nullable Server server;

    GrpcTransport(ServerSettings settings, Tls tls) {
        this.tls = tls;
        this.settings = settings;
    }

    @Override
    public void customize(GrpcServerConfiguration configuration, VertxServerBuilder builder) {
        builder.maxInboundMessageSize(settings.engine.maxRequestSize);
        builder.nettyBuilder().addStreamTracerFactory(Arrivals.FACTORY).intercept(new ServerInterceptor() {
            // Quarkus keeps the server to itself.
            @Override
            public <Q, A> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
                server = InternalServer.SERVER_CONTEXT_KEY.get();
                return next.startCall(call, headers);
            }
        });
        builder.nettyBuilder()
                .protocolNegotiator(new FrameBuffers(tls.forGrpc()))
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

    /** Sends GOAWAY, and waits for the clients to hang up. Quarkus stops its executor first, and so resets the calls that are on their way. */
    public void close(Duration patience) throws InterruptedException {
        Server called = server;
        if (called != null) {
            var _ = called.shutdown().awaitTermination(patience.toNanos(), TimeUnit.NANOSECONDS);
        }
    }
}
