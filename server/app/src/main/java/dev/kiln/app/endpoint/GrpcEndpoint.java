package dev.kiln.app.endpoint;

import dev.kiln.app.service.Artifacts;
import dev.kiln.app.service.Capabilities;
import dev.kiln.app.service.Runs;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.quarkus.grpc.GrpcService;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** The API over gRPC. */
@GrpcService
public class GrpcEndpoint extends KilnServiceGrpc.KilnServiceImplBase {
    private final Artifacts artifacts;
    private final Runs runs;
    private final Capabilities capabilities;

    GrpcEndpoint(Artifacts artifacts, Runs runs, Capabilities capabilities) {
        this.artifacts = artifacts;
        this.runs = runs;
        this.capabilities = capabilities;
    }

    @Override
    public void compile(CompileRequest request, StreamObserver<CompileResponse> observer) {
        serve(observer, Call.threadFor(request.getSerializedSize()), left -> artifacts.compile(request, left));
    }

    @Override
    public void run(RunRequest request, StreamObserver<RunResponse> observer) {
        serve(observer, Call.OWN_THREAD, left -> CompletableFuture.completedFuture(runs.run(request, left)));
    }

    @Override
    public void getCapabilities(GetCapabilitiesRequest request, StreamObserver<GetCapabilitiesResponse> observer) {
        serve(observer, Call.EVENT_LOOP, _ -> capabilities.get());
    }

    private static <T> void serve(
            StreamObserver<T> observer, Executor thread, Function<CompletionStage<?>, CompletionStage<T>> work) {
        Call call = new Call();
        ((ServerCallStreamObserver<T>) observer).setOnCancelHandler(call::leave);
        call.run(
                thread,
                work,
                response -> {
                    observer.onNext(response);
                    observer.onCompleted();
                },
                failure -> observer.onError(StatusProto.toStatusRuntimeException(Trailers.fit(failure))));
    }
}
