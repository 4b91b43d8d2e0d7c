package dev.kiln.engine.pool;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;

/** Starts a pool's children, each on a thread that then listens to it, and knows whether that keeps failing. */
final class Supervisor {
    private static final Logger LOG = Logger.getLogger(Supervisor.class.getName());
    private static final Duration RESTART_DELAY = Duration.ofSeconds(1);

    /** Fewer failures in a row may be bad luck, which no caller need hear of. */
    private static final int HOPELESS_STARTS = 3;

    /** Starts a child, and waits until it is warm. */
    interface Starter {
        Child start() throws IOException;
    }

    /** The pool. It is called under no lock, on the child's thread. */
    interface Keeper {
        /** Calls {@link #arrived}, and returns once the child has died. */
        void keep(Child child);

        void startFailed(Failure failure);

        /** A start may be tried again. */
        void retry();
    }

    private final Role role;
    private final Starter starter;
    private final Keeper keeper;
    private final CompletableFuture<GetCapabilitiesResponse> started = new CompletableFuture<>();
    private int starting;
    private boolean stopped;

    /** How many tries to start a child have failed since one succeeded. */
    private int failedStarts;

    /** Whether a new child has lacked a device since one last had them all. */
    private boolean deviceLost;

    Supervisor(Role role, Starter starter, Keeper keeper) {
        this.role = role;
        this.starter = starter;
        this.keeper = keeper;
    }

    /** The pool completes it once all children are warm. It fails if one cannot start before then. */
    CompletableFuture<GetCapabilitiesResponse> started() {
        return started;
    }

    /** Sees to it that so many children are on their way. It does not block. */
    synchronized void supply(int lacking) {
        for (; !stopped && starting < lacking; starting++) {
            Thread.ofPlatform().name(role.toString()).daemon().start(this::raise);
        }
    }

    synchronized void arrived() {
        starting--;
        failedStarts = 0;
        deviceLost = false;
    }

    synchronized void stop() {
        stopped = true;
    }

    synchronized boolean isStopped() {
        return stopped;
    }

    synchronized int starting() {
        return starting;
    }

    synchronized boolean isHopeless() {
        return failedStarts >= HOPELESS_STARTS;
    }

    synchronized boolean hasLostDevice() {
        return deviceLost;
    }

    private void raise() {
        Child child;
        try {
            child = starter.start();
            checkDevices(child);
        } catch (IOException e) {
            fail("a new " + role + " " + e.getMessage());
            return;
        }
        try (child) {
            keeper.keep(child);
        }
    }

    /** A node that has lost a GPU must not go on offering it. */
    private void checkDevices(Child child) throws IOException {
        GetCapabilitiesResponse found = child.capabilities();
        if (started.state() == Future.State.SUCCESS
                && !found.getDevicesList().containsAll(started.resultNow().getDevicesList())) {
            synchronized (this) {
                deviceLost = true;
            }
            child.close();
            throw new IOException("did not find the devices that the server started with"
                    + found.getGpuProblemsList().stream()
                            .map(problem -> ": " + problem)
                            .findFirst()
                            .orElse(""));
        }
    }

    private void fail(String problem) {
        Failure failure = new Failure(Reason.SERVER_UNAVAILABLE, problem);
        if (!started.completeExceptionally(failure) && !isStopped()) {
            LOG.severe(problem);
        }
        synchronized (this) {
            failedStarts++;
        }
        keeper.startFailed(failure);
        LockSupport.parkNanos(RESTART_DELAY.toNanos());
        synchronized (this) {
            starting--;
        }
        keeper.retry();
    }
}
