package dev.kiln.engine.pool;

import java.io.IOException;
import java.io.Reader;
import java.util.logging.Logger;

/** Passes what a child prints to the server's log, so that every line there has one format. */
final class ChildLog {
    private static final Logger LOG = Logger.getLogger(ChildLog.class.getName());

    /** A program may print without end, so a longer line is split. */
    private static final int LINE_CHARS = 2000;

    private ChildLog() {}

    static Process start(ProcessBuilder command) throws IOException {
        Process child = command.redirectErrorStream(true).start();
        Thread.ofPlatform().name("child-log").daemon().start(() -> {
            StringBuilder line = new StringBuilder();
            try (Reader output = child.inputReader()) {
                for (int next = output.read(); next >= 0; next = output.read()) {
                    if (next == '\n' || line.append((char) next).length() == LINE_CHARS) {
                        log(child, line);
                    }
                }
            } catch (IOException _) {
                // The child has been ended.
            }
            log(child, line);
        });
        return child;
    }

    private static void log(Process child, StringBuilder line) {
        if (!line.isEmpty()) {
            LOG.warning("Process %d: %s".formatted(child.pid(), line.toString()));
            line.setLength(0);
        }
    }
}
