package dev.kiln.app.endpoint;

import dev.kiln.app.config.Settings;
import dev.kiln.app.pool.Pools;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.eclipse.microprofile.health.Readiness;
import org.jboss.logging.Logger;

/** Counts the calls in progress, and lets them finish when the server is told to stop. */
@Singleton
final class Drain {
    private static final Logger LOG = Logger.getLogger(Drain.class);

    /** For the calls that were cut short to get their errors. */
    private static final Duration LAST_WORDS = Duration.ofSeconds(2);

    private int calls;
    private boolean draining;

    /** Counts a call in. Each must {@link #leave}, even one that is refused. */
    synchronized void enter() {
        calls++;
    }

    synchronized void leave() {
        if (--calls == 0 && draining) {
            notifyAll();
        }
    }

    synchronized boolean isDraining() {
        return draining;
    }

    /** Quarkus keeps both ports open until this returns. */
    void onStop(@Observes ShutdownDelayInitiatedEvent event, Settings settings, Pools pools, @Readiness Health health)
            throws InterruptedException {
        int open;
        synchronized (this) {
            draining = true;
            open = calls;
        }
        health.markDraining();
        if (open > 0) {
            LOG.infof(
                    "Stopping: %d calls and workspaces have %d s to finish",
                    open, settings.drainTime().toSeconds());
        }
        awaitNoCalls(settings.drainTime());
        pools.stop();
        awaitNoCalls(LAST_WORDS);
    }

    private synchronized void awaitNoCalls(Duration patience) throws InterruptedException {
        long start = System.nanoTime();
        while (calls > 0 && System.nanoTime() - start < patience.toNanos()) {
            TimeUnit.NANOSECONDS.timedWait(this, patience.toNanos() - (System.nanoTime() - start));
        }
    }
}
