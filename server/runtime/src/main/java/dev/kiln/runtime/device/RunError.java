package dev.kiln.runtime.device;

import dev.kiln.internal.Reason;

/** Ends a run. The message is a predicate: the runtime puts the op that was running in front of it. */
public final class RunError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Reason reason;

    public RunError(Reason reason, String predicate) {
        super(predicate);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
