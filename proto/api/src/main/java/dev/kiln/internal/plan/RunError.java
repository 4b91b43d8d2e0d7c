package dev.kiln.internal.plan;

import dev.kiln.internal.Reason;
import java.util.OptionalInt;

/** Ends a run. The message is a predicate: the runtime puts the op that was running in front of it. */
public final class RunError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Reason reason;
    private final int site;

    public RunError(Reason reason, String predicate) {
        this(reason, predicate, -1);
    }

    private RunError(Reason reason, String predicate, int site) {
        super(predicate);
        this.reason = reason;
        this.site = site;
    }

    /** An op within a kernel has failed, for the reason that its site's message gives. */
    public static RunError inKernel(int site) {
        return new RunError(Reason.PROGRAM_FAILED, "launches a kernel that failed", site);
    }

    /** Empty unless this is {@link #inKernel}. */
    public OptionalInt kernelSite() {
        return site < 0 ? OptionalInt.empty() : OptionalInt.of(site);
    }

    public Reason reason() {
        return reason;
    }
}
