package dev.kiln.engine.service;

import dev.kiln.engine.config.LimitSettings;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.pool.Pools;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Resources;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.v1.Device;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** What this server can do, and which of its devices a name means. */
public final class Capabilities {
    private static final Pattern CUDA = Pattern.compile("cuda(:(0|[1-9][0-9]*))?");

    private final CompletableFuture<GetCapabilitiesResponse> response;

    public Capabilities(Settings settings, Pools pools) {
        response = pools.started()
                .thenApply(children -> children.toBuilder()
                        .setVersion(Resources.text(Capabilities.class, "version.txt")
                                .strip())
                        .addAllDialects(Catalog.dialects())
                        .addAllChips(Chips.names())
                        .setDefaultChip(Chips.DEFAULT)
                        .setHasPtxas(settings.ptxas.isPresent())
                        .setSharesMemory(settings.sharedMemoryDirectory.isPresent())
                        .setLimits(limits(settings, children.getDevicesList()))
                        .build());
    }

    private static Limits limits(Settings settings, List<Device> devices) {
        Limits.Builder limits = LimitSettings.of(settings).toBuilder();
        if (settings.maxDeviceMemory == 0) {
            limits.setMaxDeviceMemoryBytes(
                    devices.stream().mapToLong(Device::getMemoryBytes).sum());
        }
        return limits.build();
    }

    /** Completes once the children have started. */
    public CompletableFuture<GetCapabilitiesResponse> get() {
        return response;
    }

    /** For work that names this device: a warning if that leaves it to the CPU on a machine that seems to have a GPU. */
    public List<Diagnostic> warnings(String name) {
        GetCapabilitiesResponse found = response.join();
        if (!name.isEmpty()
                || found.getGpuProblemsCount() == 0
                || !devices(name).getFirst().getChip().isEmpty()) {
            return List.of();
        }
        return List.of(Diagnostic.newBuilder()
                .setSeverity(Diagnostic.Severity.SEVERITY_WARNING)
                .setMessage("the run is on the CPU device, since " + problems(found)
                        + ". To use the CPU with no warning, name" + " the device 'cpu'")
                .build());
    }

    private static String problems(GetCapabilitiesResponse found) {
        return String.join(". Also, ", found.getGpuProblemsList());
    }

    /** The devices, at least one, that a request's {@code device} allows. Waits for the children to start. */
    public List<Device> devices(String name) {
        List<Device> devices = response.join().getDevicesList();
        if (devices.isEmpty()) {
            throw new Failure(Reason.DEVICE_NOT_AVAILABLE, "this server only compiles, since its kiln.executors is 0");
        }
        String wanted = name.isEmpty() ? devices.getFirst().getName().split(":", 2)[0] : name;
        List<Device> found = devices.stream()
                .filter(device ->
                        device.getName().equals(wanted) || device.getName().startsWith(wanted + ":"))
                .toList();
        if (!found.isEmpty()) {
            return found;
        }
        String present =
                "; its devices are " + devices.stream().map(Device::getName).toList()
                        + (response.join().getGpuProblemsCount() == 0 ? "" : ", since " + problems(response.join()));
        throw CUDA.matcher(name).matches()
                ? new Failure(Reason.DEVICE_NOT_AVAILABLE, "device: this server has no '" + name + "'" + present)
                : new Failure(Reason.INVALID_REQUEST, "device: '" + name + "' is not 'cpu', 'cuda' or 'cuda:N'");
    }
}
