package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Progress;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.OpenWorkspaceResponse;
import dev.kiln.v1.UploadCommand;
import dev.kiln.v1.WorkspaceAnswer;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.SplittableRandom;

/** The rate of an upload into a workspace, beside that of the same messages into a gRPC server that drops them. */
final class Upload {
    /** Bytes in a second, and the rise of the front's peak memory. */
    record Result(double kiln, double bare, double frontMib) {}

    private static final int CHUNK_BYTES = 1 << 20;
    private static final int ROUNDS = 9;

    /** The bare stream has the window and the buffer sizes of the server and the SDK, and is otherwise as gRPC sets it up. */
    private static final int WINDOW_BYTES = 4 << 20;

    private static final int READ_BYTES = 256 << 10;
    private static final int UNSENT_BYTES = 2 << 20;

    /** Answers a stream's end with the number of bytes that it had. */
    private static final class Sink extends KilnServiceGrpc.KilnServiceImplBase {
        @Override
        public StreamObserver<OpenWorkspaceRequest> openWorkspace(StreamObserver<OpenWorkspaceResponse> client) {
            return new StreamObserver<>() {
                private long bytes;

                @Override
                public void onNext(OpenWorkspaceRequest request) {
                    bytes += request.getCommands(0).getUpload().getData().size();
                }

                @Override
                public void onError(Throwable error) {}

                @Override
                public void onCompleted() {
                    client.onNext(OpenWorkspaceResponse.newBuilder()
                            .addAnswers(
                                    WorkspaceAnswer.newBuilder().setData(ByteString.copyFromUtf8(Long.toString(bytes))))
                            .build());
                    client.onCompleted();
                }
            };
        }
    }

    private final KilnClient kiln;
    private final ProcessHandle front;
    private final ByteBuffer data;

    Upload(KilnClient kiln, ProcessHandle front, int mebibytes) {
        this.kiln = kiln;
        this.front = front;
        data = ByteBuffer.allocateDirect(mebibytes * CHUNK_BYTES);
        SplittableRandom random = new SplittableRandom(1);
        while (data.hasRemaining()) {
            data.putLong(random.nextLong());
        }
        data.flip();
    }

    void report(String device) throws Exception {
        Result result = measure(device);
        double share = result.kiln / result.bare;
        System.out.printf("%nAn upload of %d MiB to %s%n", data.limit() / CHUNK_BYTES, device);
        System.out.printf("  %-34s %9.0f MB/s%n", "Into a workspace", result.kiln / 1e6);
        System.out.printf("  %-34s %9.0f MB/s%n", "A bare gRPC stream", result.bare / 1e6);
        System.out.printf("  %-34s %9.0f MiB%n", "Rise of the front's peak memory", result.frontMib);
        Targets.atLeast("Kiln's share of the stream's rate", share, 0.8);
    }

    /** Throws {@link AssertionError} if a byte is lost or changed. */
    Result measure(String device) throws Exception {
        Server sink = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .directExecutor()
                .flowControlWindow(WINDOW_BYTES)
                .withChildOption(ChannelOption.RCVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(64, 2048, READ_BYTES))
                .addService(new Sink())
                .build()
                .start();
        ManagedChannel channel = Grpc.newChannelBuilder(
                        "localhost:" + sink.getPort(), InsecureChannelCredentials.create())
                .disableRetry()
                .build();
        Samples kilnSamples = new Samples();
        Samples bareSamples = new Samples();
        Files.writeString(Path.of("/proc/" + front.pid() + "/clear_refs"), "5");
        long before = ProgramSize.peakKib(front);
        try (Workspace workspace = kiln.open(device)) {
            // The median leaves out the first round, which is cold.
            for (int round = 0; round < ROUNDS; round++) {
                try (DeviceBuffer buffer = workspace.allocate(Type.i8, data.limit())) {
                    kilnSamples.add(
                            () -> {
                                buffer.upload(0, data, Progress.NONE);
                                return buffer;
                            },
                            this::check);
                }
                bareSamples.add(
                        () -> stream(channel), bytes -> assertThat(bytes).isEqualTo(data.limit()));
            }
        } finally {
            channel.shutdownNow();
            sink.shutdownNow();
        }
        return new Result(
                data.limit() / kilnSamples.median(),
                data.limit() / bareSamples.median(),
                (ProgramSize.peakKib(front) - before) / 1024.0);
    }

    private void check(DeviceBuffer buffer) {
        ByteBuffer part = ByteBuffer.allocate(Math.min(16 * CHUNK_BYTES, data.limit()));
        for (int at = 0; at < data.limit(); at += part.limit()) {
            part.limit(Math.min(part.capacity(), data.limit() - at));
            buffer.download(at, part, Progress.NONE);
            assertThat(part.mismatch(data.slice(at, part.limit()))).isEqualTo(-1);
        }
    }

    private long stream(ManagedChannel channel) throws Exception {
        var call = KilnServiceGrpc.newBlockingV2Stub(channel)
                .withOnReadyThreshold(UNSENT_BYTES)
                .openWorkspace();
        for (int at = 0; at < data.limit(); at += CHUNK_BYTES) {
            UploadCommand.Builder upload = UploadCommand.newBuilder()
                    .setOffset(at)
                    .setData(UnsafeByteOperations.unsafeWrap(data.slice(at, CHUNK_BYTES)));
            call.write(OpenWorkspaceRequest.newBuilder()
                    .addCommands(WorkspaceCommand.newBuilder().setUpload(upload))
                    .build());
        }
        call.halfClose();
        return Long.parseLong(
                Objects.requireNonNull(call.read()).getAnswers(0).getData().toStringUtf8());
    }
}
