package dev.kiln.app;

import dev.kiln.app.auth.Authenticator;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.app.endpoint.GrpcTransport;
import dev.kiln.app.endpoint.Health;
import dev.kiln.app.telemetry.EngineMetrics;
import dev.kiln.app.valkey.SharedTier;
import dev.kiln.engine.Engine;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.quarkus.runtime.ShutdownEvent;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import org.eclipse.microprofile.health.Readiness;
import org.jboss.logging.Logger;

/** Gives the server its engine, and stops that with it. */
@Singleton
final class ServersEngine {
    private static final Logger LOG = Logger.getLogger(ServersEngine.class);

    /** For the calls that were cut short to get their errors. */
    private static final Duration LAST_WORDS = Duration.ofSeconds(2);

    @Produces
    @Singleton
    Engine create(
            ServerSettings settings,
            Authenticator authenticator,
            SharedTier shared,
            Event<EngineMetrics.WorkersChanged> changes)
            throws IOException {
        var engine = new Engine(settings.engine, authenticator::admit, shared.tiers(), new EngineMetrics(changes));
        EngineMetrics.follow(engine);
        return engine;
    }

    /** Quarkus keeps both ports open until this returns. */
    void drain(
            @Observes ShutdownDelayInitiatedEvent event,
            Engine engine,
            ServerSettings settings,
            GrpcTransport grpc,
            @Readiness Health health)
            throws InterruptedException {
        int open = engine.drain().begin();
        health.publish();
        if (open > 0) {
            LOG.infof("Stopping: %d calls and workspaces have %d s to finish", open, settings.drainTime.toSeconds());
        }
        engine.drain().awaitNoCalls(settings.drainTime);
        engine.pools().stop();
        engine.drain().awaitNoCalls(LAST_WORDS);
        grpc.close(LAST_WORDS);
    }

    void stop(@Observes ShutdownEvent event, Engine engine, SharedTier shared) throws InterruptedException {
        engine.cache().close();
        shared.close();
    }
}
