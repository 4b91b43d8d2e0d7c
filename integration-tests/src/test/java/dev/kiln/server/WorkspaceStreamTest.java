package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.GrpcClient.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.TextFormat;
import dev.kiln.internal.Reason;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.OpenWorkspaceResponse;
import dev.kiln.v1.WorkspaceAnswer;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.stub.BlockingClientCall;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** OpenWorkspace as a client without the SDK sees it, and the ways in which its stream can end. */
@Timeout(60)
class WorkspaceStreamTest {
    private static final String OPEN = "open { device: 'cpu' }";

    private final Children children = new Children(TestServer.shared());

    @AutoClose
    private final GrpcClient client = new GrpcClient(TestServer.shared());

    private final BlockingClientCall<OpenWorkspaceRequest, OpenWorkspaceResponse> stream =
            KilnServiceGrpc.newBlockingV2Stub(client.channel()).openWorkspace();

    @AfterEach
    void awaitNoWorkspace() throws Exception {
        stream.cancel("the test has ended", null);
        await(() -> children.busyExecutors().isEmpty());
    }

    private static OpenWorkspaceRequest request(String... commands) throws IOException {
        OpenWorkspaceRequest.Builder request = OpenWorkspaceRequest.newBuilder();
        for (String command : commands) {
            request.addCommands(TextFormat.parse(command, WorkspaceCommand.class));
        }
        return request.build();
    }

    private List<WorkspaceAnswer> exchange(String... commands) throws Exception {
        stream.write(request(commands));
        List<WorkspaceAnswer> answers = new ArrayList<>();
        while (answers.size() < commands.length) {
            answers.addAll(stream.read().getAnswersList());
        }
        return answers;
    }

    @Test
    void commands_inOneMessage_areAnsweredInOrder() throws Exception {
        List<WorkspaceAnswer> answers = exchange(
                OPEN,
                "allocate { buffer: 'x' element_type: 'i8' shape: 5 }",
                "upload { buffer: 'x' offset: 1 data: 'abc' }",
                """
                run { arguments { buffer: 'x' } plain_values: true program { mlir_text:
                  'func.func @main(%x: memref<5xi8>) -> i8 { %v = affine.load %x[2] : memref<5xi8> return %v : i8 }' } }
                """,
                "download { buffer: 'x' offset: 2 }",
                "free { buffer: 'x' }",
                "allocate { buffer: 'x' element_type: 'i16' }",
                "download { buffer: 'x' }");
        stream.halfClose();

        assertThat(answers.get(0).getOpened().getName()).isEqualTo("cpu");
        assertThat(answers.get(3).getRan().getResults(0).getIntValuesList()).containsExactly((long) 'b');
        assertThat(answers.get(4).getData().toStringUtf8()).isEqualTo("bc\0");
        assertThat(answers.get(7).getData().toStringUtf8()).isEqualTo("\0\0");
        assertThat(stream.read()).isNull();
        assertThat(children.busyExecutors()).isEmpty();
    }

    @Test
    void buffers_moreThanAProcessHasMappings_eachKeepTheirData() throws Exception {
        exchange(OPEN);
        for (int first = 100_000; first < 170_000; first += 1000) {
            String[] commands = IntStream.range(first, first + 1000)
                    .mapToObj(String::valueOf)
                    .flatMap(name -> Stream.of(
                            "allocate { buffer: '" + name + "' element_type: 'i8' shape: 6 }",
                            "upload { buffer: '" + name + "' data: '" + name + "' }"))
                    .toArray(String[]::new);
            assertThat(exchange(commands)).noneMatch(WorkspaceAnswer::hasError);
        }

        for (int name = 100_000; name < 170_000; name += 997) {
            assertThat(exchange("download { buffer: '" + name + "' }")
                            .getFirst()
                            .getData()
                            .toStringUtf8())
                    .isEqualTo(String.valueOf(name));
        }
    }

    @Test
    void commands_thatAreBad_eachGetAnErrorAndChangeNothing() throws Exception {
        exchange(
                OPEN,
                "allocate { buffer: 'x' element_type: 'i1' shape: 4 }",
                "allocate { buffer: 'large' element_type: 'f32' shape: 1000000 }");
        String[][] cases = {
            {"", "INVALID_REQUEST", "give one of"},
            {OPEN, "INVALID_REQUEST", "open already"},
            {"allocate { element_type: 'i8' }", "INVALID_REQUEST", "allocate.buffer"},
            {"allocate { buffer: 'x' element_type: 'i8' }", "INVALID_REQUEST", "already has a 'x'"},
            {"allocate { buffer: 'y' element_type: 'float' }", "INVALID_REQUEST", "allocate.element_type"},
            {"allocate { buffer: 'y' element_type: 'i8' shape: -1 }", "INVALID_REQUEST", "allocate.shape[0]"},
            {"upload { buffer: 'y' }", "BUFFER_NOT_FOUND", "upload.buffer"},
            {"upload { buffer: 'x' offset: 3 data: '\\1\\1' }", "INDEX_OUT_OF_BOUNDS", "2 bytes from offset 3"},
            {"upload { buffer: 'x' offset: 18446744073709551615 data: '\\1' }", "INDEX_OUT_OF_BOUNDS", "551615"},
            {"upload { buffer: 'x' data: '\\1\\2' }", "INVALID_REQUEST", "an i1 is 0 or 1"},
            {
                "upload { buffer: 'large' data: '" + "a".repeat((2 << 20) + 1) + "' }",
                "INVALID_REQUEST",
                "at most 2097152"
            },
            {"download { buffer: 'x' offset: 5 }", "INDEX_OUT_OF_BOUNDS", "the buffer's 4"},
            {"download { buffer: 'large' }", "INVALID_REQUEST", "use several"},
            {"free { buffer: 'y' }", "BUFFER_NOT_FOUND", "free.buffer"},
            {"run { }", "INVALID_REQUEST", "give program"},
            {"run { artifact_id: 'gone' }", "ARTIFACT_NOT_FOUND", "gone"},
            {"run { program { mlir_text: 'nonsense' } }", "INVALID_PROGRAM", "nonsense"},
            {"run { program { mlir_text: '' } device: 'cuda' }", "INVALID_REQUEST", "is on 'cpu'"},
        };

        List<WorkspaceAnswer> answers =
                exchange(Arrays.stream(cases).map(each -> each[0]).toArray(String[]::new));

        for (int i = 0; i < cases.length; i++) {
            assertThat(answers.get(i).getError().getReason()).as(cases[i][2]).isEqualTo(cases[i][1]);
            assertThat(answers.get(i).getError().getMessage()).contains(cases[i][2]);
        }
        assertThat(exchange("download { buffer: 'x' }").getFirst().getData().toByteArray())
                .isEqualTo(new byte[4]);
    }

