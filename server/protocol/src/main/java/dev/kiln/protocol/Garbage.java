package dev.kiln.protocol;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps the heap of the front, or of a child, near what is live. The serial collector would rather grow its old generation
 * than collect it, all the way to the heap's limit, which must be large for the sake of large requests.
 */
public final class Garbage {
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final long SLACK_BYTES = 32 << 20;

    private static final long SWOLLEN_BYTES = 256 << 20;
    private static final long SOONEST_NANOS = Duration.ofSeconds(3).toNanos();
    private static final long LATEST_NANOS = Duration.ofMinutes(2).toNanos();
    private static final int PAUSES_BETWEEN = 20;

    private Garbage() {}

    /** From now on, collects whenever the heap has about doubled. A large heap is collected again later, so that it shrinks after a burst. */
    public static void watch() {
        Thread.ofPlatform().name("garbage").daemon().start(() -> {
            long live = 0;
            long interval = SOONEST_NANOS;
            long next = System.nanoTime();
            while (true) {
                LockSupport.parkNanos(PERIOD.toNanos());
                long start = System.nanoTime();
                if (used() > 2 * live + SLACK_BYTES
                        || (Runtime.getRuntime().totalMemory() > SWOLLEN_BYTES && start - next > 0)) {
                    System.gc();
                    // What stays live from one look to the next is no burst.
                    interval = Math.abs(used() - live) < SLACK_BYTES
                            ? Math.min(2 * interval, LATEST_NANOS)
                            : SOONEST_NANOS;
                    live = used();
                    next = start + Math.max(interval, PAUSES_BETWEEN * (System.nanoTime() - start));
                }
            }
        });
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
