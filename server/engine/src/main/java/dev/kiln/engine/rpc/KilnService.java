package dev.kiln.engine.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.kiln.engine.caller.Right;
import dev.kiln.engine.workspace.Workspaces;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.Metadata;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The API over gRPC. It takes requests as bytes, since the generated service would parse even a large
 * one on the event loop, and would answer a malformed one with UNKNOWN and no cause.
 */
public final class KilnService {
    public static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private KilnService() {}

    public static ServerServiceDefinition of(Api api, Gate gate, Workspaces workspaces, @Nullable Object schema) {
        List<ServerMethodDefinition<?, ?>> methods = new ArrayList<>();
        api.methods().forEach(rpc -> methods.add(bind(rpc, gate)));
        methods.add(ServerMethodDefinition.create(
                KilnServiceGrpc.getOpenWorkspaceMethod().toBuilder(Inbox.LETTERS, Wire.BYTES)
                        .build(),
                (call, headers) ->
                        new WorkspaceStream(gate, gate.heap(), workspaces, call).enter(Right.RUN, call, headers)));
        ServiceDescriptor.Builder descriptor =
                ServiceDescriptor.newBuilder(KilnServiceGrpc.SERVICE_NAME).setSchemaDescriptor(schema);
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(service::addMethod);
        return service.build();
    }

    private static <R extends Message> ServerMethodDefinition<ByteString, R> bind(Rpc<?, R> rpc, Gate gate) {
        return ServerMethodDefinition.create(
                rpc.method().toBuilder(Wire.BYTES, rpc.method().getResponseMarshaller())
                        .build(),
                (call, headers) -> new UnaryCall<>(gate, rpc, call).enter(rpc.right(), call, headers));
    }
}
