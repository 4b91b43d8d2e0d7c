package dev.kiln.app.telemetry;

import dev.kiln.engine.Engine;
import dev.kiln.engine.pool.Death;
import dev.kiln.engine.pool.Observer;
import dev.kiln.engine.pool.Pool;
import dev.kiln.protocol.Role;
import dev.kiln.v1.Device;
import jakarta.enterprise.event.Event;

/** Shows the engine's state in the metrics. */
public final class EngineMetrics implements Observer {
    /** The event of a worker joining or leaving. */
    public record WorkersChanged() {}

    private final Event<WorkersChanged> changes;

    public EngineMetrics(Event<WorkersChanged> changes) {
        this.changes = changes;
    }

    public static void follow(Engine engine) {
        follow(engine.pools().compilers(), Role.COMPILER.toString());
        follow(engine.pools().executors(), Role.EXECUTOR.toString());
        Metrics.WORKSPACES.follow(engine.workspaces()::open);
        Metrics.HELD_MEMORY.follow(engine.ledger()::hostBytes, "host");
        Metrics.HELD_MEMORY.follow(engine.ledger()::deviceBytes, "device");
    }

    private static void follow(Pool pool, String name) {
        Metrics.WORKERS.follow(() -> pool.census().idle(), name, "idle");
        Metrics.WORKERS.follow(() -> pool.census().busy(), name, "busy");
        Metrics.WORKERS.follow(() -> pool.census().starting(), name, "starting");
        Metrics.QUEUE_LENGTH.follow(() -> pool.census().waiting(), name);
        Death.CAUSES.forEach(cause -> Metrics.expectRestarts(name, cause));
    }

    @Override
    public void changed() {
        changes.fire(new WorkersChanged());
    }

    @Override
    public void ended(Role role, String cause) {
        Metrics.restart(role.toString(), cause);
    }

    @Override
    public void found(Device gpu) {
        Metrics.DEVICE_MEMORY.follow(gpu::getMemoryBytes, gpu.getName());
    }

    @Override
    public void measured(Device gpu, long usedBytes) {
        Metrics.DEVICE_MEMORY_USED.follow(() -> usedBytes, gpu.getName());
    }
}
