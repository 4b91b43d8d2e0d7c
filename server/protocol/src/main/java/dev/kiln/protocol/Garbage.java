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

    private Garbage() {}

    /** From now on, collects whenever the heap has about doubled. */
    public static void watch() {
        Thread.ofPlatform().name("garbage").daemon().start(() -> {
            long live = 0;
            while (true) {
                LockSupport.parkNanos(PERIOD.toNanos());
                if (used() > 2 * live + SLACK_BYTES) {
                    System.gc();
                    live = used();
                }
            }
        });
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
