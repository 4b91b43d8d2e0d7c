package dev.kiln.cli;

import dev.kiln.sdk.Progress;

/** What is shown only to a person. Java cannot ask whether standard error is a terminal, so the launcher says. */
final class Terminal {
    private static final boolean PRESENT = Boolean.getBoolean("kiln.terminal");
    private static final String ERASE_LINE = "\r\u001B[K";
    private static final int MEBIBYTE = 1 << 20;

    private Terminal() {}

    static boolean hasColour() {
        return PRESENT && System.getenv().getOrDefault("NO_COLOR", "").isEmpty();
    }

    /** Shows a line in place of the one before; an empty one leaves nothing behind. */
    static void status(String text) {
        if (PRESENT) {
            System.err.print(ERASE_LINE + text);
            System.err.flush();
        }
    }

    static Progress progress(String what) {
        return (done, total) ->
                status(done == total ? "" : "%s: %d%% of %d MiB".formatted(what, 100 * done / total, total / MEBIBYTE));
    }
}
