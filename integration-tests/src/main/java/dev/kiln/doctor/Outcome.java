package dev.kiln.doctor;

import dev.kiln.sdk.KilnException;
import java.time.Duration;
import java.util.Locale;
import org.opentest4j.TestAbortedException;

/** How a check ended on one device. */
record Outcome(String group, String name, String device, Duration time, Verdict verdict) {
    private static final int MAX_CAUSE_CHARACTERS = 500;
    private static final int MAX_NAME_CHARACTERS = 160;

    sealed interface Verdict {
        static Verdict of(Throwable thrown) {
            return thrown instanceof TestAbortedException
                    ? new Skipped(String.valueOf(thrown.getMessage()).replace("Assumption failed: ", ""))
                    : new Failed(thrown);
        }
    }

    record Passed(String finding) implements Verdict {}

    record Skipped(String reason) implements Verdict {}

    record Failed(Throwable error) implements Verdict {
        String cause() {
            return error instanceof KilnException || error instanceof AssertionError
                    ? String.valueOf(error.getMessage())
                    : error.toString();
        }
    }

    String line() {
        return switch (verdict) {
            case Passed passed -> line("ok", passed.finding);
            case Skipped skipped -> line("skip", skipped.reason);
            case Failed failed -> line("FAIL", failed.cause());
        };
    }

    private String line(String word, String detail) {
        return String.format(
                Locale.ROOT,
                "%-4s  %-22s %-6s %6.2f s  %s%s",
                word,
                group,
                device,
                time.toMillis() / 1e3,
                oneLine(name, MAX_NAME_CHARACTERS),
                detail.isEmpty() ? "" : ": " + oneLine(detail, MAX_CAUSE_CHARACTERS));
    }

    private static String oneLine(String text, int most) {
        String flat = text.replaceAll("[\\s\\p{Cc}]+", " ").strip();
        return flat.length() > most ? flat.substring(0, most) + "..." : flat;
    }
}
