package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.ClientInterceptor;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.opentelemetry.api.OpenTelemetry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sets up a {@link KilnClient}'s connection. Start at {@link KilnClient#builder}. */
public final class ClientBuilder {
    /** Diagnostics travel in trailers, of which gRPC takes only 8 KiB by default. */
    private static final int MAX_TRAILER_BYTES = 1 << 20;

    private static final int KEEP_ALIVE_SECONDS = 30;

    private static final Pattern ADDRESS = Pattern.compile("[^/,\\s]+:\\d+");
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(localhost|127(\\.\\d+){3}|\\[::1]):\\d+");

    /** RFC 6750's b64token. */
    private static final Pattern TOKEN = Pattern.compile("[\\w.~+/-]+=*");

    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private final List<String> addresses;
    private TlsChannelCredentials.@Nullable Builder tls;
    private @Nullable Supplier<String> tokens;
    private List<ClientInterceptor> tracing = List.of();
    private int maxAttempts = 4;
    private Consumer<ManagedChannelBuilder<?>> adjust = channel -> {};

    ClientBuilder(String address) {
        addresses = List.of(requireNonNull(address, "address").split("\\s*,\\s*", -1));
        for (String each : addresses) {
            if (!ADDRESS.matcher(each).matches()) {
                throw new IllegalArgumentException(
                        "an address is HOST:PORT, such as localhost:9000, not '" + each + "'");
            }
        }
    }

    /** Uses TLS, and trusts the JVM's certificate authorities. */
    public ClientBuilder tls() {
        tls = secured();
        return this;
    }

    /** Uses TLS, and trusts only the certificates in this PEM file. */
    public ClientBuilder tls(Path trustedCertificates) {
        try {
            secured().trustManager(trustedCertificates.toFile());
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read the certificates in " + trustedCertificates, e);
        }
    }

    /** Uses TLS, and shows the server this certificate chain. Both files are PEM, and the key is unencrypted PKCS #8. */
    public ClientBuilder clientCertificate(Path certificate, Path key) {
        try {
            secured().keyManager(certificate.toFile(), key.toFile());
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read " + certificate + " and " + key, e);
        }
    }

    private TlsChannelCredentials.Builder secured() {
        if (tls == null) {
            tls = TlsChannelCredentials.newBuilder();
        }
        return tls;
    }

    /** Sends this bearer token with every call. Space around it, as a file leaves, is dropped. Beyond loopback it needs TLS. */
    public ClientBuilder token(String token) {
        String checked = checked(token);
        return token(() -> checked);
    }

    /** Asks for a bearer token at every call, for tokens that expire. If the supplier throws, the call is UNAUTHENTICATED. */
    public ClientBuilder token(Supplier<String> tokens) {
        this.tokens = requireNonNull(tokens, "tokens");
        return this;
    }

    /** How often to try a call that ends as UNAVAILABLE or loses its connection, within its deadline. The default is 4; 1 means no retry. */
    public ClientBuilder maxAttempts(int attempts) {
        if (attempts < 1) {
            throw new IllegalArgumentException("a call needs at least 1 attempt, not " + attempts);
        }
        maxAttempts = attempts;
        return this;
    }

    /** Makes a span for each call and each workspace, below the calling thread's current span. The server's spans join it. */
    public ClientBuilder openTelemetry(OpenTelemetry openTelemetry) {
        tracing = List.of(new Tracing(requireNonNull(openTelemetry, "openTelemetry")));
        return this;
    }

    /** Changes each of gRPC's channels after Kiln has set it up, such as to give it an executor, a proxy or an interceptor. */
    public ClientBuilder adjustChannel(Consumer<ManagedChannelBuilder<?>> adjust) {
        this.adjust = requireNonNull(adjust, "adjust");
        return this;
    }

    /** A client that connects at its first call. */
    public KilnClient build() {
        for (String address : addresses) {
            if (tokens != null && tls == null && !LOOPBACK.matcher(address).matches()) {
                throw new IllegalStateException("a token would go to " + address + " in the clear; call tls()");
            }
        }
        CallOptions options =
                tokens == null ? CallOptions.DEFAULT : CallOptions.DEFAULT.withCallCredentials(bearer(tokens));
        Replicas replicas =
                Replicas.owning(addresses.stream().map(this::channel).toList(), () -> {});
        return new KilnClient(new Connection(replicas, maxAttempts, options));
    }

    private ManagedChannel channel(String address) {
        ManagedChannelBuilder<?> channel = Grpc.newChannelBuilder(
                        address, tls == null ? InsecureChannelCredentials.create() : tls.build())
                .intercept(tracing)
                .maxInboundMetadataSize(MAX_TRAILER_BYTES)
                .defaultLoadBalancingPolicy("round_robin")
                .disableServiceConfigLookUp()
                // A host that loses its power or its network closes no connection.
                .keepAliveTime(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
        adjust.accept(channel);
        return channel.build();
    }

    private static CallCredentials bearer(Supplier<String> tokens) {
        return new CallCredentials() {
            @Override
            public void applyRequestMetadata(RequestInfo request, Executor executor, MetadataApplier applier) {
                executor.execute(() -> {
                    Metadata headers = new Metadata();
                    try {
                        headers.put(AUTHORIZATION, "Bearer " + checked(tokens.get()));
                    } catch (RuntimeException e) {
                        applier.fail(Status.UNAUTHENTICATED
                                .withDescription("no token for the call")
                                .withCause(e));
                        return;
                    }
                    applier.apply(headers);
                });
            }
        };
    }

    /** The message never shows the token. */
    private static String checked(String token) {
        String bare = requireNonNull(token, "token").replaceFirst("^\uFEFF", "").strip();
        if (!TOKEN.matcher(bare).matches()) {
            throw new IllegalArgumentException("a bearer token has only letters, digits and -._~+/=, and is not empty");
        }
        return bare;
    }
}
