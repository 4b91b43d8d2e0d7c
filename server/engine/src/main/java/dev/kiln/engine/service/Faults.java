package dev.kiln.engine.service;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.kiln.engine.pool.Death;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.Executable;
import dev.kiln.protocol.Journal;
import dev.kiln.v1.Diagnostic;
import java.util.List;

/** Says what a program was doing when its executor died. */
public final class Faults {
    private static final String GUESS = "it probably reached outside its memory";

    private Faults() {}

    /** The error of the run that the journal is about, with what it had printed. */
    public static Failure ofRun(Death death, Artifacts.Linked linked) {
        return cause(death, linked).withStdout(death.journal().text());
    }

    private static Failure cause(Death death, Artifacts.Linked linked) {
        Journal.Entry journal = death.journal();
        if (!death.crashed() || journal.doing() == Journal.Doing.KILN) {
            return death.failure();
        }
        if (journal.doing() == Journal.Doing.HOST_CODE) {
            return new Failure(
                    Reason.PROGRAM_FAILED,
                    "the program's host code crashed; " + GUESS + ", divided an integer by zero, or ran out of stack");
        }
        List<Diagnostic> sites = sites(linked);
        return journal.site() >= 0 && journal.site() < sites.size()
                ? Failure.at(
                        Reason.PROGRAM_FAILED,
                        sites.get(journal.site()),
                        "crashed with a fault in its kernel or its copy; " + GUESS)
                : new Failure(Reason.PROGRAM_FAILED, "the program crashed its executor; " + GUESS);
    }

    private static List<Diagnostic> sites(Artifacts.Linked linked) {
        try {
            return Executable.parseFrom(linked.executable()).getSitesList();
        } catch (InvalidProtocolBufferException e) {
            return List.of();
        }
    }
}
