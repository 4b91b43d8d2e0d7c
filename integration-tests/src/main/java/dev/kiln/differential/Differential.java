package dev.kiln.differential;

import dev.kiln.sdk.KilnClient;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * {@code kiln fuzz programs}. Each random program must print what stock MLIR has it print. One that does not is shrunk, and
 * kept in target/fuzz with the reference's output as CHECK lines.
 */
public final class Differential {
    private static final int BATCH = 20;
    private static final Map<String, String> SETTINGS = Map.of(
            "KILN_COMPILERS", "" + Math.min(Runtime.getRuntime().availableProcessors(), 8),
            "KILN_DISK_CACHE_SIZE", "16M",
            "KILN_MAX_COMPILE_TIME", "30s",
            "KILN_MAX_RUN_TIME", "20s");

    /** The reference gets the {@code misprinted} programs wrong unless it optimizes, and fails on the {@code unjudged}. */
    record Report(int agreed, List<Long> misprinted, List<Long> unjudged, List<String> faults) {}

    private final KilnClient kiln;
    private final int trialsEach;
    private final AtomicInteger agreed = new AtomicInteger();
    private final Collection<Long> misprinted = new ConcurrentSkipListSet<>();
    private final Collection<Long> unjudged = new ConcurrentSkipListSet<>();
    private final Collection<String> faults = new ConcurrentSkipListSet<>();

    private Differential(KilnClient kiln, int trialsEach) {
        this.kiln = kiln;
        this.trialsEach = trialsEach;
    }

    static void main() {
        Map<String, String> settings = System.getenv();
        Report report = run(
                Long.parseLong(settings.getOrDefault("KILN_FUZZ_SEED", "1")),
                Integer.parseInt(settings.getOrDefault("KILN_FUZZ_FIRST", "0")),
                Integer.parseInt(settings.getOrDefault("KILN_FUZZ_CASES", "20000")),
                Integer.parseInt(settings.getOrDefault("KILN_FUZZ_TRIALS", "" + Trial.ALL.size())));
        System.out.printf(
                "%d programs agree with the reference, and %d do not. The reference needs -O2 for %s, and fails on %s%n",
                report.agreed, report.faults.size(), report.misprinted, report.unjudged);
        System.exit(report.faults.isEmpty() ? 0 : 1);
    }

    /** With fewer than all trials for each, the programs take them in turn. */
    static Report run(long seed, int first, int count, int trialsEach) {
        try (TestServer server = TestServer.start(SETTINGS);
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress())) {
            var differential = new Differential(kiln, trialsEach);
            long start = (seed << Integer.SIZE) + first;
            var next = new AtomicInteger();
            IntStream.range(0, Math.ceilDiv(count, BATCH)).parallel().forEach(_ -> {
                int done = next.getAndAdd(BATCH);
                differential.judge(LongStream.range(done, Math.min(done + BATCH, count))
                        .mapToObj(number -> RandomProgram.of(start + number, Set.of()))
                        .toList());
                if (done > 0 && done % 1000 == 0) {
                    System.out.println(differential.agreed + " programs agree so far");
                }
            });
            return new Report(
                    differential.agreed.get(),
                    List.copyOf(differential.misprinted),
                    List.copyOf(differential.unjudged),
                    List.copyOf(differential.faults));
        }
    }

    private void judge(List<RandomProgram> programs) {
        List<Optional<String>> outputs = Stock.outputs(
                programs.stream().map(RandomProgram::referenceText).toList());
        IntStream.range(0, programs.size()).forEach(i -> judge(programs.get(i), outputs.get(i)));
    }

    private void judge(RandomProgram program, Optional<String> quick) {
        if (quick.isPresent() && firstFailure(program, quick.get()).isEmpty()) {
            agreed.incrementAndGet();
            return;
        }
        Optional<String> optimized = Stock.optimizedOutput(program.referenceText());
        if (optimized.isEmpty() || !optimized.equals(quick)) {
            (optimized.isEmpty() ? unjudged : misprinted).add(program.seed() & 0xFFFFFFFFL);
            keep(program, "reference", program.referenceText());
        }
        optimized.ifPresent(expected -> firstFailure(program, expected)
                .ifPresentOrElse(failure -> report(shrink(failure)), agreed::incrementAndGet));
    }

    private Optional<Failure> firstFailure(RandomProgram program, String expected) {
        return IntStream.range(0, Math.min(trialsEach, Trial.ALL.size()))
                .mapToObj(i -> Trial.ALL.get(Math.floorMod(program.seed() + i, Trial.ALL.size())))
                .flatMap(trial -> failure(program, expected, trial).stream())
                .findFirst();
    }

    private Optional<Failure> failure(RandomProgram program, String expected, Trial trial) {
        return trial.fault(kiln, program.text(), expected).map(fault -> new Failure(program, expected, trial, fault));
    }

    record Failure(RandomProgram program, String expected, Trial trial, String fault) {
        String kind() {
            return fault.substring(0, fault.indexOf(':'));
        }
    }

    private Failure shrink(Failure failure) {
        return shrink(
                failure,
                program -> Stock.optimizedOutput(program.referenceText())
                        .flatMap(expected -> failure(program, expected, failure.trial)));
    }

    /** Leaves out steps for as long as the program gets shorter, and still fails in the same way. */
    static Failure shrink(Failure failure, Function<RandomProgram, Optional<Failure>> attempt) {
        for (String step : failure.program.steps().reversed()) {
            RandomProgram smaller = failure.program.without(step);
            if (smaller.text().length() < failure.program.text().length()) {
                Optional<Failure> same =
                        attempt.apply(smaller).filter(other -> other.kind().equals(failure.kind()));
                if (same.isPresent()) {
                    return shrink(same.get(), attempt);
                }
            }
        }
        return failure;
    }

    private void report(Failure failure) {
        String what = "%s: %.300s".formatted(failure.trial.name(), failure.fault.replace('\n', ' '));
        String checks =
                failure.expected.lines().map(line -> "// CHECK: " + line + "\n").collect(Collectors.joining());
        String line =
                keep(failure.program, "program", failure.program.text() + checks + "// " + what + "\n") + ": " + what;
        faults.add(line);
        System.out.println(line);
    }

    private static Path keep(RandomProgram program, String kind, String text) {
        String name = "%s-%d-%d.mlir".formatted(kind, program.seed() >> Integer.SIZE, (int) program.seed());
        try {
            return Files.writeString(
                    Files.createDirectories(TestServer.root().resolve("target/fuzz"))
                            .resolve(name),
                    text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
