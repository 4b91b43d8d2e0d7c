package dev.kiln.engine.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.UploadCommand;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.HasByteBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Reads a message that is one upload, with its data last, and leaves that data in the transport's buffers. Protobuf's own
 * parser could do so too, but for every field of bytes, and some of those outlive their message.
 */
final class LoneUpload {
    /** Room for the fields before the data. */
    private static final int HEAD_BYTES = 256;

    private static final int COMMAND = delimited(OpenWorkspaceRequest.COMMANDS_FIELD_NUMBER);
    private static final int UPLOAD = delimited(WorkspaceCommand.UPLOAD_FIELD_NUMBER);
    private static final int BUFFER = delimited(UploadCommand.BUFFER_FIELD_NUMBER);
    private static final int OFFSET = UploadCommand.OFFSET_FIELD_NUMBER << 3 | WireFormat.WIRETYPE_VARINT;
    private static final int DATA = delimited(UploadCommand.DATA_FIELD_NUMBER);

    private LoneUpload() {}

    private static int delimited(int field) {
        return field << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;
    }

    /** The request is good until {@code message} is closed. Any other kind of message is left unread. */
    static Optional<OpenWorkspaceRequest> read(InputStream message) throws IOException {
        if (!(message instanceof HasByteBuffer buffers && buffers.byteBufferSupported() && message.markSupported())) {
            return Optional.empty();
        }
        int size = message.available();
        // The mark also keeps the buffers that are skipped from being freed.
        message.mark(size);
        CodedInputStream head = CodedInputStream.newInstance(message.readNBytes(HEAD_BYTES));
        message.reset();
        UploadCommand.Builder upload = UploadCommand.newBuilder();
        if (!readUpToData(head, size, upload)) {
            return Optional.empty();
        }
        message.skipNBytes(head.getTotalBytesRead());
        List<ByteString> pieces = new ArrayList<>();
        while (message.available() > 0) {
            ByteBuffer piece = Objects.requireNonNull(buffers.getByteBuffer());
            pieces.add(UnsafeByteOperations.unsafeWrap(piece));
            var _ = message.skip(piece.remaining());
        }
        return Optional.of(OpenWorkspaceRequest.newBuilder()
                .addCommands(WorkspaceCommand.newBuilder().setUpload(upload.setData(ByteString.copyFrom(pieces))))
                .build());
    }

    private static boolean readUpToData(CodedInputStream head, int size, UploadCommand.Builder upload)
            throws IOException {
        try {
            if (head.readTag() != COMMAND
                    || !fillsTheRest(head, size)
                    || head.readTag() != UPLOAD
                    || !fillsTheRest(head, size)) {
                return false;
            }
            int tag = head.readTag();
            if (tag == BUFFER) {
                upload.setBuffer(head.readStringRequireUtf8());
                tag = head.readTag();
            }
            if (tag == OFFSET) {
                upload.setOffset(head.readUInt64());
                tag = head.readTag();
            }
            return tag == DATA && fillsTheRest(head, size);
        } catch (InvalidProtocolBufferException _) {
            // The head is longer, or the full parser will say what is wrong with it.
            return false;
        }
    }

    private static boolean fillsTheRest(CodedInputStream head, int size) throws IOException {
        int length = head.readRawVarint32();
        return length == size - head.getTotalBytesRead();
    }
}
