package dev.kiln.engine.rpc;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Counts the calls in progress, and lets them finish when the server is told to stop. */
public final class Drain {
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

    public synchronized boolean isDraining() {
        return draining;
    }

    /** Has new calls refused from now on, and gives the number in progress. */
    public synchronized int begin() {
        draining = true;
        return calls;
    }

    public synchronized void awaitNoCalls(Duration patience) throws InterruptedException {
        long start = System.nanoTime();
        while (calls > 0 && System.nanoTime() - start < patience.toNanos()) {
            TimeUnit.NANOSECONDS.timedWait(this, patience.toNanos() - (System.nanoTime() - start));
        }
    }
}
