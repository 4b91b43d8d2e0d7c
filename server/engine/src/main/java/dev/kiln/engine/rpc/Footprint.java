package dev.kiln.engine.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Operation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Counts a request's ops, and estimates the heap that it will take once it is parsed, without parsing it. Two bytes on the wire can become an
 * object of a hundred, so a request's size says too little.
 */
public final class Footprint {
    private static final int OBJECT_BYTES = 96;
    private static final ByteBuffer OPERATIONS = ByteBuffer.wrap("operations".getBytes(UTF_8));

    /** The body, its text, the text again after the strict pass, the tree's strings, and the decoded data. */
    private static final int JSON_COPIES = 6;

    /** A packed number may be one byte, and becomes eight in an array that is copied as it grows. */
    private static final int PACKED_GROWTH = 16;

    /** The parser refuses a deeper message. */
    private static final int MAX_DEPTH = 100;

    private long bytes;
    private long ops;

    private Footprint(long bytes) {
        this.bytes = bytes;
    }

    long bytes() {
        return bytes;
    }

    void checkOps(long most) {
        if (ops > most) {
            throw new Failure(Reason.PROGRAM_TOO_LARGE, "the program has " + ops + " ops, but kiln.max-ops is " + most);
        }
    }

    static Footprint ofProto(ByteString request, Descriptor type) {
        Footprint footprint = new Footprint(request.size());
        try {
            footprint.add(request.newCodedInput(), type, 0);
        } catch (IOException _) {
            // The parser will stop at the same place, and say why.
        }
        return footprint;
    }

    public static Footprint ofJson(ByteBuffer body) {
        var footprint = new Footprint((long) JSON_COPIES * body.limit());
        // For each open bracket, whether it is a list of ops.
        var listsOfOps = new BitSet();
        int depth = 0;
        int stringStart = -1;
        boolean afterKey = false;
        for (int i = 0; i < body.limit(); i++) {
            byte next = body.get(i);
            if (next == '\\') {
                i++;
            } else if (next == '"') {
                afterKey = stringStart >= 0
                        && body.slice(stringStart, i - stringStart).equals(OPERATIONS);
                stringStart = stringStart < 0 ? i + 1 : -1;
            } else if (stringStart < 0) {
                footprint.bytes += next == ',' || next == ':' || next == '[' || next == '{' ? OBJECT_BYTES : 0;
                if (next == '[' || next == '{') {
                    footprint.ops += next == '{' && listsOfOps.get(depth) ? 1 : 0;
                    listsOfOps.set(++depth, next == '[' && afterKey);
                    afterKey = false;
                } else if (next == ']' || next == '}') {
                    depth = Math.max(depth - 1, 0);
                }
            }
        }
        return footprint;
    }

    private void add(CodedInputStream in, Descriptor type, int depth) throws IOException {
        for (int tag = in.readTag(); tag != 0 && depth <= MAX_DEPTH; tag = in.readTag()) {
            FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
            boolean delimited = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
            int start = in.getTotalBytesRead();
            bytes += OBJECT_BYTES;
            if (field != null && delimited && field.getType() == FieldDescriptor.Type.MESSAGE) {
                ops += field.getMessageType().equals(Operation.getDescriptor()) ? 1 : 0;
                int outer = in.pushLimit(in.readRawVarint32());
                add(in, field.getMessageType(), depth + 1);
                in.skipRawBytes(in.getBytesUntilLimit());
                in.popLimit(outer);
            } else {
                in.skipField(tag);
                bytes += (long) (in.getTotalBytesRead() - start) * growth(field, delimited);
            }
        }
    }

    /** Fields of bytes stay where they are. An unknown group becomes objects. */
    private static int growth(@Nullable FieldDescriptor field, boolean delimited) {
        if (field == null || !delimited) {
            return delimited ? 0 : OBJECT_BYTES / 2;
        }
        return switch (field.getType()) {
            case BYTES -> 0;
            case STRING, DOUBLE -> 2;
            default -> PACKED_GROWTH;
        };
    }
}
