package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.google.protobuf.util.JsonFormat;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.RunResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Many clients of four callers compile, run and use workspaces, while bursts of large requests come and the server's children are killed. It lasts for
 * KILN_SOAK_SECONDS, by default only long enough to show that it works.
 */
class SoakTest {
    private static final int SECONDS = Integer.parseInt(System.getenv().getOrDefault("KILN_SOAK_SECONDS", "8"));

    /** A shorter soak ends while the heaps and the caches are still filling. */
    private static final int SECONDS_TO_SHOW_A_LEAK = 300;

    private static final int CLIENTS = 32;
    private static final int CALLERS = 4;
    private static final Duration KILL_PERIOD = Duration.ofSeconds(3);
    private static final int BURST = 20;
    private static final Duration BURST_PAUSE = Duration.ofSeconds(30);
    private static final Duration HUNG = Duration.ofMinutes(2);

    /** What a call may get when its process is killed, or several in a row as they start, or the workspaces are all taken. */
    private static final Set<String> EXCUSES =
            Set.of("WORKER_DIED", "WORKSPACE_LOST", "SERVER_UNAVAILABLE", "OVERLOADED");

    private static final String STEP = """
            func.func @main(%x: memref<?xi32>) {
              %c0 = arith.constant 0 : index
              %k = arith.constant $K : i32
              %n = memref.dim %x, %c0 : memref<?xi32>
              affine.parallel (%i) = (0) to (symbol(%n)) {
                %v = affine.load %x[%i] : memref<?xi32>
                %w = arith.xori %v, %k : i32
                %y = arith.muli %w, %w : i32
                affine.store %y, %x[%i] : memref<?xi32>
              }
              return
            }
            """;

    /** The front's memory and open files, and the memory of its children together. */
    private record Usage(long frontMib, long files, long childrenMib) {}

    private final Map<String, Integer> outcomes = new ConcurrentHashMap<>();
    private volatile boolean over;

    @Test
    void soak_withChildrenKilled_givesNoWrongResultAndLeaksNothing(@TempDir Path directory) throws Exception {
        Path tokens = Files.write(
                directory.resolve("tokens"),
                IntStream.range(0, CALLERS)
                        .mapToObj(caller -> "caller" + caller + " compile,run " + token(caller))
                        .toList());
        List<Usage> usage = new ArrayList<>();
        try (TestServer server = TestServer.start(Map.of(
                        "KILN_TOKENS_FILE",
                        tokens.toString(),
                        "KILN_CACHE_SIZE",
                        "4M",
                        "KILN_JAVA_OPTIONS",
                        "-Xmx1G",
                        "KILN_MAX_WORKSPACES",
                        "3"));
                ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<?>> clients = IntStream.range(0, CLIENTS)
                    .<Future<?>>mapToObj(seed -> threads.submit(() -> call(server, seed)))
                    .toList();
            Future<?> bursts = threads.submit(() -> burst(server, threads));
            Random random = new Random(0);
            try {
                for (long left = SECONDS; left > 0; left -= KILL_PERIOD.toSeconds()) {
                    Thread.sleep(KILL_PERIOD);
                    usage.add(usage(server.process()));
                    List<ProcessHandle> children = server.process().children().toList();
                    children.get(random.nextInt(children.size())).destroyForcibly();
                }
            } finally {
                over = true;
            }
            for (Future<?> client : clients) {
                client.get();
            }
            bursts.get();
            assertThat(server.process().isAlive()).isTrue();
        }

        System.out.printf("Soak of %d s, %d children killed: %s%n", SECONDS, usage.size(), new TreeMap<>(outcomes));
        assertThat(outcomes).containsKeys("compile", "run", "workspace");
        if (SECONDS >= SECONDS_TO_SHOW_A_LEAK) {
            assertAll(
                    () -> assertFlat("the front's memory, MiB", usage, Usage::frontMib, 10),
                    () -> assertFlat("the front's open files", usage, Usage::files, 10),
                    () -> assertFlat("the children's memory, MiB", usage, Usage::childrenMib, 25));
        }
    }

    private static String token(int caller) {
        return "soak-0123456789abcdef-" + caller;
    }

    /** A wrong result, a hung call or any other error ends the client, and fails the test. */
    private boolean call(TestServer server, int seed) throws Exception {
        Random random = new Random(seed);
        String token = token(seed % CALLERS);
        try (KilnClient kiln =
                KilnClient.builder(server.grpcAddress()).token(token).build().withDeadline(HUNG)) {
            for (int turn = seed; !over || turn < seed + 4; turn++) {
                String outcome;
                try {
                    outcome = switch (turn % 4) {
                        case 0 -> compile(kiln, random);
                        case 1 -> run(kiln, random);
                        case 2 -> runOverRest(new RestClient(server), token, random);
                        default -> workspace(kiln, random);
                    };
                } catch (KilnException e) {
                    assertThat(e.reason()).as(e.toString()).isIn(EXCUSES);
                    outcome = e.reason();
                }
                outcomes.merge(outcome, 1, Integer::sum);
            }
        }
        return true;
    }

