package dev.kiln.app.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.InetAddresses;
import com.google.protobuf.Message;
import dev.kiln.app.auth.Authenticator;
import dev.kiln.app.auth.Tls;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.engine.rpc.KilnService;
import dev.kiln.v1.Argument;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.Program;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.MetadataUtils;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.security.GeneralSecurityException;
import java.util.UUID;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import org.eclipse.microprofile.health.Readiness;
import org.jboss.logging.Logger;

/** Calls the server through its own ports before it says that it is ready, so that no caller waits for classes to load. */
@Singleton
public final class WarmUp {
    private static final Logger LOG = Logger.getLogger(WarmUp.class);
    private static final int COMPILES = 10;

    /** Makes the programs new to the disk cache, whose answers would warm little. */
    private static final UUID START = UUID.randomUUID();

    private final Health health;
    private final boolean wanted;
    private final boolean runs;
    private final Authenticator authenticator;
    private final Tls tls;

    WarmUp(ServerSettings settings, @Readiness Health health, Authenticator authenticator, Tls tls) {
        this.authenticator = authenticator;
        this.tls = tls;
        this.health = health;
        wanted = settings.engine.warmUp;
        runs = settings.engine.executors > 0;
    }

    /** A failure costs only speed, so the server is ready afterwards either way. */
    public void run(String host, int httpPort, int grpcPort) {
        if (wanted) {
            // Java takes the wildcard address for this machine's name, which a container may not be able to resolve.
            boolean everywhere = InetAddresses.isUriInetAddress(host)
                    && InetAddresses.forUriString(host).isAnyLocalAddress();
            callSelf(everywhere ? "localhost" : host, httpPort, grpcPort);
        }
        health.markWarm();
    }

    private void callSelf(String host, int httpPort, int grpcPort) {
        URI rest = URI.create((tls.self().isPresent() ? "https://" : "http://") + host + ":" + httpPort);
        authenticator.asServer(authorization -> {
            try {
                overGrpc(new InetSocketAddress(rest.getHost(), grpcPort), authorization);
                for (int i = COMPILES; i < 2 * COMPILES; i++) {
                    post(rest.resolve("/v1/compile"), compileRequest(i), authorization);
                }
                if (runs) {
                    post(rest.resolve("/v1/run"), runRequest(), authorization);
                }
            } catch (IOException | GeneralSecurityException | StatusRuntimeException e) {
                LOG.warnf("The first calls will be slow, since the warm-up failed: %s", e.getMessage());
            }
        });
    }

    private void overGrpc(InetSocketAddress address, String authorization) {
        ChannelCredentials credentials = tls.self()
                .map(trust -> TlsChannelCredentials.newBuilder()
                        .trustManager(trust.getTrustManagers())
                        .build())
                .orElseGet(InsecureChannelCredentials::create);
        Metadata headers = new Metadata();
        headers.put(KilnService.AUTHORIZATION, authorization);
        ManagedChannel channel = NettyChannelBuilder.forAddress(address, credentials)
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
        try {
            KilnServiceGrpc.KilnServiceBlockingStub kiln = KilnServiceGrpc.newBlockingStub(channel);
            for (int i = 0; i < COMPILES; i++) {
                kiln.compile(compileRequest(i));
            }
            if (runs) {
                kiln.run(runRequest());
            }
        } finally {
            channel.shutdownNow();
        }
    }

    private void post(URI uri, Message request, String authorization) throws IOException, GeneralSecurityException {
        URLConnection call = uri.toURL().openConnection(Proxy.NO_PROXY);
        if (call instanceof HttpsURLConnection secure) {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, tls.self().orElseThrow().getTrustManagers(), null);
            secure.setSSLSocketFactory(context.getSocketFactory());
        }
        call.setRequestProperty("Authorization", authorization);
        call.setRequestProperty("Content-Type", "application/json");
        call.setDoOutput(true);
        try (OutputStream body = call.getOutputStream()) {
            body.write(Json.print(request).getBytes(UTF_8));
        }
        try (InputStream answer = call.getInputStream()) {
            answer.transferTo(OutputStream.nullOutputStream());
        }
    }

    private static CompileRequest compileRequest(int number) {
        return CompileRequest.newBuilder().setProgram(program(number)).build();
    }

    private static RunRequest runRequest() {
        Tensor tensor = Tensor.newBuilder()
                .setElementType("f32")
                .addShape(1)
                .addFloatValues(0)
                .build();
        return RunRequest.newBuilder()
                .setProgram(program(0))
                .setDevice("cpu")
                .setPlainValues(true)
                .addArguments(Argument.newBuilder().setTensor(tensor))
                .build();
    }

    private static Program program(int number) {
        return Program.newBuilder().setMlirText("""
                // %s
                func.func @main(%%warm_up: memref<1xf32>) {
                  %%number = arith.constant %d.0 : f32
                  affine.parallel (%%i) = (0) to (1) {
                    affine.store %%number, %%warm_up[%%i] : memref<1xf32>
                  }
                  return
                }
                """.formatted(START, number)).build();
    }
}
