package dev.kiln.app.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;
import dev.kiln.v1.Argument;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.Program;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.util.UUID;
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

    WarmUp(@Readiness Health health) {
        this.health = health;
    }

    /** A failure costs only speed, so the server is ready afterwards either way. */
    public void run(URI rest, int grpcPort) {
        try {
            overGrpc(new InetSocketAddress(rest.getHost(), grpcPort));
            for (int i = COMPILES; i < 2 * COMPILES; i++) {
                post(rest.resolve("/v1/compile"), compileRequest(i));
            }
            post(rest.resolve("/v1/run"), runRequest());
        } catch (IOException | StatusRuntimeException e) {
            LOG.warnf("The first calls will be slow, since the warm-up failed: %s", e.getMessage());
        }
        health.markWarm();
    }

    private static void overGrpc(InetSocketAddress address) {
        ManagedChannel channel =
                NettyChannelBuilder.forAddress(address).usePlaintext().build();
        try {
            KilnServiceGrpc.KilnServiceBlockingStub kiln = KilnServiceGrpc.newBlockingStub(channel);
            for (int i = 0; i < COMPILES; i++) {
                kiln.compile(compileRequest(i));
            }
            kiln.run(runRequest());
        } finally {
            channel.shutdownNow();
        }
    }

    private static void post(URI uri, Message request) throws IOException {
        URLConnection call = uri.toURL().openConnection(Proxy.NO_PROXY);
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
