package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.StopRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/** A server with the memory of k8s/overlays/cpu, under more than it can take. The last test stops it. */
@Timeout(300)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class HardUseTest {
    /** What docs/deployment.md allows a front whose heap is 1 GiB. */
    private static final long FRONT_MIB = 1536;

    private static final int BURST = 40;

    @AutoClose
    private static TestServer server;

    @AutoClose
    private static KilnClient kiln;

    @BeforeAll
    static void start() {
        server = TestServer.start(Map.of(
                "KILN_JAVA_OPTIONS",
                "-Xmx1G",
                "KILN_MAX_REQUEST_SIZE",
                "32M",
                "KILN_MAX_RESPONSE_SIZE",
                "64M",
                "KILN_MAX_HOST_MEMORY",
                "1G",
                "KILN_MAX_COMPILE_MEMORY",
                "1G",
                "KILN_COMPILERS",
                "1",
                "KILN_EXECUTORS",
                "1",
                "KILN_SPARES",
                "1",
                "KILN_WARM_UP",
                "false"));
        kiln = KilnClient.builder(server.grpcAddress()).maxAttempts(1).build();
    }

    @Test
    @Order(1)
    void burst_ofLargeRequests_answersOrRefusesEachWithinTheBudgetAndGivesMemoryBack() throws Exception {
        RestClient rest = new RestClient(server);
        long idle = Children.mebibytes(server.process(), "VmRSS");
        try (Workspace workspace = kiln.open("cpu")) {
            DeviceBuffer kept = workspace.upload(Tensor.of(new int[] {42}));
            LargeRun overGrpc = new LargeRun(30_000_000, 1);
            LargeRun overRest = new LargeRun(22_500_000, 2);

            assertThat(burst(() -> overGrpc.send(kiln))).contains("run").isSubsetOf("run", "OVERLOADED");
            assertThat(burst(() -> overRest.post(rest, "", true)))
                    .contains("run")
                    .isSubsetOf("run", "OVERLOADED");
            assertThat(burst(() -> overRest.post(rest, "", false)))
                    .contains("run")
                    .isSubsetOf("run", "OVERLOADED");
            assertThat(kept.download().toIntArray()).containsExactly(42);
        }

        assertThat(Children.mebibytes(server.process(), "VmHWM")).isLessThan(FRONT_MIB);
        assertThat(server.log())
                .contains("Refusing calls as OVERLOADED", "-Xmx")
                .doesNotContain("OutOfMemory");
        await(() -> Children.mebibytes(server.process(), "VmRSS") < idle + 200);
    }

    /** Kubernetes would restart a server that fails its probe meanwhile. */
    private static List<String> burst(Callable<String> call) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<String>> calls =
                    Stream.generate(() -> threads.submit(call)).limit(BURST).toList();
            while (!calls.stream().allMatch(Future::isDone)) {
                assertThat(new RestClient(server).get("/q/health/live").statusCode())
                        .isEqualTo(200);
                Thread.sleep(100);
            }
            List<String> outcomes = new ArrayList<>();
            for (Future<String> each : calls) {
                outcomes.add(each.get());
            }
            return outcomes;
        }
    }

    @Test
    void run_withAMillionBuffersOnTheDevice_givesTheirSumAndSpoilsNothing() {
        Program program = Program.forText("""
                func.func @main(%n: index) -> i64 {
                  %c0 = arith.constant 0 : index
                  %c1 = arith.constant 1 : index
                  %zero = arith.constant 0 : i64
                  %all = memref.alloc(%n) : memref<?xmemref<1xi64>>
                  scf.for %i = %c0 to %n step %c1 {
                    %one = gpu.alloc () : memref<1xi64>
                    %v = arith.index_cast %i : index to i64
                    gpu.memset %one, %v : memref<1xi64>, i64
                    memref.store %one, %all[%i] : memref<?xmemref<1xi64>>
                  }
                  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i64 {
                    %one = memref.load %all[%i] : memref<?xmemref<1xi64>>
                    %v = memref.load %one[%c0] : memref<1xi64>
                    %t = arith.addi %s, %v : i64
                    scf.yield %t : i64
                  }
                  return %sum : i64
                }
                """);

        for (long n : new long[] {1_000_000, 10}) {
            Call call = Call.forProgram(program).withDevice("cpu").withArguments(Tensor.scalar(Type.index, n));
            assertThat(kiln.run(call).result(0).toLong()).isEqualTo(n * (n - 1) / 2);
        }
    }

    @Test
    void compile_behindTheSameCallersLongOne_takesTheSpare() throws Exception {
        await(() -> new RestClient(server).get("/q/health/ready").body().matches("(?s).*\"compilers\": ?2.*"));
        try (GrpcClient client = new GrpcClient(server)) {
            var slow = client.later().compile(Requests.slowCompile());
            await(() -> new RestClient(server)
                    .get("/q/metrics")
                    .body()
                    .matches("(?s).*kiln_workers\\{pool=\"compiler\",state=\"busy\"} 1.*"));

            Numbered.next().compile(kiln);

            assertThat(slow.cancel(true)).as("it was still compiling").isTrue();
        }
    }

    /** The last op is invalid, so a parser that had come so far would say that. */
    @Test
    void compile_ofTooManyOps_isRefusedUnparsed() {
        Program program = Program.forText("func.func @main() {" + "gpu.wait\n".repeat(1_100_000) + "nonsense }");

        refused(Reason.PROGRAM_TOO_LARGE, () -> kiln.compile(program), "kiln.max-ops");
    }

    /** Nothing tells a client when its run has printed, so each try waits longer. */
    @Test
    void run_stoppedByItsKey_endsWithWhatItPrinted() throws Exception {
        RunRequest endless = Requests.run("""
                func.func @main(%x: memref<?xi32>) {
                  vector.print str "begun"
                  cf.br ^again
                ^again:
                  cf.br ^again
                }
                """)
                .addArguments(Requests.ints(1))
                .setStopKey("mine")
                .build();
        var children = new Children(server);
        String failure = "";
        try (GrpcClient client = new GrpcClient(server)) {
            for (int millis = 500; !failure.contains("begun"); millis *= 2) {
                await(() -> children.busyExecutors().isEmpty());
                var run = client.later().run(endless);
                children.awaitBusyExecutor();
                Thread.sleep(millis);

                assertThat(client.kiln()
                                .stop(StopRequest.newBuilder()
                                        .setStopKey("other")
                                        .build())
                                .getFound())
                        .isFalse();
                assertThat(client.kiln()
                                .stop(StopRequest.newBuilder()
                                        .setStopKey("mine")
                                        .build())
                                .getFound())
                        .isTrue();
                failure = GrpcClient.failure(Reason.RUN_STOPPED, run::get).toString();
            }
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void sigterm_underLoadWithAnotherReplica_failsNoCall() throws Exception {
        AtomicBoolean over = new AtomicBoolean();
        AtomicInteger done = new AtomicInteger();
        Numbered program = Numbered.next();
        try (KilnClient both = KilnClient.forAddress(
                        server.grpcAddress() + "," + TestServer.shared().grpcAddress());
                ExecutorService threads = Executors.newFixedThreadPool(32)) {
            List<Future<?>> clients = Stream.<Future<?>>generate(() -> threads.submit(() -> {
                        while (!over.get()) {
                            program.compile(both);
                            done.incrementAndGet();
                        }
                    }))
                    .limit(32)
                    .toList();
            try {
                await(() -> done.get() > 500);
                server.close();
            } finally {
                over.set(true);
            }
            for (Future<?> client : clients) {
                client.get();
            }
        }
        assertThat(server.log())
                .as("a client without the SDK would have got RST_STREAM")
                .doesNotContain("NettyServerHandler");
    }
}