    /** Requests of 30 MB, half of them over REST. */
    private boolean burst(TestServer server, ExecutorService threads) throws Exception {
        var large = new LargeRun(22_500_000, 0);
        try (KilnClient kiln =
                KilnClient.builder(server.grpcAddress()).token(token(0)).build().withDeadline(HUNG)) {
            List<Callable<String>> calls = IntStream.range(0, BURST)
                    .<Callable<String>>mapToObj(i ->
                            () -> i % 2 == 0 ? large.send(kiln) : large.post(new RestClient(server), token(1), true))
                    .toList();
            while (!over) {
                for (Future<String> call : threads.invokeAll(calls)) {
                    assertThat(call.get())
                            .satisfiesAnyOf(
                                    outcome -> assertThat(outcome).isEqualTo("run"),
                                    outcome -> assertThat(outcome).isIn(EXCUSES));
                    outcomes.merge("large " + call.get(), 1, Integer::sum);
                }
                long end = System.nanoTime() + BURST_PAUSE.toNanos();
                Children.await(() -> over || System.nanoTime() > end);
            }
        }
        return true;
    }

    private static Program program(int k) {
        return Program.forText(STEP.replace("$K", Integer.toString(k)));
    }

    private static int[] stepped(int[] x, int k) {
        return Arrays.stream(x).map(each -> (each ^ k) * (each ^ k)).toArray();
    }

    private static String compile(KilnClient kiln, Random random) {
        int k = random.nextInt(1 << 20, 1 << 30);
        assertThat(kiln.compile(program(k)).getModules(0).getPtx()).contains(Integer.toString(k));
        return "compile";
    }

    private static String run(KilnClient kiln, Random random) {
        int k = random.nextInt(1, 5);
        int[] x = random.ints(random.nextInt(50_000)).toArray();
        assertThat(kiln.run(program(k), Tensor.of(x)).argument(0)).isEqualTo(Tensor.of(stepped(x, k)));
        return "run";
    }

    private static String runOverRest(RestClient rest, String token, Random random) throws Exception {
        int k = random.nextInt(1, 5);
        int[] x = random.ints(1000).toArray();
        String body = JsonFormat.printer()
                .print(Call.forProgram(program(k)).withArguments(Tensor.of(x)).toProto());
        HttpResponse<String> response =
                rest.send(rest.json("/v1/run", body).timeout(HUNG).header("Authorization", "Bearer " + token));
        for (String excuse : EXCUSES) {
            if (response.body().contains('"' + excuse + '"')) {
                return excuse;
            }
        }
        RunResponse.Builder answer = RunResponse.newBuilder();
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        JsonFormat.parser().merge(response.body(), answer);
        assertThat(Tensor.forProto(answer.getUpdatedArgumentsOrThrow(0))).isEqualTo(Tensor.of(stepped(x, k)));
        return "run";
    }

    private static String workspace(KilnClient kiln, Random random) {
        int[] x = random.ints(random.nextInt(1, 400_000)).toArray();
        try (Workspace workspace = kiln.open("")) {
            DeviceBuffer buffer = workspace.upload(Tensor.of(x));
            for (int k = 1; k < 4; k++) {
                var _ = workspace.submit(Call.forProgram(program(k)).withArguments(buffer));
                x = stepped(x, k);
            }
            assertThat(buffer.download()).isEqualTo(Tensor.of(x));
        }
        return "workspace";
    }

    private static Usage usage(ProcessHandle front) throws IOException {
        try (Stream<Path> files = Files.list(Children.proc(front, "fd"))) {
            return new Usage(
                    residentMib(front),
                    files.count(),
                    front.children().mapToLong(SoakTest::residentMib).sum());
        }
    }

    private static long residentMib(ProcessHandle process) {
        return Children.mebibytes(process, "VmRSS");
    }

    /** Compares the medians of the second quarter and the last. */
    private static void assertFlat(String what, List<Usage> usage, ToLongFunction<Usage> amount, int percent) {
        int quarter = usage.size() / 4;
        long[] medians = IntStream.range(0, 4)
                .mapToLong(i -> usage.subList(i * quarter, (i + 1) * quarter).stream()
                        .mapToLong(amount)
                        .sorted()
                        .toArray()[quarter / 2])
                .toArray();
        System.out.printf("Medians by quarter of %s: %s%n", what, Arrays.toString(medians));
        assertThat(medians[3]).as(what).isLessThanOrEqualTo(medians[1] * (100 + percent) / 100);
    }
}
