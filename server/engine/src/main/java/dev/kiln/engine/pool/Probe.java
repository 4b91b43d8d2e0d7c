package dev.kiln.engine.pool;

import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.Device;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.logging.Logger;

/**
 * Has an idle executor try its GPUs now and then, so that one that has failed is found before a caller finds it. An
 * executor that fails, or that does not answer, is ended; whether another can start then decides the server's health.
 */
final class Probe {
    private static final Logger LOG = Logger.getLogger(Probe.class.getName());
    private static final Duration PERIOD = Duration.ofSeconds(5);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Request REQUEST = Request.newBuilder().setProbe(true).build();

    private final Child child;
    private final Observer observer;
    private final List<Device> gpus;
    private long sent = System.nanoTime() - PERIOD.toNanos();
    private volatile boolean unanswered;

    Probe(Child child, Observer observer) {
        this.observer = observer;
        this.child = child;
        gpus = child.capabilities().getDevicesList().stream()
                .filter(device -> !device.getChip().isEmpty())
                .toList();
        gpus.forEach(observer::found);
    }

    /** Only while nothing else can write to the child. Its socket is empty then, so this never blocks. */
    void sendIfDue() {
        long waited = System.nanoTime() - sent;
        if (gpus.isEmpty() || child.dismissed() || waited < (unanswered ? PATIENCE : PERIOD).toNanos()) {
            return;
        }
        if (unanswered) {
            fail("did not answer for " + PATIENCE.toSeconds() + " s");
            return;
        }
        sent = System.nanoTime();
        unanswered = true;
        try {
            child.send(REQUEST);
        } catch (IOException _) {
            // It has died, which its listener reports.
        }
    }

    void hear(Reply reply) {
        unanswered = false;
        for (Device gpu : gpus) {
            Long used = reply.getProbed().getUsedBytesMap().get(gpu.getName());
            if (used != null) {
                observer.measured(gpu, used);
            }
        }
        if (reply.getLast()) {
            fail(reply.getProbed().getProblem());
        }
    }

    private void fail(String predicate) {
        LOG.severe("The check of the GPUs by process %d %s".formatted(child.pid(), predicate));
        child.kill();
    }
}
