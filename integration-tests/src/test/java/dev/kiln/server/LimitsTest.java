package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.TextFormat;
import com.google.protobuf.util.JsonFormat;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Limits;
import dev.kiln.v1.ModuleDef;
import dev.kiln.v1.Operation;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Two callers on a server with low limits. The last test stops it. */
@Timeout(120)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LimitsTest {
    private static final String ANN = "ann-0123456789abcdef";
    private static final String BOB = "bob-0123456789abcdef";
    private static final long MIB = 1 << 20;

    private static final Program PROGRAM = Program.forText("""
            func.func @main(%k: i32) -> i32 { return %k : i32 }
            func.func @hold(%bytes: index) -> i8 {
              %one = arith.constant 1 : i8
              %x = memref.alloc(%bytes) : memref<?xi8>
              affine.store %one, %x[0] : memref<?xi8>
              %y = func.call @first(%x) : (memref<?xi8>) -> i8
              return %y : i8
            }
            func.func @first(%x: memref<?xi8>) -> i8 {
              %y = affine.load %x[0] : memref<?xi8>
              return %y : i8
            }
            func.func @chatter() {
              cf.br ^again
            ^again:
              vector.print str "again\\n"
              cf.br ^again
            }
            func.func @host_for_ever(%x: memref<?xi32>) {
              vector.print str "here\\n"
              cf.br ^again
            ^again:
              cf.br ^again
            }
            """);

    @AutoClose
    private static TestServer server;

    @AutoClose
    private static KilnClient ann;

    @AutoClose
    private static KilnClient bob;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        Path tokens = Files.writeString(directory.resolve("tokens"), "ann compile,run " + ANN + "\nbob run " + BOB);
        Map<String, String> settings = new HashMap<>(Map.of("KILN_TOKENS_FILE", tokens.toString()));
        """
        COMPILERS=1 EXECUTORS=1 DRAIN_TIME=60s MAX_REQUEST_SIZE=80M MAX_OUTPUT_SIZE=1K MAX_OPS=50000 MAX_NESTING=20
        MAX_VECTOR_SIZE=4096 MAX_CONSTANT_SIZE=1M MAX_COMPILE_TIME=100s MAX_COMPILE_MEMORY=400M MAX_RUN_TIME=200s
        MAX_HOST_MEMORY=64M MAX_DEVICE_MEMORY=32M MAX_WORKSPACES=3 MAX_WORKSPACES_PER_CALLER=2 MAX_IDLE_TIME=5m
        MAX_QUEUE_LENGTH=2 MAX_CPU_THREADS=3
        """.transform(Pattern.compile("(\\w+)=(\\w+)")::matcher)
                .results()
                .forEach(setting -> settings.put("KILN_" + setting.group(1), setting.group(2)));
        server = TestServer.start(settings);
        ann = KilnClient.builder(server.grpcAddress()).token(ANN).maxAttempts(1).build();
        bob = KilnClient.builder(server.grpcAddress()).token(BOB).maxAttempts(1).build();
    }

    private static Call call(String entry, Argument... arguments) {
        return Call.forProgram(PROGRAM).withEntry(entry).withDevice("cpu").withArguments(arguments);
    }

    private static Call echo(int k) {
        return call("main", Tensor.scalar(Type.i32, k));
    }

    private static Call hold(long bytes) {
        return call("hold", Tensor.scalar(Type.index, bytes));
    }

    private static HttpResponse<String> post(String token, Call call) throws Exception {
        RestClient rest = new RestClient(server);
        return rest.send(rest.json("/v1/run", JsonFormat.printer().print(call.toProto()))
                .header("Authorization", "Bearer " + token));
    }

    @Test
    void capabilities_always_reportEveryLimit() throws Exception {
        Limits limits = ann.capabilities().getLimits();

        assertThat(limits).isEqualTo(TextFormat.parse("""
                max_request_bytes: 83886080 max_chunk_bytes: 2097152 max_response_bytes: 536870912
                max_output_characters: 1024 max_ops: 50000 max_nesting: 20 max_vector_elements: 4096
                max_constant_bytes: 1048576 max_compile_time { seconds: 100 } max_compile_memory_bytes: 419430400
                max_run_time { seconds: 200 } max_host_memory_bytes: 67108864 max_device_memory_bytes: 33554432
                max_workspaces: 3 max_workspaces_per_caller: 2 max_idle_time { seconds: 300 } max_queue_length: 2
                max_cpu_threads: 3
                """, Limits.class));
    }

    @Test
    void program_pastALimitOnItsSize_namesIt() {
        Map.of(
                        "max-ops",
                        "func.func @main() {" + "gpu.wait\n".repeat(50_000) + "return }",
                        "max-nesting",
                        "module {".repeat(30) + "}".repeat(30),
                        "max-vector-size",
                        "func.func @main(%v: vector<4097xf32>) { return }",
                        "max-constant-size",
                        "memref.global @g : memref<1000000000000xf32> = dense<1.0>")
                .forEach((setting, text) ->
                        refused(Reason.PROGRAM_TOO_LARGE, () -> ann.compile(Program.forText(text)), "kiln." + setting));
    }

    /** The caller's own passes unroll a loop of a billion turns. */
    @Test
    void compile_thatGrowsWithoutEnd_isStoppedAtALimit() {
        Program loop = Program.forText("func.func @main() { affine.for %i = 0 to 1000000000 { gpu.wait } return }");
        CompileOptions unroll = CompileOptions.newBuilder()
                .setPipeline("func.func(affine-loop-unroll{unroll-factor=1000000000})")
                .build();

        refused(Reason.OUT_OF_MEMORY, () -> ann.compile(loop, "", unroll), "kiln.max-compile-memory");

        assertThat(bob.run(echo(1)).result(0).toLong()).isOne();
    }

    @Test
    void run_printsWithoutEnd_isStoppedWithWhatItPrinted() {
        assertThat(refused(Reason.RESPONSE_TOO_LARGE, () -> ann.run(call("chatter")), "kiln.max-output-size")
                        .stdout())
                .isEqualTo("again\n".repeat(1024 / 6));
    }

    @Test
    void memory_ofAllOfACallersWork_countsTogetherUntilItIsFreed() {
        try (Workspace workspace = ann.open("cpu")) {
            DeviceBuffer held = workspace.allocate(Type.i8, 30 * MIB);

            refused(Reason.OUT_OF_MEMORY, () -> workspace.allocate(Type.i8, 4 * MIB), "kiln.max-device-memory");
            refused(Reason.OUT_OF_MEMORY, () -> ann.run(hold(40 * MIB)), "kiln.max-host-memory");
            refused(
                    Reason.OUT_OF_MEMORY,
                    () -> ann.run(call("first", Tensor.of(new byte[35 << 20]))),
                    "the request needs",
                    "kiln.max-host-memory");
            assertThat(bob.run(hold(40 * MIB)).result(0).toLong()).isOne();

            held.close();
            workspace.allocate(Type.i8, 4 * MIB);
            assertThat(ann.run(hold(40 * MIB)).result(0).toLong()).isOne();
        }
    }

    /** Each byte has a cell of 24. */
    @Test
    void sanitize_whoseRecordsPassTheLimit_namesTheSettingAndKeepsTheWorkspace() {
        Call call = Call.forProgram(Program.forText("""
                func.func @main(%x: memref<?xi8>) {
                  %c0 = arith.constant 0 : index
                  %one = arith.constant 1 : i8
                  %n = memref.dim %x, %c0 : memref<?xi8>
                  affine.parallel (%i) = (0) to (symbol(%n)) step (2) {
                    affine.store %one, %x[%i] : memref<?xi8>
                  }
                  return
                }
                """));
        try (Workspace workspace = ann.open("cpu")) {
            Call large = call.withArguments(workspace.allocate(Type.i8, 8 * MIB));
            DeviceBuffer small = workspace.allocate(Type.i8, 4);

            refused(Reason.OUT_OF_MEMORY, () -> workspace.run(large.withSanitize()), "kiln.max-host-memory");
            workspace.run(large);
            workspace.run(call.withArguments(small).withSanitize());

            assertThat(small.download().toByteArray()).containsExactly(1, 0, 1, 0);
        }
    }

    @Test
    void run_tenThousandStepsOnTensorsBesideAMemref_freesThemAsItGoes() {
        Program program = Program.forText("""
                !t = tensor<65536xi32>
                func.func private @step(%a: !t, %b: !t) -> !t {
                  %sum = arith.addi %a, %b : !t
                  return %sum : !t
                }
                func.func @main(%out: memref<i32>) {
                  %ones = arith.constant dense<1> : !t
                  %c9 = arith.constant 9 : index
                  %r:2 = affine.for %i = 0 to 10000 iter_args(%a = %ones, %b = %ones) -> (!t, !t) {
                    %next = func.call @step(%a, %b) : (!t, !t) -> !t
                    affine.yield %b, %next : !t, !t
                  }
                  %v = tensor.extract %r#0[%c9] : !t
                  memref.store %v, %out[] : memref<i32>
                  return
                }
                """);
        int fibonacci = Stream.iterate(new int[] {1, 1}, pair -> new int[] {pair[1], pair[0] + pair[1]})
                .skip(10_000)
                .findFirst()
                .orElseThrow()[0];

        Call call = Call.forProgram(program).withDevice("cpu").withArguments(Tensor.scalar(Type.i32, 0));

        assertThat(ann.run(call).argument(0).toLong()).isEqualTo(fibonacci);
    }

    /** Each is a few megabytes that would become a million objects. */
    @Test
    void request_smallButLargeOnceParsed_isRefusedUnread() throws Exception {
        Program ops = Program.forProto(dev.kiln.v1.Program.newBuilder()
                .setModule(ModuleDef.newBuilder()
                        .addAllOperations(Collections.nCopies(1_000_000, Operation.getDefaultInstance())))
                .build());
        RestClient rest = new RestClient(server);

        refused(Reason.OUT_OF_MEMORY, () -> ann.compile(ops), "to be read", "kiln.max-host-memory");
        try (Workspace workspace = ann.open("cpu")) {
            refused(Reason.OUT_OF_MEMORY, () -> workspace.run(ops), "to be read");
        }
        var response = rest.send(
                rest.json("/v1/run", "[" + "0,".repeat(1_000_000) + "0]").header("Authorization", "Bearer " + ANN));
        assertThat(response.statusCode()).isEqualTo(429);
        assertThat(response.body()).contains("to be read");
    }

    @Test
    void memory_ofAKilledExecutor_isFreed() throws Exception {
        try (Workspace workspace = ann.open("cpu")) {
            DeviceBuffer held = workspace.allocate(Type.i8, 30 * MIB);

            new Children(server).awaitBusyExecutor().destroyForcibly();

            await(() -> new Children(server).busyExecutors().isEmpty());
            assertThatThrownBy(held::download).hasMessageContaining("buffers are lost");
            refused(Reason.WORKSPACE_LOST, held::download, "signal 9");
        }
        assertThat(ann.run(hold(60 * MIB)).result(0).toLong()).isOne();
    }

    @Test
    void open_pastEitherLimit_isRefusedUntilOneEnds() {
        try (Workspace _ = bob.open("cpu")) {
            try (Workspace _ = ann.open("cpu");
                    Workspace _ = ann.open("cpu")) {
                refused(Reason.OVERLOADED, () -> ann.open("cpu"), "kiln.max-workspaces-per-caller");
                refused(Reason.OVERLOADED, () -> bob.open("cpu"), "kiln.max-workspaces;");
            }
            bob.open("cpu").close();
        }
    }

    @Test
    void queue_filledByOneCaller_refusesThatCallerAndNotAnother() throws Exception {
        ann.run(echo(0));
        bob.run(echo(0));
        var endless = ann.async().run(call("host_for_ever", Tensor.of(new int[1])));
        new Children(server).awaitBusyExecutor();
        List<CompletableFuture<RunResult>> queued =
                IntStream.range(0, 3).mapToObj(k -> ann.async().run(echo(k))).toList();

        refused(
                Reason.OVERLOADED,
                CompletableFuture.anyOf(queued.toArray(CompletableFuture[]::new))::join,
                "kiln.max-queue-length");
        assertThat(post(ANN, echo(9)).statusCode()).isEqualTo(429);
        assertThat(bob.run(echo(5)).result(0).toLong()).isEqualTo(5);

        assertThat(endless.cancel(true)).as("it was still running").isTrue();
        await(() -> queued.stream().allMatch(CompletableFuture::isDone));
        assertThat(queued).filteredOn(run -> !run.isCompletedExceptionally()).hasSize(2);
    }

    @Test
    void compiler_killed_isHiddenByTheSpare() throws Exception {
        Children children = new Children(server);
        RestClient rest = new RestClient(server);
        await(() -> rest.get("/q/health/ready").body().matches("(?s).*\"compilers\": ?2.*"));
        List<ProcessHandle> both = children.all(Role.COMPILER);

        both.getFirst().destroyForcibly();
        both.getFirst().onExit().join();

        assertThat(rest.get("/q/health/ready").statusCode()).isEqualTo(200);
        assertThat(ann.compile(Program.forProto(Requests.compileIncrement().getProgram()))
                        .getModulesCount())
                .isOne();
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void sigterm_withWorkInProgress_letsItFinishAndTakesNoMore() throws Exception {
        RestClient rest = new RestClient(server);
        List<ProcessHandle> children;
        try (Workspace workspace = ann.open("cpu")) {
            DeviceBuffer x = workspace.upload(Tensor.of(new byte[] {42}));
            children = server.process().children().toList();

            server.process().destroy();

            await(() -> rest.get("/q/health/ready").statusCode() == 503);
            await(() -> post(BOB, echo(1)).statusCode() == 503);
            refused(Reason.SERVER_UNAVAILABLE, () -> bob.open("cpu"), "stopping");
            assertThat(workspace.run(call("first", x)).result(0).toLong()).isEqualTo(42);
        }
        server.process().onExit().get(30, TimeUnit.SECONDS);
        await(() -> children.stream().allMatch(child -> child.info().command().isEmpty()));
    }
}