    @Test
    void stream_withoutOpen_endsAndSaysSo() throws Exception {
        stream.write(request("free { buffer: 'x' }"));

        assertThat(failure(Reason.INVALID_REQUEST, stream::read).getMessage()).contains("first command is open");
    }

    @Test
    void open_absentDevice_endsTheStream() throws Exception {
        stream.write(request("open { device: 'cuda:99' }"));

        assertThat(failure(Reason.DEVICE_NOT_AVAILABLE, stream::read).getMessage())
                .contains("cuda:99");
    }

    @Test
    void stream_connectionDrops_endsItsExecutor() throws Exception {
        exchange(OPEN, "allocate { buffer: 'x' element_type: 'i8' shape: 1000000 }");
        ProcessHandle executor = children.awaitBusyExecutor();

        client.close();

        assertThat(executor.onExit().get().isAlive()).isFalse();
    }

    @Test
    void stream_executorKilledWhileIdle_endsAsLost() throws Exception {
        exchange(OPEN);

        children.awaitBusyExecutor().destroyForcibly();

        assertThat(failure(Reason.WORKSPACE_LOST, stream::read).getMessage()).contains("buffers are lost", "signal 9");
    }

    @Test
    void stream_clientReadsNothing_isHeldBackAndLosesNothing() throws Exception {
        exchange(OPEN, "allocate { buffer: 'x' element_type: 'i8' shape: 1048576 }");
        OpenWorkspaceRequest turn =
                request("upload { buffer: 'x' data: '" + "a".repeat(1 << 20) + "' }", "download { buffer: 'x' }");

        int turns = 0;
        try {
            for (; turns < 1000; turns++) {
                stream.write(turn, 1, TimeUnit.SECONDS);
            }
        } catch (TimeoutException _) {
            // The server has stopped reading.
        }

        assertThat(turns).isLessThan(100);
        stream.halfClose();
        long bytes = 0;
        for (OpenWorkspaceResponse response = stream.read(); response != null; response = stream.read()) {
            bytes += response.getAnswersList().stream()
                    .mapToLong(answer -> answer.getData().size())
                    .sum();
        }
        assertThat(bytes).isEqualTo((long) turns << 20);
    }

    @Test
    void sdk_deadlinePassesInAnEndlessRun_endsTheWorkspaceAndItsExecutor() throws Exception {
        Program endless = Program.forProto(Requests.runForever().getProgram());
        KilnClient kiln = KilnClient.forChannel(client.channel());
        // So that an executor is warm, and the deadline does not pass in the opening.
        kiln.open("cpu").close();
        try (Workspace workspace = kiln.withDeadline(Duration.ofSeconds(3)).open("cpu")) {
            DeviceBuffer x = workspace.allocate(Type.i32, 1);
            ProcessHandle executor = children.awaitBusyExecutor();

            assertThatThrownBy(() -> workspace.run(Call.forProgram(endless).withArguments(x)))
                    .hasMessageContaining("DEADLINE_EXCEEDED");

            executor.onExit().join();
            assertThatThrownBy(x::download).hasMessageContaining("ends the workspace");
        }
    }

    @Test
    void sdk_waitInACallbackOrUseAfterClose_throwsRatherThanHangs() {
        Workspace workspace = KilnClient.forChannel(client.channel()).open("cpu");
        DeviceBuffer x = workspace.allocate(Type.i32, 1);
        Thread test = Thread.currentThread();
        Throwable thrown = null;

        // A callback runs on this thread if the answer is quicker than its attaching.
        while (thrown == null) {
            Call call = Call.forProgram(Program.forProto(Requests.fresh("func.func @main() { return }")));
            thrown = workspace
                    .submit(call)
                    .thenApply(_ -> Thread.currentThread().equals(test) ? null : catchThrowable(x::download))
                    .join();
        }
        workspace.close();
        x.close();

        assertThat(thrown).isInstanceOf(IllegalStateException.class).hasMessageContaining("Async");
        assertThatThrownBy(x::download).hasMessage("the workspace is closed");
    }
}
