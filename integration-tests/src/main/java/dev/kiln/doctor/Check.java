package dev.kiln.doctor;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Something to check, which gives one outcome or several.
 *
 * @param group its class: a part of the doctor, or a class of the conformance suite
 */
record Check(String group, String name, Consumer<Consumer<Outcome>> work) {
    /** The server ends a run that hangs. This is for whatever else may. */
    static final Duration PATIENCE = Duration.ofMinutes(2);

    /** A check with one outcome. {@code body} says what it found, or throws. */
    static Check of(String group, String name, String device, Callable<String> body) {
        return new Check(group, name, report -> {
            long start = System.nanoTime();
            var task = new FutureTask<>(body);
            Thread.ofPlatform().daemon().start(task);
            Outcome.Verdict verdict;
            try {
                verdict = new Outcome.Passed(task.get(PATIENCE.toNanos(), TimeUnit.NANOSECONDS));
            } catch (ExecutionException e) {
                verdict = Outcome.Verdict.of(e.getCause() == null ? e : e.getCause());
            } catch (TimeoutException | InterruptedException e) {
                // The client cancels its call when it is interrupted, and the server then ends the executor.
                task.cancel(true);
                verdict = new Outcome.Failed(new TimeoutException("it did not end in " + PATIENCE.toSeconds() + " s"));
            }
            report.accept(new Outcome(group, name, device, Duration.ofNanos(System.nanoTime() - start), verdict));
        });
    }

    boolean matches(String word) {
        return toString().toLowerCase(Locale.ROOT).contains(word.strip().toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return group + "." + name;
    }
}
