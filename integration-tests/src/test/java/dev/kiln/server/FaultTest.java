package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Children.proc;
import static dev.kiln.server.GrpcClient.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.protobuf.util.JsonFormat;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.RunRequest;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/** With one child of each kind, every later answer proves that the child was freed or replaced. */
@Timeout(60)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FaultTest {
    private static final int USER_TIME_FIELD = 13;

    @AutoClose
    private final TestServer server = TestServer.start(Map.of(
            "KILN_COMPILERS",
            "1",
            "KILN_EXECUTORS",
            "1",
            "KILN_SPARES",
            "0",
            "KILN_MAX_REQUEST_SIZE",
            "1M",
            "KILN_MAX_RESPONSE_SIZE",
            "1K"));

    @AutoClose
    private final GrpcClient client = new GrpcClient(server);

    private final Children children = new Children(server);
    private final RestClient rest = new RestClient(server);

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
