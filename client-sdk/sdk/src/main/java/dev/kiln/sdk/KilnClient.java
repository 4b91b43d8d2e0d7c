package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.KilnServiceGrpc.KilnServiceBlockingStub;
import dev.kiln.v1.Target;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.util.function.Supplier;

/** Talks to a Kiln server over gRPC. Share one among threads. A call that fails throws {@link KilnException}. */
public final class KilnClient implements AutoCloseable {
    /** Diagnostics travel in trailers, of which gRPC takes only 8 KiB by default. */
    private static final int MAX_TRAILER_BYTES = 1 << 20;

    private final KilnServiceBlockingStub stub;
    private final Runnable onClose;

    private KilnClient(Channel channel, Runnable onClose) {
        this.stub = KilnServiceGrpc.newBlockingStub(channel).withMaxInboundMessageSize(Integer.MAX_VALUE);
        this.onClose = onClose;
    }

    /** A client of the gRPC port at {@code "HOST:PORT"}, without TLS. It connects at the first call. */
    public static KilnClient forAddress(String address) {
        if (!requireNonNull(address, "address").matches("[^/\\s]+:\\d+")) {
            throw new IllegalArgumentException(
                    "an address is HOST:PORT, such as localhost:9000, not '" + address + "'");
        }
        ManagedChannel channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                .maxInboundMetadataSize(MAX_TRAILER_BYTES)
                .build();
        return new KilnClient(channel, channel::shutdown);
    }

    /** A client on a channel that the caller has set up, and must shut down. */
    public static KilnClient forChannel(Channel channel) {
        return new KilnClient(requireNonNull(channel, "channel"), () -> {});
    }

    /** Compiles to PTX for the server's default chip. */
    public CompileResponse compile(Program program) {
        return compile(program, "");
    }

    /** Compiles to PTX for a chip such as {@code "sm_90"}. The server needs no GPU for this. */
    public CompileResponse compile(Program program, String chip) {
        CompileRequest request = CompileRequest.newBuilder()
                .setProgram(requireNonNull(program, "program").toProto())
                .setTarget(Target.newBuilder().setChip(requireNonNull(chip, "chip")))
                .build();
        return send(() -> stub.compile(request));
    }

    /** Calls the program's {@code main} on the server's default device. */
    public RunResult run(Program program, Argument... arguments) {
        return run(Call.forProgram(program).withArguments(arguments));
    }

    /** Calls a function, which the server compiles first unless its cache has it. */
    public RunResult run(Call call) {
        requireNonNull(call, "call");
        return new RunResult(call, send(() -> stub.run(call.toProto())));
    }

    /** What the server can compile for and run on, and its limits. */
    public GetCapabilitiesResponse capabilities() {
        return send(() -> stub.getCapabilities(GetCapabilitiesRequest.getDefaultInstance()));
    }

    /** Lets calls in progress finish, and refuses new ones. It does nothing to a client from {@link #forChannel}. */
    @Override
    public void close() {
        onClose.run();
    }

    private <T> T send(Supplier<T> call) {
        try {
            return call.get();
        } catch (StatusRuntimeException e) {
            throw KilnException.from(e, stub.getChannel().authority());
        }
    }
}
