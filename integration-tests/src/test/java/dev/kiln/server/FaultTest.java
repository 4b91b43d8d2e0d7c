package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Children.proc;
import static dev.kiln.server.GrpcClient.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.Status;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.PartialOutput;
import dev.kiln.v1.RunRequest;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** With one child of each kind, every later answer proves that the child was freed or replaced. */
@Timeout(60)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FaultTest {
    private static final int USER_TIME_FIELD = 13;

    @TempDir
    private static Path crashes;

    @AutoClose
    private static TestServer server;

    @AutoClose
    private static GrpcClient client;

    private static Children children;
    private static RestClient rest;

    @BeforeAll
    static void start() {
        server = TestServer.start(Map.of(
                "KILN_COMPILERS", "1",
                "KILN_EXECUTORS", "1",
                "KILN_SPARES", "0",
                "KILN_CRASH_DIRECTORY", crashes.toString(),
                "KILN_MAX_REQUEST_SIZE", "1M",
                "KILN_MAX_RESPONSE_SIZE", "1K"));
        client = new GrpcClient(server);
        children = new Children(server);
        rest = new RestClient(server);
    }

    @AfterEach
    void assertStillServing() {
        if (server.process().isAlive()) {
            assertThat(client.kiln()
                            .run(Requests.runIncrement(1).build())
                            .getUpdatedArgumentsOrThrow(1)
                            .getIntValuesList())
                    .containsExactly(2L);
        }
    }

    @Test
    void compile_compilerKilled_failsThatRequestOnly() throws Exception {
        ProcessHandle compiler = child(Role.COMPILER);
        long idle = workTicks(compiler);
        var doomed = client.later().compile(Requests.slowCompile());
        await(() -> workTicks(compiler) >= idle + 20);
        var queued = client.later().compile(Requests.compileIncrement());

        compiler.destroyForcibly();

        assertThat(failure(Reason.WORKER_DIED, doomed::get).getMessage()).contains("compiler", "signal 9");
        assertThat(queued.get().getModulesCount()).isOne();
    }

    @Test
    void run_executorKilled_failsThatRequestOnly() throws Exception {
        var doomed = client.later().run(Requests.runForever());
        ProcessHandle executor = children.awaitBusyExecutor();
        var queued = client.later().run(Requests.runIncrement(1, 2).build());

        executor.destroyForcibly();

        assertThat(failure(Reason.WORKER_DIED, doomed::get).getMessage()).contains("executor");
        assertThat(queued.get().getResults(0).getIntValuesList()).containsExactly(2L);
    }

    @Test
    void run_programFaults_saysWhatMayBeWrong() throws Exception {
        RunRequest request = Requests.run("""
                func.func @main(%x: memref<?xi32>) -> i32 {
                  %far = arith.constant 0x1000000000000000 : index
                  %v = memref.load %x[%far] : memref<?xi32>
                  return %v : i32
                }
                """).addArguments(Requests.ints(1)).build();

        assertThat(failure(Reason.PROGRAM_FAILED, () -> client.kiln().run(request))
                        .getMessage())
                .contains("host code crashed", "outside its memory");
    }

    @Test
    void compile_llvmAborts_leavesAReproducerAndIsThenRefused() throws Exception {
        CompileRequest request = Requests.compile("""
                gpu.module @kernels {
                  gpu.func @for_another_maker(%out: memref<i32>) kernel {
                    %id = llvm.call_intrinsic "llvm.amdgcn.workitem.id.x"() : () -> i32
                    memref.store %id, %out[] : memref<i32>
                    gpu.return
                  }
                }
                """);

        assertThat(failure(Reason.COMPILER_CRASHED, () -> client.kiln().compile(request))
                        .getMessage())
                .contains("crashed on this program", "after 'llvm:kernels'");

        Path crash = newestCrash();
        assertThat(crash.resolve("report.json")).content().contains("llvm:kernels", "/v1/compile");
        client.kiln().compile(Requests.compileIncrement());
        ProcessHandle compiler = child(Role.COMPILER);
        assertThat(rest.post("/v1/compile", Files.readString(crash.resolve("request.json")))
                        .body())
                .contains("COMPILER_CRASHED", "not tried again");
        assertThat(compiler.isAlive()).isTrue();
    }

    @Test
    void run_kernelFaults_namesTheLaunchAndRefusesRepeats() throws Exception {
        RunRequest.Builder program = Requests.run("""
                func.func @main(%x: memref<?xi32>) {
                  %c1 = arith.constant 1 : index
                  %far = arith.constant 0x1000000000 : index
                  %k = affine.load %x[0] : memref<?xi32>
                  vector.print %k : i32
                  %times = arith.index_cast %k : i32 to index
                  %at = arith.muli %far, %times : index
                  gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1)
                      threads(%g, %h, %i) in (%j = %c1, %l = %c1, %m = %c1) {
                    memref.store %k, %x[%at] : memref<?xi32>
                    gpu.terminator
                  }
                  return
                }
                """);
        IntFunction<Executable> run = k -> () -> client.kiln()
                .run(program.clone().addArguments(Requests.ints(k << 20)).build());

        Status first = failure(Reason.PROGRAM_FAILED, run.apply(1));
        assertThat(first.getMessage()).contains(":8:", "'gpu.launch' op", "kernel");
        assertThat(first.getDetails(2).unpack(PartialOutput.class).getStdout()).isEqualTo("1048576\n");
        assertThat(newestCrash().resolve("request.json")).content().contains("gpu.launch", "1048576");

        assertThat(failure(Reason.PROGRAM_FAILED, run.apply(1)).getMessage()).contains("not tried again");
        assertThatNoException().as("other arguments").isThrownBy(run.apply(0)::execute);
        for (int k = 2; k < 5; k++) {
            assertThat(failure(Reason.PROGRAM_FAILED, run.apply(k)).getMessage())
                    .doesNotContain("not tried again");
        }
        assertThat(failure(Reason.PROGRAM_FAILED, run.apply(5)).getMessage()).contains("not tried again");
    }

    private static Path newestCrash() throws IOException {
        try (Stream<Path> all = Files.list(crashes)) {
            return all.max(Comparator.naturalOrder()).orElseThrow();
        }
    }

    @Test
    void run_executorKilledJustBefore_goesToTheNext() {
        RunRequest request = Requests.runIncrement(1).build();
        var expected = client.kiln().run(request).getUpdatedArgumentsMap();

        child(Role.EXECUTOR).destroyForcibly();

        assertThat(client.kiln().run(request).getUpdatedArgumentsMap()).isEqualTo(expected);
    }

    @Test
    void health_noCompiler_isDownUntilOneIsWarm() throws Exception {
        var grpc = HealthGrpc.newBlockingV2Stub(client.channel()).watch(HealthCheckRequest.getDefaultInstance());
        assertThat(grpc.read().getStatus()).isEqualTo(ServingStatus.SERVING);

        child(Role.COMPILER).destroyForcibly();

        await(() -> grpc.read().getStatus() == ServingStatus.NOT_SERVING);
        assertThat(rest.get("/q/health/ready").statusCode()).isEqualTo(503);
        await(() -> grpc.read().getStatus() == ServingStatus.SERVING);
        assertThat(rest.get("/q/health/ready").statusCode()).isEqualTo(200);
        grpc.cancel("done", null);
    }

    @Test
    void run_deadlinePassesInAnEndlessProgram_endsTheExecutor() {
        ProcessHandle executor = child(Role.EXECUTOR);

        assertThatThrownBy(() ->
                        client.kiln().withDeadlineAfter(2, TimeUnit.SECONDS).run(Requests.runForever()))
                .hasMessageContaining("DEADLINE_EXCEEDED");

        executor.onExit().join();
    }

    @Test
    void run_restCallerHangsUpInAnEndlessProgram_endsTheExecutor() throws Exception {
        var call = RestClient.HTTP.sendAsync(
                rest.json("/v1/run", JsonFormat.printer().print(Requests.runForever()))
                        .build(),
                HttpResponse.BodyHandlers.discarding());
        ProcessHandle executor = children.awaitBusyExecutor();

        call.cancel(true);

        assertThat(executor.onExit().get().isAlive()).isFalse();
    }

    @Test
    void call_pastALimit_namesTheLimit() throws Exception {
        HttpResponse<String> response = rest.post("/v1/compile", " ".repeat((1 << 20) + 1));

        assertThat(response.statusCode()).isEqualTo(429);
        assertThat(response.body()).contains("kiln.max-request-size");
        assertThat(rest.get("/v1/capabilities").body()).contains("\"maxRequestBytes\":\"1048576\"");
        assertThatThrownBy(() -> client.kiln().compile(Requests.compile(" ".repeat(1 << 20))))
                .hasMessageContainingAll("RESOURCE_EXHAUSTED", "1048576");
        assertThat(failure(
                                Reason.RESPONSE_TOO_LARGE,
                                () -> client.kiln()
                                        .run(Requests.runIncrement(new long[1000])
                                                .build()))
                        .getMessage())
                .contains("kiln.max-response-size");
    }

    @Test
    void front_afterCalls_hasNoneOfTheChildrensLibraries() throws Exception {
        assertThat(Files.readString(proc(child(Role.COMPILER), "maps"))).contains("libkiln-mlir");
        assertThat(Files.readString(proc(server.process(), "maps")))
                .doesNotContain("libkiln-mlir", "JCuda", "netty_transport");
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void front_killed_takesEvenABusyChildWithIt() throws Exception {
        var _ = client.later().run(Requests.runForever());
        List<ProcessHandle> all = List.of(children.awaitBusyExecutor(), child(Role.COMPILER));

        server.process().destroyForcibly();

        // An orphan that nobody reaps still counts as alive, but has no command.
        await(() -> all.stream().allMatch(child -> child.info().command().isEmpty()));
        assertThat(server.process().onExit().get().isAlive()).isFalse();
    }

    private ProcessHandle child(Role role) {
        return children.all(role).getFirst();
    }

    /** The CPU time of a compiler's worker thread, in hundredths of a second. The JVM's other threads work at any time. */
    private static long workTicks(ProcessHandle compiler) throws Exception {
        try (Stream<Path> threads = Files.list(proc(compiler, "task"))) {
            for (Path thread : threads.toList()) {
                String stat;
                try {
                    stat = Files.readString(thread.resolve("stat"));
                } catch (IOException threadEnded) {
                    continue;
                }
                if (stat.contains("(" + Role.COMPILER + ")")) {
                    return Long.parseLong(Splitter.on(' ').splitToList(stat).get(USER_TIME_FIELD));
                }
            }
        }
        throw new AssertionError("no worker thread");
    }
}
