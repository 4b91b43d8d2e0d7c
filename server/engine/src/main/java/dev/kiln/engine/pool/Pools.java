package dev.kiln.engine.pool;

import dev.kiln.engine.cache.Cache;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.engine.config.Settings;
import dev.kiln.protocol.Role;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The engine's compilers and executors. */
public final class Pools {
    private final ChildFiles files;
    private final Ptxas ptxas;
    private final Pool compilers;
    private final Pool executors;
    private final CompletableFuture<GetCapabilitiesResponse> started;

    public Pools(Settings settings, Ledger ledger, Cache cache, Observer observer) throws IOException {
        files = new ChildFiles(settings);
        var command = new ChildCommand(settings, files);
        var hiddenGpus = new HiddenGpus(command, settings);
        ptxas = new Ptxas(settings, command);

        Function<Role, Pool> pool = role -> new Pool(
                plan(settings, role), () -> Child.start(command, role, settings), ledger, new Errands(cache), observer);
        compilers = pool.apply(Role.COMPILER);
        executors = pool.apply(Role.EXECUTOR);
        started = compilers
                .started()
                .thenCombine(
                        executors.started().thenApplyAsync(hiddenGpus::explain, Thread::startVirtualThread),
                        (a, b) -> a.toBuilder().mergeFrom(b).build());
    }

    /** One line for each of the engine's own secrets, and of these others by their settings, that a child could read. */
    public List<String> exposed(Map<String, Path> secrets) {
        return files.exposed(secrets);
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

    public Ptxas ptxas() {
        return ptxas;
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
        ptxas.close();
    }

    private static Pool.Plan plan(Settings settings, Role role) {
        boolean compiles = role == Role.COMPILER;
        return new Pool.Plan(
                role,
                compiles ? settings.compilers : settings.executors,
                compiles || settings.executors > 0 ? settings.spares : 0,
                settings.maxQueueLength,
                compiles ? settings.maxCompileTime : settings.maxRunTime,
                settings.maxCompileMemory);
    }
}
