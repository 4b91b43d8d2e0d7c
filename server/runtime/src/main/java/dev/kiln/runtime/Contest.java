package dev.kiln.runtime;

import dev.kiln.internal.Nanos;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Timing;
import dev.kiln.v1.Tuning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SequencedSet;
import java.util.stream.IntStream;

/** Times some variants of one op in turn, on scratch copies of its outputs. Host code makes each launch that {@link #next} names. */
final class Contest implements AutoCloseable {
    /** No run of a variant starts after this. */
    private static final Duration BUDGET = Duration.ofMillis(500);

    /** The first run of each warms the caches, and gives the results that are compared. */
    private static final int RUNS = 4;

    /** Another variant must take less than this share of the usual one's time, so that noise changes no bits. */
    private static final double CLEARLY_FASTER = 0.97;

    private final Device device;
    private final DeviceWork work;
    private final Scratch scratch;
    private final List<Integer> variants;
    private final long start = System.nanoTime();
    private final List<Tuning.Trial> trials = new ArrayList<>();
    private final SequencedSet<String> kernels = new LinkedHashSet<>();
    private List<Sample> expected = List.of();

    /** How many runs the current variant has started. */
    private int runs;

    private long least;
    private boolean agrees;

    /** The usual variant comes first. */
    Contest(Device device, DeviceWork work, Scratch scratch, List<Integer> variants) {
        this.device = device;
        this.work = work;
        this.scratch = scratch;
        this.variants = variants;
        work.tryOut(Optional.of(kernels));
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - start);
    }

    /** Ends the run that was last named, and names the variant of the next; empty once the contest is over. */
    OptionalInt next() {
        if (runs > 0) {
            endRun();
        }
        boolean isLate = elapsed().compareTo(BUDGET) > 0;
        if (runs > 0 && (runs == RUNS || !agrees || isLate)) {
            endTrial();
        }
        if (trials.size() == variants.size() || (isLate && !trials.isEmpty())) {
            return OptionalInt.empty();
        }
        if (runs++ == 0) {
            scratch.refill();
            var _ = device.lap().getAsLong();
        }
        device.startLap(new Timing());
        return OptionalInt.of(variants.get(trials.size()));
    }

    private void endRun() {
        long nanos = device.lap().getAsLong();
        least = runs == 1 ? nanos : Math.min(least, nanos);
        if (runs == 1) {
            List<Sample> found = scratch.samples();
            expected = trials.isEmpty() ? found : expected;
            agrees = IntStream.range(0, found.size()).allMatch(i -> found.get(i).agreesWith(expected.get(i)));
        }
        device.startLap(new Timing());
    }

    private void endTrial() {
        trials.add(Tuning.Trial.newBuilder()
                .setVariant(variants.get(trials.size()))
                .addAllKernels(kernels)
                .setDeviceTime(Nanos.toDuration(least))
                .setAgrees(agrees)
                .build());
        kernels.clear();
        runs = 0;
    }

    Tuning.Builder outcome() {
        int chosen = IntStream.range(0, trials.size())
                .filter(i -> trials.get(i).getAgrees())
                .boxed()
                .min(Comparator.comparingDouble(
                        i -> Nanos.of(trials.get(i).getDeviceTime()) * (i == 0 ? CLEARLY_FASTER : 1)))
                .orElseThrow();
        return Tuning.newBuilder().addAllTrials(trials).setChosen(chosen);
    }

    @Override
    public void close() {
        work.tryOut(Optional.empty());
        scratch.close();
    }
}
