package dev.kiln.app.endpoint;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.app.service.Nesting;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.BindableService;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.quarkus.grpc.GrpcService;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * The API over gRPC. It takes requests as bytes, since the generated service would parse even a large
 * one on the event loop, and would answer a malformed one with UNKNOWN and no cause.
 */
@GrpcService
public class GrpcEndpoint implements BindableService {
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] bytes) {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public byte[] parse(InputStream in) {
            try {
                if (in instanceof KnownLength) {
                    byte[] bytes = new byte[in.available()];
                    in.readNBytes(bytes, 0, bytes.length);
                    return bytes;
                }
                return in.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private final Api api;

    GrpcEndpoint(Api api) {
        this.api = api;
    }

    @Override
    public ServerServiceDefinition bindService() {
        List<ServerMethodDefinition<byte[], ?>> methods = api.methods().stream()
                .<ServerMethodDefinition<byte[], ?>>map(GrpcEndpoint::bind)
                .toList();
        ServiceDescriptor.Builder descriptor =
                ServiceDescriptor.newBuilder(KilnServiceGrpc.SERVICE_NAME).setSchemaDescriptor(Schema.withErrors());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(service::addMethod);
        return service.build();
    }

    private static <R extends Message> ServerMethodDefinition<byte[], R> bind(Rpc<?, R> rpc) {
        return ServerMethodDefinition.create(
                rpc.method().toBuilder(BYTES, rpc.method().getResponseMarshaller())
                        .build(),
                ServerCalls.asyncUnaryCall((request, observer) -> serve(rpc, request, observer)));
    }

    private static <R extends Message> void serve(Rpc<?, R> rpc, byte[] request, StreamObserver<R> observer) {
        Call call = new Call();
        ((ServerCallStreamObserver<R>) observer).setOnCancelHandler(call::leave);
        call.run(
                rpc.threadFor(request.length),
                left -> rpc.start(parse(request, rpc.newRequest()), left),
                response -> {
                    observer.onNext(response);
                    observer.onCompleted();
                },
                failure -> observer.onError(StatusProto.toStatusRuntimeException(Trailers.fit(failure))));
    }

    private static Message.Builder parse(byte[] request, Message.Builder builder) {
        CodedInputStream in = UnsafeByteOperations.unsafeWrap(request).newCodedInput();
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
}
