package dev.kiln.engine.embedded;

import dev.kiln.engine.Engine;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.config.SettingsReader;
import dev.kiln.engine.pool.ClassArchive;
import dev.kiln.engine.pool.Observer;
import dev.kiln.internal.Embedding;
import dev.kiln.protocol.v1.Ran;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.logging.Logger;

/** Serves an engine over gRPC's in-process transport, which nothing outside this JVM can reach. */
public final class InProcess implements Embedding {
    private static final Logger LOG = Logger.getLogger(InProcess.class.getName());

    /** A quick start, with two workers. */
    private static final Map<String, String> USUAL = Map.of(
            "kiln.compilers",
            "1",
            "kiln.executors",
            "1",
            "kiln.spares",
            "0",
            "kiln.warm-up",
            "false",
            "kiln.max-idle-time",
            "365d");

    @Override
    public Started start(Map<String, String> given) throws IOException {
        Function<String, Optional<String>> chosen = name -> Optional.ofNullable(given.get(name))
                .or(() -> Optional.ofNullable(System.getProperty(name)))
                .or(() -> Optional.ofNullable(System.getenv(SettingsReader.variable(name))))
                .or(() -> Optional.ofNullable(USUAL.get(name)));
        Map<String, String> packed = chosen.apply("kiln.worker-jar").isPresent()
                ? Map.of()
                : PackedWorkers.unpack(Settings.cacheDirectory(new SettingsReader(chosen)));
        var reader = new SettingsReader(name -> chosen.apply(name).or(() -> Optional.ofNullable(packed.get(name))));
        var settings = new Settings(reader);
        require(reader.problems(given.keySet()));
        var engine = new Engine(
                settings, (_, _, _) -> CompletableFuture.completedFuture(Caller.ANONYMOUS), List.of(), Observer.NONE);
        require(engine.problems(Map.of()));
        var _ = engine.start().thenAccept(found -> {
            found.getConfinementGapsList().forEach(gap -> LOG.warning("Programs are not fully confined: " + gap));
            if (!packed.isEmpty()) {
                new ClassArchive(settings).makeInBackground();
            }
        });
        // Reading a run's answer needs the messages' descriptors, which are made while the workers start.
        Thread.ofPlatform().daemon().start(() -> {
            var _ = Ran.getDescriptor();
        });
        String name = InProcessServerBuilder.generateName();
        Server server = InProcessServerBuilder.forName(name)
                .addService(engine.service(null))
                .build()
                .start();
        return new Started(InProcessChannelBuilder.forName(name).disableRetry().build(), () -> stop(server, engine));
    }

    private static void require(List<String> problems) {
        if (!problems.isEmpty()) {
            throw new IllegalArgumentException(String.join("\n", problems));
        }
    }

    private static void stop(Server server, Engine engine) {
        server.shutdownNow();
        engine.pools().stop();
        try {
            engine.cache().close();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
