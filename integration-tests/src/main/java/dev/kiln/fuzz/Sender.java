package dev.kiln.fuzz;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.PartialOutput;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ClientCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Sends cases as they are, once, and says how each ended. */
final class Sender implements AutoCloseable {
    static final String RESULT = "a result";
    static final String NO_REASON = "no reason";

    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final JsonFormat.Parser STATUS = JsonFormat.parser()
            .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder()
                    .add(List.of(ErrorInfo.getDescriptor(), Diagnostic.getDescriptor(), PartialOutput.getDescriptor()))
                    .build());
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] bytes) {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    /** {@code reason} is the server's, or {@link #RESULT} or {@link #NO_REASON}. */
    record Ending(String reason, String message) {}

    private final ManagedChannel channel;
    private final String rest;
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Sender(TestServer server) {
        channel = Grpc.newChannelBuilder(server.grpcAddress(), InsecureChannelCredentials.create())
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
        rest = "http://" + server.httpAddress() + "/v1/";
    }

    KilnServiceGrpc.KilnServiceBlockingStub stub() {
        return KilnServiceGrpc.newBlockingStub(channel);
    }

    Ending send(Case request) throws InterruptedException {
        try {
            return request.json() ? post(request) : call(request);
        } catch (IOException e) {
            return new Ending(NO_REASON, e.toString());
        }
    }

    private Ending call(Case request) throws IOException {
        MethodDescriptor<byte[], byte[]> method = MethodDescriptor.newBuilder(BYTES, BYTES)
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(KilnServiceGrpc.SERVICE_NAME + "/" + request.method())
                .build();
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        try {
            ClientCalls.blockingUnaryCall(channel, method, options, request.body());
            return new Ending(RESULT, "");
        } catch (StatusRuntimeException e) {
            return ending(StatusProto.fromStatusAndTrailers(e.getStatus(), e.getTrailers()));
        }
    }

    private Ending post(Case request) throws IOException, InterruptedException {
        HttpResponse<String> response = http.send(
                HttpRequest.newBuilder(URI.create(rest + request.method().toLowerCase(Locale.ROOT)))
                        .header("Content-Type", "application/json")
                        .timeout(PATIENCE)
                        .POST(HttpRequest.BodyPublishers.ofByteArray(request.body()))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() == 200) {
            return new Ending(RESULT, "");
        }
        Status.Builder status = Status.newBuilder();
        STATUS.merge(response.body(), status);
        return ending(status.build());
    }

    private static Ending ending(Status status) throws InvalidProtocolBufferException {
        for (Any detail : status.getDetailsList()) {
            if (detail.is(ErrorInfo.class)) {
                return new Ending(detail.unpack(ErrorInfo.class).getReason(), status.getMessage());
            }
        }
        return new Ending(NO_REASON, "code " + status.getCode() + ": " + status.getMessage());
    }

    @Override
    public void close() {
        channel.shutdownNow();
        http.close();
    }
}
