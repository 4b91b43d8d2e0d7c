package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;

/** Checks, on the host, the arrays that say where each group of entries starts. */
final class Positions {
    private Positions() {}

    /** Throws unless the positions rise from 0 to {@code entries}; or, unless {@code exact}, to no more than that. */
    static void check(Array positions, String name, long entries, boolean exact) {
        long previous = 0;
        for (long i = 0; i < positions.length(); i++) {
            long position = positions.index(i);
            String fault = "";
            if (i == 0 && position != 0) {
                fault = "the first must be 0";
            } else if (position < previous) {
                fault = "the one before it is " + previous;
            } else if (position > entries || (exact && i == positions.length() - 1 && position != entries)) {
                fault = "there are " + entries + " entries";
            }
            if (!fault.isEmpty()) {
                throw new RunError(
                        Reason.INDEX_OUT_OF_BOUNDS,
                        "found " + position + " as position " + i + " of " + name + ", but " + fault);
            }
            previous = position;
        }
    }
}
