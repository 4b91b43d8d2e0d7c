package dev.kiln.engine.cache;

import java.time.Duration;

/** Lets something happen at once, and from then on no more often than given. */
public final class Interval {
    private final long nanos;
    private long next = System.nanoTime();

    public Interval(Duration length) {
        nanos = length.toNanos();
    }

    public synchronized boolean due() {
        long now = System.nanoTime();
        if (now - next < 0) {
            return false;
        }
        next = now + nanos;
        return true;
    }
}
