package dev.kiln.runtime;

import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Timing;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Tuning;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Picks variants for one run under {@code autotune}: by what is known, or else by a {@link Contest}. */
final class Tuner implements AutoCloseable {
    /** Once a run has spent this long on trials, its other kernels take their usual variants, and are timed in later runs. */
    private static final Duration RUN_BUDGET = Duration.ofSeconds(2);

    /** What host code asks. */
    private record Question(int site, long possible, int usual, List<Long> sizeClass) {}

    /** Where one program's tunings are kept. {@code prefix} stands for its executable, and for the model of GPU. */
    static final class Shelf {
        private final Tunings tunings;
        private final String prefix;
        private final Map<Question, Tuning> known = new HashMap<>();

        Shelf(Tunings tunings, String prefix) {
            this.tunings = tunings;
            this.prefix = prefix;
        }

        private Optional<Tuning> find(Question question) {
            return Optional.ofNullable(known.computeIfAbsent(
                    question, _ -> tunings.recall(question + prefix).orElse(null)));
        }

        private void put(Question question, Tuning tuning) {
            known.put(question, tuning);
            tunings.remember(question + prefix, tuning);
        }
    }

    private final Executable executable;
    private final Shelf shelf;
    private final Device device;
    private final Memory memory;
    private final DeviceWork work;
    private final Map<Question, Tuning> followed = new LinkedHashMap<>();
    private final Set<Question> putOff = new HashSet<>();
    private @Nullable Contest contest;
    private Duration spent = Duration.ZERO;
    private long earlierNanos;

    Tuner(Executable executable, Shelf shelf, Device device, Memory memory, DeviceWork work) {
        this.executable = executable;
        this.shelf = shelf;
        this.device = device;
        this.memory = memory;
        this.work = work;
    }

    /** Answers RUNTIME_CALL_CHOOSE. */
    long choose(int site, Words words) {
        var question = new Question(
                site,
                words.next(),
                (int) words.next(),
                Arrays.stream(words.next((int) words.next()))
                        .mapToObj(Tuner::powerOfTwo)
                        .toList());
        if (contest == null && !followed.containsKey(question) && !putOff.contains(question)) {
            shelf.find(question)
                    .ifPresentOrElse(tuning -> followed.put(question, tuning), () -> start(question, words));
        }
        if (contest != null) {
            OptionalInt trial = contest.next();
            if (trial.isPresent()) {
                return 2L * trial.getAsInt() + 1;
            }
            finish(question, contest);
        }
        Tuning tuning = followed.get(question);
        return 2L
                * (tuning == null
                        ? question.usual
                        : tuning.getTrials(tuning.getChosen()).getVariant());
    }

    private static long powerOfTwo(long size) {
        return size <= 1 ? size : Long.highestOneBit(size - 1) * 2;
    }

    private void start(Question question, Words outputs) {
        Optional<Scratch> scratch =
                spent.compareTo(RUN_BUDGET) < 0 ? Scratch.of(device, memory, outputs, executable) : Optional.empty();
        if (scratch.isEmpty()) {
            putOff.add(question);
            return;
        }
        IntStream others =
                BitSet.valueOf(new long[] {question.possible}).stream().filter(each -> each != question.usual);
        contest = new Contest(
                device,
                work,
                scratch.get(),
                IntStream.concat(IntStream.of(question.usual), others).boxed().toList());
        earlierNanos += device.lap().getAsLong();
    }

    private void finish(Question question, Contest ended) {
        spent = spent.plus(ended.elapsed());
        Tuning.Builder tuning = ended.outcome().addAllSizeClass(question.sizeClass);
        Diagnostic op = executable.getSites(question.site);
        if (op.hasLocation()) {
            tuning.setLocation(op.getLocation());
        }
        shelf.put(question, tuning.build());
        followed.put(question, tuning.setTimedNow(true).build());
        close();
        device.startLap(new Timing());
    }

    Collection<Tuning> followed() {
        return followed.values();
    }

    /** The device's time for the run's own work before the last contest, whose trials do not count. */
    long earlierNanos() {
        return earlierNanos;
    }

    @Override
    public void close() {
        if (contest != null) {
            contest.close();
            contest = null;
        }
    }
}
