package dev.kiln.app.endpoint;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.kiln.app.auth.Right;
import dev.kiln.app.telemetry.Telemetry;
import dev.kiln.app.workspace.Workspaces;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.BindableService;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.quarkus.grpc.GrpcService;
import java.util.ArrayList;
import java.util.List;

/**
 * The API over gRPC. It takes requests as bytes, since the generated service would parse even a large
 * one on the event loop, and would answer a malformed one with UNKNOWN and no cause.
 */
@GrpcService
public class GrpcEndpoint implements BindableService {
    private final Api api;
    private final Gate gate;
    private final Heap heap;
    private final Telemetry telemetry;
    private final Workspaces workspaces;

    GrpcEndpoint(Api api, Gate gate, Heap heap, Telemetry telemetry, Workspaces workspaces) {
        this.workspaces = workspaces;
        this.api = api;
        this.gate = gate;
        this.heap = heap;
        this.telemetry = telemetry;
    }

    @Override
    public ServerServiceDefinition bindService() {
        List<ServerMethodDefinition<?, ?>> methods = new ArrayList<>();
        api.methods().forEach(rpc -> methods.add(bind(rpc)));
        methods.add(ServerMethodDefinition.create(
                KilnServiceGrpc.getOpenWorkspaceMethod().toBuilder(Inbox.LETTERS, Wire.BYTES)
                        .build(),
                (call, headers) -> new WorkspaceStream(gate, heap, workspaces, call).enter(Right.RUN, call, headers)));
        ServiceDescriptor.Builder descriptor =
                ServiceDescriptor.newBuilder(KilnServiceGrpc.SERVICE_NAME).setSchemaDescriptor(Schema.withErrors());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(service::addMethod);
        return telemetry.watch(service.build());
    }

    private <R extends Message> ServerMethodDefinition<ByteString, R> bind(Rpc<?, R> rpc) {
        return ServerMethodDefinition.create(
                rpc.method().toBuilder(Wire.BYTES, rpc.method().getResponseMarshaller())
                        .build(),
                (call, headers) -> new UnaryCall<>(gate, rpc, call).enter(rpc.right(), call, headers));
    }
}
