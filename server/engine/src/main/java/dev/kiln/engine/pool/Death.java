package dev.kiln.engine.pool;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Journal;
import dev.kiln.protocol.Role;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a child ended.
 *
 * @param status its exit status
 * @param journal what it was doing
 * @param verdict why the front ended it, if the front did so for a limit
 */
public record Death(
        Role role,
        int status,
        Journal.Entry journal,
        @Nullable Failure verdict) {
    public static final Set<String> CAUSES = Set.of("crashed", "died", "stopped", "retired");

    private static final int SIGNALLED = 128;

    /** SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE and SIGSEGV. The JVM turns most faults into SIGABRT. */
    private static final Set<Integer> FAULTS = Set.of(4, 5, 6, 7, 8, 11);

    /** Whether it died of what it was doing, and not at another's hand. Some of LLVM's fatal errors exit with 1. */
    public boolean crashed() {
        return verdict == null && (FAULTS.contains(status - SIGNALLED) || (role == Role.COMPILER && status == 1));
    }

    /** What to tell the caller, where nothing more is known of the work. */
    public Failure failure() {
        if (verdict != null) {
            return verdict;
        }
        return crashed() && role == Role.COMPILER
                ? new Failure(Reason.COMPILER_CRASHED, "the compiler crashed on this program, " + stage())
                : new Failure(
                        Reason.WORKER_DIED, "the " + role + " " + describe(status) + " while it had this request");
    }

    /** Where a compiler was, from the names of the stages that it had finished. */
    public String stage() {
        List<String> finished = journal.text().lines().toList();
        return finished.isEmpty()
                ? "while reading and verifying it"
                : "in the stage after '" + finished.getLast() + "'";
    }

    /** For the metrics. {@code expected} is whether the front ended the child. */
    String cause(boolean expected) {
        if (expected) {
            return verdict == null ? "retired" : "stopped";
        }
        return crashed() ? "crashed" : "died";
    }

    static String describe(int status) {
        int signal = status - SIGNALLED;
        if (FAULTS.contains(signal)) {
            return "crashed";
        }
        return signal > 0 ? "was ended by signal " + signal : "exited with status " + status;
    }
}
