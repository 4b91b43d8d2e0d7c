package dev.kiln.engine;

import dev.kiln.engine.cache.Cache;
import dev.kiln.engine.cache.Tier;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.pool.Observer;
import dev.kiln.engine.pool.Pools;
import dev.kiln.engine.rpc.Api;
import dev.kiln.engine.rpc.Drain;
import dev.kiln.engine.rpc.Gate;
import dev.kiln.engine.rpc.KilnService;
import dev.kiln.engine.service.Artifacts;
import dev.kiln.engine.service.Capabilities;
import dev.kiln.engine.service.Crashes;
import dev.kiln.engine.service.Cubins;
import dev.kiln.engine.service.Programs;
import dev.kiln.engine.service.Reproducers;
import dev.kiln.engine.service.Runs;
import dev.kiln.engine.workspace.Workspaces;
import dev.kiln.v1.GetCapabilitiesResponse;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the engine's parts, and starts and stops them together. */
public final class Engine {
    private final Ledger ledger;
    private final Cache cache;
    private final Pools pools;
    private final Capabilities capabilities;
    private final Workspaces workspaces;
    private final Api api;
    private final Drain drain = new Drain();
    private final Gate gate;

    /** It starts no process. {@code fartherTiers} lie behind the cache's disk. */
    public Engine(Settings settings, Gate.Authenticator authenticator, List<Tier> fartherTiers, Observer observer)
            throws IOException {
        ledger = new Ledger(settings);
        cache = new Cache(settings, fartherTiers);
        pools = new Pools(settings, ledger, cache, observer);
        capabilities = new Capabilities(settings, pools);
        var crashes = new Crashes(settings, new Reproducers(settings));
        var artifacts = new Artifacts(pools, crashes, cache, new Cubins(pools.ptxas()));
        workspaces = new Workspaces(settings, capabilities, artifacts, crashes, pools);
        api = new Api(
                artifacts,
                new Runs(settings, capabilities, artifacts, pools, crashes),
                new Programs(pools, crashes),
                capabilities);
        gate = new Gate(authenticator, drain, settings, ledger);
    }

    /** One line for each setting that cannot work. {@code secrets} are more files that no worker may read, by their settings. */
    public List<String> problems(Map<String, Path> secrets) {
        return Stream.concat(cache.problems().stream(), pools.exposed(secrets).stream())
                .toList();
    }

    /** Starts the workers. The result completes once all are warm. */
    public CompletableFuture<GetCapabilitiesResponse> start() {
        var _ = pools.start();
        return capabilities.get();
    }

    /** The API over gRPC, for any transport. {@code schema} is for reflection, and takes long to make. */
    public ServerServiceDefinition service(@Nullable Object schema) {
        return KilnService.of(api, gate, workspaces, schema);
    }

    public Api api() {
        return api;
    }

    public Gate gate() {
        return gate;
    }

    public Drain drain() {
        return drain;
    }

    public Pools pools() {
        return pools;
    }

    public Cache cache() {
        return cache;
    }

    public Ledger ledger() {
        return ledger;
    }

    public Workspaces workspaces() {
        return workspaces;
    }
}
