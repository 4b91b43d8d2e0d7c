package dev.kiln.app.pool;

import dev.kiln.app.cache.Cache;
import dev.kiln.app.caller.Ledger;
import dev.kiln.app.config.LimitSettings;
import dev.kiln.app.config.Settings;
import dev.kiln.protocol.Role;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import jakarta.enterprise.event.Event;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The server's compilers and executors. */
@Singleton
public final class Pools {
    /** The event of a child joining or leaving. */
    public record Changed() {}

    private final Pool compilers;
    private final Pool executors;
    private final CompletableFuture<GetCapabilitiesResponse> started;

    Pools(
            Settings settings,
            ChildCommand command,
            HiddenGpus hiddenGpus,
            Ledger ledger,
            Cache cache,
            Event<Changed> changes) {
        Limits limits = LimitSettings.of(settings);
        Function<Role, Pool> pool = role -> new Pool(
                plan(settings, role),
                () -> Child.start(socket -> command.of(role, socket), limits),
                ledger,
                new Errands(cache),
                () -> changes.fire(new Changed()));
        compilers = pool.apply(Role.COMPILER);
        executors = pool.apply(Role.EXECUTOR);
        started = compilers
                .started()
                .thenCombine(
                        executors.started().thenApplyAsync(hiddenGpus::explain, Thread::startVirtualThread),
                        (a, b) -> a.toBuilder().mergeFrom(b).build());
    }

    /** Starts the children; the result is {@link #started}. */
    public CompletableFuture<GetCapabilitiesResponse> start() {
        compilers.start();
        executors.start();
        return started;
    }

    /** The capabilities that the children report, once all are warm. */
    public CompletableFuture<GetCapabilitiesResponse> started() {
        return started;
    }

    public Pool compilers() {
        return compilers;
    }

    public Pool executors() {
        return executors;
    }

    /** Whether a compile and a run would each find a live child now. */
    public boolean ready() {
        return started.isDone() && !started.isCompletedExceptionally() && compilers.ready() && executors.ready();
    }

    /** Whether new children keep failing to start, or to find the devices, and the server cannot do without them. */
    public boolean stuck() {
        return compilers.stuck() || executors.stuck();
    }

    /** Ends the children, and with them all work. */
    public void stop() {
        compilers.close();
        executors.close();
    }

    private static Pool.Plan plan(Settings settings, Role role) {
        boolean compiles = role == Role.COMPILER;
        int compilers =
                settings.compilers().orElse(Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 4));
        return new Pool.Plan(
                role,
                compiles ? compilers : settings.executors(),
                compiles || settings.executors() > 0 ? settings.spares() : 0,
                settings.maxQueueLength(),
                compiles ? settings.maxCompileTime() : settings.maxRunTime(),
                settings.maxCompileMemory().asLongValue());
    }
}
