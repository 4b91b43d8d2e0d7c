package dev.kiln.engine.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.engine.caller.Trace;
import dev.kiln.engine.service.Nesting;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** gRPC's messages as bytes, so that the front chooses which thread parses one, and words the error if it is malformed. */
final class Wire {
    static final MethodDescriptor.Marshaller<ByteString> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(ByteString bytes) {
            return bytes.newInput();
        }

        @Override
        public ByteString parse(InputStream in) {
            try {
                if (in instanceof KnownLength) {
                    byte[] bytes = new byte[in.available()];
                    in.readNBytes(bytes, 0, bytes.length);
                    return UnsafeByteOperations.unsafeWrap(bytes);
                }
                return UnsafeByteOperations.unsafeWrap(in.readAllBytes());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private Wire() {}

    static <B extends Message.Builder> B parse(ByteString request, B builder) {
        CodedInputStream in = request.newCodedInput();
        // Tensors then stay where they are, in the request's bytes.
        in.enableAliasing(true);
        try {
            builder.mergeFrom(in);
            in.checkLastTagWas(0);
            return builder;
        } catch (IOException e) {
            Nesting.checkRequest(e);
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "the request is not a " + builder.getDescriptorForType().getName() + ": " + e.getMessage());
        }
    }

    static void close(ServerCall<?, ?> call, Failure failure) {
        Trace.of(call).fail(failure);
        StatusRuntimeException error = StatusProto.toStatusRuntimeException(Trailers.fit(failure));
        call.close(error.getStatus(), error.getTrailers());
    }
}
