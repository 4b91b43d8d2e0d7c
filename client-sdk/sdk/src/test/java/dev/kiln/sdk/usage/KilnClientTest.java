package dev.kiln.sdk.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.Location;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The client against a stand-in server on loopback. */
class KilnClientTest {
    private static final Program PROGRAM = Program.forText("");
    private static final List<Diagnostic> DIAGNOSTICS = List.of(
            diagnostic(7, "first").addNotes(diagnostic(3, "see here")).build(),
            diagnostic(9, "x".repeat(20_000)).build());

    private Server server;
    private KilnClient kiln;

    /** Refuses every compile. A run copies its last argument into its first, and returns it too. */
    private static final class StandIn extends KilnServiceGrpc.KilnServiceImplBase {
        @Override
        public void compile(CompileRequest request, StreamObserver<CompileResponse> answer) {
            answer.onError(
                    StatusProto.toStatusRuntimeException(new Failure(Reason.INVALID_PROGRAM, DIAGNOSTICS).toStatus()));
        }

        @Override
        public void run(RunRequest request, StreamObserver<RunResponse> answer) {
            var last = request.getArguments(request.getArgumentsCount() - 1).getTensor();
            answer.onNext(RunResponse.newBuilder()
                    .addResults(last)
                    .putUpdatedArguments(0, last)
                    .build());
            answer.onCompleted();
        }
    }

    @BeforeEach
    void start() throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress("localhost", 0))
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .addService(new StandIn())
                .build()
                .start();
        kiln = KilnClient.forAddress("localhost:" + server.getPort());
    }

    @AfterEach
    void stop() {
        kiln.close();
        server.shutdownNow();
    }

    @Test
    void run_answerAboveGrpcsDefaultLimit_arrives() {
        Tensor big = Tensor.of(new Random(1).longs(1 << 20).toArray());
        assertThat(kiln.run(PROGRAM, big).result(0)).isEqualTo(big);
    }

    @Test
    void argument_followsSameAsAndKeepsWhatWasNotWritten() {
        Tensor untouched = Tensor.of(new int[] {2});
        Tensor written = Tensor.of(new int[] {3});
        RunResult run = kiln.run(PROGRAM, Tensor.of(new int[] {1}), Argument.sameAs(0), untouched, written);
        assertThat(List.of(run.argument(0), run.argument(1), run.argument(2)))
                .containsExactly(written, written, untouched);
    }

    @Test
    void compile_refused_throwsWithCodeReasonAndEveryDiagnostic() {
        KilnException e = catchThrowableOfType(KilnException.class, () -> kiln.compile(PROGRAM));
        assertThat(e.code()).isEqualTo(Status.Code.INVALID_ARGUMENT);
        assertThat(e.reason()).isEqualTo("INVALID_PROGRAM");
        assertThat(e.diagnostics()).isEqualTo(DIAGNOSTICS);
        assertThat(e)
                .hasMessageStartingWith("INVALID_ARGUMENT: A.java:7: first\n  note: A.java:3: see here\nA.java:9: x");
    }

    @Test
    void capabilities_serverGone_isUnavailableAndNamesTheAddress() throws InterruptedException {
        String address = "localhost:" + server.getPort();
        server.shutdownNow().awaitTermination();
        KilnException e = catchThrowableOfType(KilnException.class, kiln::capabilities);
        assertThat(e.code()).isEqualTo(Status.Code.UNAVAILABLE);
        assertThat(e.reason()).isEmpty();
        assertThat(e).hasMessageContaining(address);
    }

    @Test
    void forAddress_aUrl_saysWhatItTakes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KilnClient.forAddress("http://localhost:9000"))
                .withMessageContaining("HOST:PORT");
    }

    private static Diagnostic.Builder diagnostic(int line, String message) {
        return Diagnostic.newBuilder()
                .setMessage(message)
                .setLocation(Location.newBuilder().setFile("A.java").setLine(line));
    }
}
