package dev.kiln.fuzz;

import dev.kiln.examples.Sample;
import dev.kiln.internal.Reason;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * {@code kiln fuzz}. Every case must end in a result or in an error that names its cause, and the front must live and go
 * on giving right answers. The body of each case that does not, or that crashes a compiler, is kept in target/fuzz.
 */
public final class Fuzz {
    private static final int CASES_BETWEEN_CHECKS = 250;
    private static final Map<String, String> LIMITS = Map.of(
            "KILN_EXECUTORS", "1",
            "KILN_MAX_RUN_TIME", "5s",
            "KILN_MAX_COMPILE_TIME", "20s",
            "KILN_MAX_COMPILE_MEMORY", "2G",
            "KILN_MAX_HOST_MEMORY", "1G",
            "KILN_MAX_RESPONSE_SIZE", "16M",
            "KILN_MAX_OUTPUT_SIZE", "1M",
            "KILN_DISK_CACHE_SIZE", "16M");

    /** These say that Kiln is at fault, or say nothing. */
    private static final Set<String> UNCLEAR = Set.of(
            Sender.NO_REASON,
            Reason.INTERNAL_ERROR.name(),
            Reason.WORKER_DIED.name(),
            Reason.SERVER_UNAVAILABLE.name());

    private static final Pattern JAVA_TALK = Pattern.compile("\\bjava\\.\\w+\\.|\\w+Exception\\b|^\\s*$");

    /** How often each kind of case ended in each way, and a line for each that ended badly. */
    record Report(Map<String, Map<String, Integer>> endings, List<String> faults) {}

    private final Path kept = TestServer.root().resolve("target/fuzz");
    private final Report report = new Report(new TreeMap<>(), new ArrayList<>());
    private final long seed;

    private Fuzz(long seed) {
        this.seed = seed;
    }

    static void main() throws IOException, InterruptedException {
        Map<String, String> settings = System.getenv();
        Report report = run(
                Long.parseLong(settings.getOrDefault("KILN_FUZZ_SEED", "1")),
                Integer.parseInt(settings.getOrDefault("KILN_FUZZ_FIRST", "0")),
                Integer.parseInt(settings.getOrDefault("KILN_FUZZ_CASES", "100000")));
        report.endings.forEach((kind, endings) -> System.out.println(kind + ": " + endings));
        System.out.println(report.faults.size() + " cases ended badly");
        System.exit(report.faults.isEmpty() ? 0 : 1);
    }

    static Report run(long seed, int first, int count) throws IOException, InterruptedException {
        Fuzz fuzz = new Fuzz(seed);
        List<Sample> samples = Sample.all();
        try (TestServer server = TestServer.start(LIMITS);
                Sender sender = new Sender(server);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            Cases cases = new Cases(Seeds.load(sender.stub()));
            for (int done = 1; done <= count; done++) {
                int number = first + done - 1;
                Case request = cases.make(new Dice(seed, number));
                fuzz.judge(number, request, sender.send(request));
                if (!server.process().isAlive()) {
                    throw new IllegalStateException("the front ended at case " + number);
                }
                if (done % CASES_BETWEEN_CHECKS == 0 || done == count) {
                    fuzz.checkAnswer(kiln, samples.get(done / CASES_BETWEEN_CHECKS % samples.size()), number);
                }
                if (done % 5000 == 0) {
                    System.out.println("after " + done + " cases: " + fuzz.report.endings);
                }
            }
        }
        return fuzz.report;
    }

    private void judge(int number, Case request, Sender.Ending ending) throws IOException {
        report.endings.computeIfAbsent(request.kind(), _ -> new TreeMap<>()).merge(ending.reason(), 1, Integer::sum);
        boolean bad = UNCLEAR.contains(ending.reason())
                || (!ending.reason().equals(Sender.RESULT)
                        && JAVA_TALK.matcher(ending.message()).find());
        if (bad || ending.reason().equals(Reason.COMPILER_CRASHED.name())) {
            String name = "%d-%d-%s.%s".formatted(seed, number, request.method(), request.json() ? "json" : "binpb");
            Files.write(Files.createDirectories(kept).resolve(name), request.body());
            String line = "%s: %s: %.300s".formatted(name, ending.reason(), ending.message());
            System.out.println(line);
            if (bad) {
                report.faults.add(line);
            }
        }
    }

    private void checkAnswer(KilnClient kiln, Sample sample, int after) {
        String problem;
        try {
            double error = sample.error(
                    kiln.run(Call.forProgram(sample.program()).withDevice("cpu").withArguments(sample.arguments())));
            if (error <= sample.tolerance()) {
                return;
            }
            problem = "is off by " + error;
        } catch (KilnException e) {
            problem = "fails: " + e.getMessage();
        }
        report.faults.add("after case " + after + ", " + sample.name() + " " + problem);
        System.out.println(report.faults.getLast());
    }
}
