package dev.kiln.engine.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.UploadCommand;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.internal.CompositeReadableBuffer;
import io.grpc.internal.ReadableBuffers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Protobuf's parser is the reference. */
class LoneUploadTest {
    private final Random random = new Random(3);

    private OpenWorkspaceRequest upload(int nameLength) {
        byte[] data = new byte[1 + random.nextInt(1 << random.nextInt(16))];
        random.nextBytes(data);
        return OpenWorkspaceRequest.newBuilder()
                .addCommands(WorkspaceCommand.newBuilder()
                        .setUpload(UploadCommand.newBuilder()
                                .setBuffer("é".repeat(nameLength))
                                .setOffset(random.nextBoolean() ? 0 : random.nextLong() >> random.nextInt(64))
                                .setData(ByteString.copyFrom(data))))
                .build();
    }

    /** As gRPC gives a message: in frames of any size. */
    private InputStream inFrames(byte[] message) {
        var frames = new CompositeReadableBuffer();
        for (int at = 0; at < message.length; ) {
            int bytes = Math.min(random.nextInt(1 << random.nextInt(15)), message.length - at);
            frames.addBuffer(ReadableBuffers.wrap(
                    ByteBuffer.allocateDirect(bytes).put(message, at, bytes).flip()));
            at += bytes;
        }
        return ReadableBuffers.openStream(frames, true);
    }

    private void assertLeftUnread(byte[] message) throws IOException {
        InputStream in = inFrames(message);
        assertThat(LoneUpload.read(in)).isEmpty();
        assertThat(in.readAllBytes()).isEqualTo(message);
    }

    @Test
    void read_anyUploadInAnyFrames_givesItsRequest() throws IOException {
        for (int i = 0; i < 1000; i++) {
            OpenWorkspaceRequest request = upload(random.nextInt(100));

            assertThat(LoneUpload.read(inFrames(request.toByteArray()))).hasValue(request);
        }
    }

    @Test
    void read_anyOtherMessage_leavesItUnread() throws IOException {
        assertLeftUnread(new byte[0]);
        assertLeftUnread(upload(200).toByteArray());
        assertLeftUnread(upload(1).toBuilder().mergeFrom(upload(1)).build().toByteArray());
        assertThat(LoneUpload.read(new ByteArrayInputStream(upload(1).toByteArray())))
                .isEmpty();
    }

    @Test
    void read_damagedHead_agreesWithProtobufOrLeavesItUnread() throws IOException {
        int read = 0;
        for (int i = 0; i < 3000; i++) {
            byte[] message = upload(random.nextInt(3)).toByteArray();
            message[random.nextInt(Math.min(message.length, 30))] ^= (byte) (1 << random.nextInt(8));
            InputStream in = inFrames(message);

            Optional<OpenWorkspaceRequest> request = LoneUpload.read(in);

            if (request.isPresent()) {
                assertThat(request).hasValue(OpenWorkspaceRequest.parseFrom(message));
                read++;
            } else {
                assertThat(in.readAllBytes()).isEqualTo(message);
            }
        }
        assertThat(read).isBetween(500, 2500);
    }
}
