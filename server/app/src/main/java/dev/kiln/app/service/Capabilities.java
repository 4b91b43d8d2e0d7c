package dev.kiln.app.service;

import dev.kiln.app.config.Settings;
import dev.kiln.app.pool.Pools;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** What this server can do, and which of its devices a name means. */
@Singleton
public final class Capabilities {
    private static final Pattern CUDA = Pattern.compile("cuda(:(0|[1-9][0-9]*))?");

    private final CompletableFuture<GetCapabilitiesResponse> response;

    Capabilities(Settings settings, Pools pools, @ConfigProperty(name = "quarkus.application.version") String version) {
        response = pools.started()
                .thenApply(children -> children.toBuilder()
                        .setVersion(version)
                        .addAllDialects(Catalog.dialects())
                        .addAllChips(Chips.names())
                        .setDefaultChip(Chips.DEFAULT)
                        .setLimits(Limits.newBuilder()
                                .setMaxRequestBytes(settings.maxRequestSize().asLongValue()))
                        .build());
    }

    /** Completes once the children have started. */
    public CompletableFuture<GetCapabilitiesResponse> get() {
        return response;
    }

    /** The device that {@code RunRequest.device} asks for. Waits for the children to start. */
    Device device(String name) {
        List<Device> devices = response.join().getDevicesList();
        if (name.isEmpty()) {
            return devices.getFirst();
        }
        String wanted = name.equals("cuda") ? "cuda:0" : name;
        for (Device device : devices) {
            if (device.getName().equals(wanted)) {
                return device;
            }
        }
        String present =
                "; its devices are " + devices.stream().map(Device::getName).toList();
        throw CUDA.matcher(name).matches()
                ? new Failure(Reason.DEVICE_NOT_AVAILABLE, "device: this server has no '" + name + "'" + present)
                : new Failure(Reason.INVALID_REQUEST, "device: '" + name + "' is not 'cpu', 'cuda' or 'cuda:N'");
    }
}
