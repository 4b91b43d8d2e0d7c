package dev.kiln.server;

import static dev.kiln.server.GrpcClient.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import com.google.protobuf.ByteString;
import com.google.rpc.Status;
import dev.kiln.internal.Reason;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Argument;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.GetOpRequest;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.Target;
import dev.kiln.v1.Tensor;
import io.grpc.CallOptions;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import io.grpc.stub.ClientCalls;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GrpcTest {
    @AutoClose
    private final GrpcClient client = new GrpcClient(TestServer.shared());

    private final KilnServiceGrpc.KilnServiceBlockingStub kiln = client.kiln();

    @Test
    void getCapabilities_always_joinsWhatTheFrontAndTheChildrenKnow() {
        GetCapabilitiesResponse server = kiln.getCapabilities(GetCapabilitiesRequest.getDefaultInstance());

        assertThat(server.getVersion()).matches("\\d+\\.\\d+\\.\\d+.*");
        assertThat(server.getMlirVersion()).startsWith("22.");
        assertThat(server.getChipsList()).contains("sm_75", server.getDefaultChip());
        assertThat(server.getDialectsList()).contains("gpu", "affine");
        assertThat(server.getDevicesList().getLast().getName()).isEqualTo("cpu");
        assertThat(server.getLimits().getMaxRequestBytes()).isEqualTo(256 << 20);
    }

    @Test
    void reflection_asGrpcurlUsesIt_describesTheService() throws Exception {
        var call = ServerReflectionGrpc.newBlockingV2Stub(client.channel()).serverReflectionInfo();

        call.write(ServerReflectionRequest.newBuilder().setListServices("").build());
        assertThat(call.read().getListServicesResponse().getServiceList())
                .extracting(ServiceResponse::getName)
                .contains("kiln.v1.KilnService");
        call.write(ServerReflectionRequest.newBuilder()
                .setFileContainingSymbol("kiln.v1.Diagnostic")
                .build());
        assertThat(call.read().getFileDescriptorResponse().getFileDescriptorProtoList())
                .contains(Diagnostic.getDescriptor().getFile().toProto().toByteString());
        call.write(ServerReflectionRequest.newBuilder()
                .setFileContainingSymbol("google.rpc.ErrorInfo")
                .build());
        assertThat(call.read().hasFileDescriptorResponse()).isTrue();
        call.halfClose();
    }

    @Test
    void health_readyServer_isServing() {
        assertThat(HealthGrpc.newBlockingStub(client.channel())
                        .check(HealthCheckRequest.getDefaultInstance())
                        .getStatus())
                .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);
    }

    @Test
    void compile_again_hitsUnlessTheChipDiffers() {
        CompileRequest request = Requests.compileIncrement();

        CompileResponse first = kiln.compile(request);
        CompileResponse named = kiln.compile(forChip(request, "sm_80"));
        CompileResponse other = kiln.compile(forChip(request, "sm_90"));

        assertThat(first.getCacheHit()).isFalse();
        assertThat(named).isEqualTo(first.toBuilder().setCacheHit(true).build());
        assertThat(other.getCacheHit()).isFalse();
        assertThat(other.getArtifactId()).isNotEqualTo(first.getArtifactId());
        assertThat(other.getModules(0).getPtx()).contains(".target sm_90");
    }

    @Test
    void compile_equalRequestsAtOnce_shareOneCompile() throws Exception {
        CompileRequest request = Requests.compileIncrement();

        List<CompileResponse> responses = Futures.allAsList(IntStream.range(0, 16)
                        .mapToObj(_ -> client.later().compile(request))
                        .toList())
                .get();

        assertThat(responses).filteredOn(response -> !response.getCacheHit()).hasSize(1);
        assertThat(responses)
                .extracting(CompileResponse::getModulesList)
                .containsOnly(responses.getFirst().getModulesList());
    }

    @Test
    void compile_badProgram_pointsAtTheLine() throws Exception {
        Status status = failure(Reason.INVALID_PROGRAM, () -> kiln.compile(Requests.compile("\n\nfunc.nope\n")));

        assertThat(status.getDetails(1).unpack(Diagnostic.class).getLocation().getLine())
                .isEqualTo(3);
    }

    @Test
    void compile_errorLargerThanTrailers_arrivesTrimmed() throws Exception {
        CompileRequest unknownOp = Requests.compile("\"gpu." + "é".repeat(20_000) + "\"() : () -> ()\n");

        Status status = failure(Reason.INVALID_PROGRAM, () -> kiln.compile(unknownOp));

        assertThat(status.getMessage()).contains("trimmed");
        assertThat(status.getDetails(1).unpack(Diagnostic.class).getLocation().getLine())
                .isEqualTo(1);
    }

    @Test
    void compile_badRequest_namesTheField() throws Exception {
        assertThat(failure(Reason.INVALID_REQUEST, () -> kiln.compile(CompileRequest.getDefaultInstance()))
                        .getMessage())
                .startsWith("program:");
        assertThat(failure(Reason.UNKNOWN_CHIP, () -> kiln.compile(forChip(Requests.compileIncrement(), "sm_999")))
                        .getMessage())
                .contains("sm_999");
    }

    @Test
    void compile_bytesOfAnotherMessage_isAnInvalidRequest() throws Exception {
        // Its first field is a string, where a CompileRequest has a message.
        var method = KilnServiceGrpc.getGetOpMethod().toBuilder()
                .setFullMethodName(KilnServiceGrpc.getCompileMethod().getFullMethodName())
                .build();
        GetOpRequest other = GetOpRequest.newBuilder().setName("gpu.thread_id").build();

        Status status = failure(
                Reason.INVALID_REQUEST,
                () -> ClientCalls.blockingUnaryCall(client.channel(), method, CallOptions.DEFAULT, other));

        assertThat(status.getMessage()).contains("is not a CompileRequest");
    }

    @Test
    void run_byArtifactId_givesResultsAndWrittenArguments() {
        String id = kiln.compile(Requests.compileIncrement()).getArtifactId();

        RunResponse response =
                kiln.run(Requests.runIncrement(4, -7, 0).setArtifactId(id).build());

        assertThat(response.getDevice()).isEqualTo("cpu");
        assertThat(response.getResults(0).getIntValuesList()).containsExactly(3L);
        assertThat(response.getUpdatedArgumentsMap()).containsOnlyKeys(1);
        assertThat(response.getUpdatedArgumentsOrThrow(1).getIntValuesList()).containsExactly(5L, -6L, 1L);
    }

    @Test
    void run_manyAtOnce_eachGetsItsOwnAnswer() throws Exception {
        RunRequest.Builder request = Requests.runIncrement(0);

        List<RunResponse> responses = Futures.allAsList(IntStream.range(0, 100)
                        .mapToObj(i -> client.later()
                                .run(request.setArguments(0, Requests.ints(i)).build()))
                        .toList())
                .get();

        assertThat(responses)
                .extracting(
                        response -> (int) response.getUpdatedArgumentsOrThrow(1).getIntValues(0))
                .isEqualTo(IntStream.rangeClosed(1, 100).boxed().toList());
    }

    @Test
    void run_largeTensorGivenTwice_isUpdatedInPlace() {
        int[] values = new Random(1).ints(3_000_001).toArray();
        RunRequest request = Requests.runIncrement()
                .setPlainValues(false)
                .setArguments(0, Argument.newBuilder().setTensor(tensor(values)))
                .setArguments(1, Argument.newBuilder().setSameAs(0))
                .build();

        Tensor updated = kiln.withMaxInboundMessageSize(64 << 20).run(request).getUpdatedArgumentsOrThrow(1);

        assertThat(updated)
                .isEqualTo(tensor(Arrays.stream(values).map(value -> value + 1).toArray()));
    }

    @Test
    void run_badRequest_namesTheField() throws Exception {
        refused(
                Reason.INVALID_REQUEST,
                "program or artifact_id",
                Requests.runIncrement(1).clearSource());
        refused(
                Reason.ARTIFACT_NOT_FOUND,
                "artifact_id",
                Requests.runIncrement(1).setArtifactId("gone"));
        refused(Reason.INVALID_REQUEST, "device", Requests.runIncrement(1).setDevice("tpu"));
        refused(Reason.DEVICE_NOT_AVAILABLE, "cuda:99", Requests.runIncrement(1).setDevice("cuda:99"));
        refused(Reason.UNKNOWN_ENTRY, "other", Requests.runIncrement(1).setEntry("other"));
        refused(Reason.ARGUMENT_MISMATCH, "argument", Requests.runIncrement(1).removeArguments(1));
        refused(Reason.INVALID_REQUEST, "arguments[0].tensor.int_values[1]", Requests.runIncrement(1, 1L << 40));
        refused(Reason.INVALID_REQUEST, "arguments[2]", Requests.runIncrement(1).addArguments(Argument.newBuilder()));
        for (int position : new int[] {1, -1}) {
            refused(
                    Reason.INVALID_REQUEST,
                    "arguments[1].same_as",
                    Requests.runIncrement(1)
                            .setArguments(1, Argument.newBuilder().setSameAs(position)));
        }
    }

    private void refused(Reason reason, String words, RunRequest.Builder request) throws Exception {
        assertThat(failure(reason, () -> kiln.run(request.build())).getMessage())
                .contains(words);
    }

    private static CompileRequest forChip(CompileRequest request, String chip) {
        return request.toBuilder().setTarget(Target.newBuilder().setChip(chip)).build();
    }

    private static Tensor tensor(int[] values) {
        ByteBuffer bytes = ByteBuffer.allocate(values.length * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asIntBuffer().put(values);
        return Tensor.newBuilder()
                .setElementType("i32")
                .addShape(values.length)
                .setData(ByteString.copyFrom(bytes))
                .build();
    }
}
