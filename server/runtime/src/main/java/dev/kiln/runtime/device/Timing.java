package dev.kiln.runtime.device;

/** What a program's work took on its device when it was last timed alone. */
public final class Timing {
    private long nanos = -1;

    public boolean isKnown() {
        return nanos >= 0;
    }

    /** Its share of a time that was measured for several runs together is in proportion to this. */
    public double weight() {
        return Math.max(nanos, 1);
    }

    public void set(long nanos) {
        this.nanos = nanos;
    }
}
