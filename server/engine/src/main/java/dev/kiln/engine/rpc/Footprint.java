package dev.kiln.engine.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that a request will take once it is parsed, without parsing it. Two bytes on the wire can become an
 * object of a hundred, so a request's size says too little.
 */
public final class Footprint {
    private static final int OBJECT_BYTES = 96;

    /** The body, its text, the text again after the strict pass, the tree's strings, and the decoded data. */
    private static final int JSON_COPIES = 6;

    /** A packed number may be one byte, and becomes eight in an array that is copied as it grows. */
    private static final int PACKED_GROWTH = 16;

    /** The parser refuses a deeper message. */
    private static final int MAX_DEPTH = 100;

    private long bytes;

    private Footprint(long bytes) {
        this.bytes = bytes;
    }

    static long ofProto(ByteString request, Descriptor type) {
        Footprint footprint = new Footprint(request.size());
        try {
            footprint.add(request.newCodedInput(), type, 0);
        } catch (IOException _) {
            // The parser will stop at the same place, and say why.
        }
        return footprint.bytes;
    }

    public static long ofJson(byte[] body) {
        long values = 0;
        boolean inString = false;
        for (int i = 0; i < body.length; i++) {
            switch (body[i]) {
                case '\\' -> i++;
                case '"' -> inString = !inString;
                case ',', ':', '[', '{' -> values += inString ? 0 : 1;
                default -> {}
            }
        }
        return (long) JSON_COPIES * body.length + OBJECT_BYTES * values;
    }

    private void add(CodedInputStream in, Descriptor type, int depth) throws IOException {
        for (int tag = in.readTag(); tag != 0 && depth <= MAX_DEPTH; tag = in.readTag()) {
            FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
            boolean delimited = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
            int start = in.getTotalBytesRead();
            bytes += OBJECT_BYTES;
            if (field != null && delimited && field.getType() == FieldDescriptor.Type.MESSAGE) {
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
