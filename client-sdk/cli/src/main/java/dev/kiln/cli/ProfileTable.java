package dev.kiln.cli;

import com.google.protobuf.util.Durations;
import dev.kiln.internal.Nanos;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Device;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelProfile;
import dev.kiln.v1.KernelResources;
import dev.kiln.v1.Profile;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.Tuning;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Shows a run's profile: a row for each kernel, and a warning for each thing that would slow it on a GPU. */
final class ProfileTable {
    private final Profile profile;

    /** That of the GPU which ran it; empty for the CPU device. */
    private final String ownChip;

    /** By kernel; empty if the server has no ptxas. */
    private final Map<String, KernelResources> resources;

    ProfileTable(KilnClient kiln, Program program, CompileOptions options, RunResponse response) {
        profile = response.getProfile();
        ownChip = kiln.capabilities().getDevicesList().stream()
                .filter(device -> device.getName().equals(response.getDevice()))
                .map(Device::getChip)
                .collect(Collectors.joining());
        resources = kiln.capabilities().getHasPtxas()
                ? assemble(kiln, program, ownChip.isEmpty() ? options.getTuneForChip() : ownChip, options)
                : Map.of();
    }

    /** The run's results stand even if its kernels do not compile for the chip. */
    private static Map<String, KernelResources> assemble(
            KilnClient kiln, Program program, String chip, CompileOptions options) {
        try {
            return kiln
                    .compile(program, chip, options.toBuilder().setCubin(true).build())
                    .getModulesList()
                    .stream()
                    .flatMap(module -> module.getKernelsList().stream())
                    .collect(Collectors.toMap(Kernel::getName, Kernel::getResources, ProfileTable::worse));
        } catch (KilnException e) {
            System.err.println("kiln: note: registers and spills are unknown: " + e.getMessage());
            return Map.of();
        }
    }

    /** Two modules may each have a kernel of one name. */
    private static KernelResources worse(KernelResources a, KernelResources b) {
        return a.getSpillStoreBytes() >= b.getSpillStoreBytes() ? a : b;
    }

    void print(Diagnostics diagnostics) {
        Map<String, Function<KernelProfile, String>> columns = columns();
        List<List<String>> rows = new ArrayList<>(List.of(List.copyOf(columns.keySet())));
        for (KernelProfile kernel : profile.getKernelsList()) {
            rows.add(columns.values().stream().map(cell -> cell.apply(kernel)).toList());
        }
        Table.print("", rows);
        System.out.println("peak device memory: " + profile.getPeakDeviceBytes() + " bytes");
        profile.getTuningsList().forEach(ProfileTable::print);
        for (KernelProfile kernel : profile.getKernelsList()) {
            diagnostics.print(kernel.getAdviceList());
            diagnostics.print(spills(kernel).stream().toList());
        }
        if (profile.getMultiprocessors() == 0) {
            System.err.println("kiln: note: --tune-for-chip gives the kernels and grids that a GPU would get");
        }
    }

    private static void print(Tuning tuning) {
        System.out.printf(
                "autotune, line %d, sizes up to %s%s:%n",
                tuning.getLocation().getLine(),
                tuning.getSizeClassList(),
                tuning.getTimedNow() ? "" : ", from the cache");
        for (int i = 0; i < tuning.getTrialsCount(); i++) {
            Tuning.Trial trial = tuning.getTrials(i);
            System.out.printf(
                    Locale.ROOT,
                    "  %10.1f us  %s%s%n",
                    Nanos.of(trial.getDeviceTime()) / 1e3,
                    String.join(" + ", trial.getKernelsList()),
                    i == tuning.getChosen() ? " (chosen)" : trial.getAgrees() ? "" : " (its results differ)");
        }
    }

    private Map<String, Function<KernelProfile, String>> columns() {
        Map<String, Function<KernelProfile, String>> columns = new LinkedHashMap<>();
        columns.put("kernel", KernelProfile::getName);
        columns.put("line", number(kernel -> kernel.getLocation().getLine()));
        columns.put("launches", number(KernelProfile::getLaunches));
        columns.put("blocks", number(KernelProfile::getBlocks));
        columns.put("threads", number(KernelProfile::getThreadsPerBlock));
        if (ownChip.isEmpty()) {
            columns.put("used", number(KernelProfile::getGlobalBytesUsed));
            columns.put("moved", number(KernelProfile::getGlobalBytesMoved));
            columns.put("distinct", number(KernelProfile::getGlobalBytesDistinct));
            columns.put("shared", number(KernelProfile::getSharedAccesses));
            columns.put("conflicts", number(KernelProfile::getSharedConflicts));
            columns.put("tensor-ops", number(KernelProfile::getTensorCoreOps));
            columns.put("scalar-ops", number(KernelProfile::getScalarOps));
        }
        if (!resources.isEmpty()) {
            columns.put("registers", number(kernel -> resources(kernel).getRegisters()));
            columns.put("spilled", number(kernel -> resources(kernel).getSpillStoreBytes()));
        }
        columns.put(
                "ms", kernel -> String.format(Locale.ROOT, "%.3f", Durations.toNanos(kernel.getDeviceTime()) / 1e6));
        return columns;
    }

    private static Function<KernelProfile, String> number(ToLongFunction<KernelProfile> count) {
        return kernel -> Long.toString(count.applyAsLong(kernel));
    }

    private KernelResources resources(KernelProfile kernel) {
        return resources.getOrDefault(kernel.getName(), KernelResources.getDefaultInstance());
    }

    private Optional<Diagnostic> spills(KernelProfile kernel) {
        int bytes = resources(kernel).getSpillStoreBytes();
        Diagnostic.Builder warning = Diagnostic.newBuilder()
                .setSeverity(Diagnostic.Severity.SEVERITY_WARNING)
                .setMessage("@" + kernel.getName() + " spills " + bytes
                        + " bytes of each thread's registers. Keep fewer values live, or use smaller blocks");
        if (kernel.hasLocation()) {
            warning.setLocation(kernel.getLocation());
        }
        return bytes == 0 ? Optional.empty() : Optional.of(warning.build());
    }
}
