package dev.kiln.app;

import com.google.common.base.Throwables;
import dev.kiln.app.auth.Authenticator;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.app.endpoint.WarmUp;
import dev.kiln.app.telemetry.Telemetry;
import dev.kiln.app.valkey.SharedTier;
import dev.kiln.engine.Engine;
import dev.kiln.protocol.Garbage;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesResponse;
import io.quarkus.grpc.runtime.GrpcServer;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import io.quarkus.vertx.http.HttpServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jboss.logging.Logger;

/** Runs once Quarkus has opened the ports: starts the children, warms up, says that the server is ready, and waits. */
@QuarkusMain
public final class Front implements QuarkusApplication {
    private static final Logger LOG = Logger.getLogger(Front.class);

    private final ServerSettings settings;
    private final Authenticator authenticator;
    private final Engine engine;
    private final Telemetry telemetry;
    private final SharedTier shared;
    private final WarmUp warmUp;
    private final GrpcServer grpc;
    private final HttpServer http;

    Front(
            ServerSettings settings,
            Authenticator authenticator,
            Engine engine,
            Telemetry telemetry,
            WarmUp warmUp,
            GrpcServer grpc,
            HttpServer http,
            SharedTier shared) {
        this.shared = shared;
        this.settings = settings;
        this.authenticator = authenticator;
        this.engine = engine;
        this.telemetry = telemetry;
        this.warmUp = warmUp;
        this.grpc = grpc;
        this.http = http;
    }

    @Override
    public int run(String... args) {
        List<String> problems = new ArrayList<>(settings.problems);
        problems.addAll(shared.start());
        problems.addAll(engine.problems(settings.secrets()));
        problems.addAll(authenticator.start());
        problems.addAll(telemetry.start());
        if (!problems.isEmpty()) {
            problems.forEach(LOG::error);
            return 1;
        }
        Garbage.watch();
        // Quarkus carries on without gRPC when it cannot have the port.
        if (grpc.getPort() < 0) {
            LOG.errorf("Cannot listen for gRPC on port %d. Stop what has it, or give --grpc-port.", settings.grpcPort);
            return 1;
        }
        GetCapabilitiesResponse found;
        try {
            found = engine.start().join();
        } catch (CompletionException e) {
            LOG.error("Kiln cannot start: " + Throwables.getRootCause(e).getMessage());
            return 1;
        }
        found.getConfinementGapsList().forEach(gap -> LOG.warn("Programs are not fully confined: " + gap));
        found.getGpuProblemsList().forEach(problem -> LOG.warn("A GPU cannot be used: " + problem));
        List<Device> devices = found.getDevicesList();
        long gpus =
                devices.stream().filter(device -> !device.getChip().isEmpty()).count();
        if (gpus < settings.minGpus) {
            LOG.errorf("kiln.min-gpus is %d, but the server found %d", settings.minGpus, gpus);
            return 1;
        }
        String host = settings.host.contains(":") ? "[" + settings.host + "]" : settings.host;
        warmUp.run(host, http.getPort(), grpc.getPort());
        // Whoever starts a server on free ports reads them from this line.
        LOG.infof(
                "Kiln is ready: gRPC on %s:%d, REST on %s:%d, devices %s",
                host,
                grpc.getPort(),
                host,
                http.getPort(),
                devices.stream().map(Device::getName).toList());
        Quarkus.waitForExit();
        return 0;
    }
}
