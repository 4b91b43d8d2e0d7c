package dev.kiln.doctor;

import dev.kiln.sdk.MatrixMarket;
import dev.kiln.testing.SharedClient;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Device;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What the two commands share: their options, a server of their own, and running checks until the time is up. */
@Command(
        abbreviateSynopsis = true,
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:Every check that ran has passed.",
            "1:A check failed, none ran, or a file is at fault.",
            "2:The command line is wrong.",
            "3:The device cannot be used, or the server does not start."
        })
abstract class Examination implements Callable<Integer> {
    private static final int FAILED = 1;
    private static final int NO_DEVICE = 3;

    /** What stopping the server takes of the time. */
    private static final Duration CLOSING = Duration.ofSeconds(3);

    @Option(
            names = "--device",
            paramLabel = "NAME",
            description = "cpu, cuda or cuda:N. The CPU device runs the kernels that an H100 would get.")
    String device = "";

    @Option(
            names = "--only",
            paramLabel = "TEXT",
            split = ",",
            description = "Run just the checks whose CLASS.NAME has one of these texts, in any letter case.")
    List<String> only = new ArrayList<>();

    @Option(
            names = "--minutes",
            paramLabel = "N",
            description = "End within this time, and say how many checks that left out.")
    @Nullable
    Double minutes;

    @Option(
            names = "--matrix",
            paramLabel = "FILE.mtx",
            description = "Also multiply this Matrix Market file by a vector, and check the product.")
    @Nullable
    Path matrixFile;

    @Option(
            names = "--out",
            paramLabel = "FILE",
            description = "Write a report, which has the programs, the PTX and the driver's log of whatever failed.")
    @Nullable
    Path out;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this.")
    boolean help;

    @Spec
    CommandSpec spec = CommandSpec.create();

    /** Whether the command fails on a machine that shows no GPU at all, when it names no device. */
    abstract boolean needsGpu();

    abstract double defaultMinutes();

    /** {@code devices} are those that the options choose, the GPUs first. There is at least one. */
    abstract List<Check> checks(GetCapabilitiesResponse node, List<Device> devices, Optional<MatrixCheck> matrix);

    final void execute(String[] words) {
        System.exit(new CommandLine(this)
                .setExpandAtFiles(false)
                .setUsageHelpAutoWidth(true)
                .setParameterExceptionHandler((mistake, _) -> {
                    complain(mistake.getMessage() + "\nSee '" + spec.name() + " --help'.");
                    return CommandLine.ExitCode.USAGE;
                })
                .execute(words));
    }

    @Override
    public final Integer call() throws InterruptedException {
        double allowed = minutes == null ? defaultMinutes() : minutes;
        if (!(allowed > 0)) {
            throw misuse("--minutes must be more than 0, not " + allowed);
        }
        if (!device.matches("|cpu|cuda(:(0|[1-9][0-9]*))?")) {
            throw misuse("--device takes cpu, cuda or cuda:N, not '" + device + "'");
        }
        try {
            Optional<MatrixCheck> matrix = matrixFile == null
                    ? Optional.empty()
                    : Optional.of(
                            new MatrixCheck(MatrixMarket.read(matrixFile), String.valueOf(matrixFile.getFileName())));
            try (var report = new Report(out)) {
                return examine(matrix, Duration.ofMillis((long) (allowed * 60_000)), report);
            }
        } catch (IOException e) {
            complain(e.getMessage()
                    + (e instanceof NoSuchFileException ? ": no such file or directory" : "")
                    + (e instanceof AccessDeniedException ? ": permission denied" : ""));
            return FAILED;
        }
    }

    private int examine(Optional<MatrixCheck> matrix, Duration allowed, Report report) throws InterruptedException {
        try {
            TestServer.shared(serverSettings(allowed));
        } catch (IllegalStateException e) {
            report.say("FAIL  " + e.getMessage());
            return NO_DEVICE;
        }
        GetCapabilitiesResponse node = SharedClient.KILN.capabilities();
        String wanted = device.isEmpty() && (needsGpu() || node.getGpuProblemsCount() > 0) ? "cuda" : device;
        if (devices(node, wanted).isEmpty()) {
            report.say("FAIL  " + absence(node, wanted));
            return NO_DEVICE;
        }
        List<Check> all = checks(node, devices(node, needsGpu() ? wanted : device), matrix);
        for (String word : only) {
            if (all.stream().noneMatch(check -> check.matches(word))) {
                throw misuse("--only '" + word + "' matches no check. The classes are "
                        + String.join(
                                ", ", all.stream().map(Check::group).distinct().toList()));
            }
        }
        List<Check> chosen = all.stream()
                .filter(check -> only.isEmpty() || only.stream().anyMatch(check::matches))
                .toList();
        return run(chosen, allowed, report) ? 0 : FAILED;
    }

    /** A kernel that hangs costs a sixteenth of the time, and the server then says that it was the run which did not end. */
    private Map<String, String> serverSettings(Duration allowed) {
        long seconds = device.equals("cpu") ? 60 : Math.clamp(allowed.toSeconds() / 16, 5, 60);
        Map<String, String> settings = new HashMap<>(Map.of(
                "KILN_MAX_RUN_TIME",
                System.getenv().getOrDefault("KILN_MAX_RUN_TIME", seconds + "s"),
                "KILN_DRAIN_TIME",
                "1s"));
        if (needsGpu() || device.equals("cpu")) {
            // The command says more of a missing GPU than a server that does not start.
            settings.put("KILN_MIN_GPUS", "0");
        }
        return settings;
    }

    private static List<Device> devices(GetCapabilitiesResponse node, String name) {
        return node.getDevicesList().stream()
                .filter(each -> name.isEmpty() || (each.getName() + ":").startsWith(name + ":"))
                .toList();
    }

    private static String absence(GetCapabilitiesResponse node, String wanted) {
        if (node.getDevicesCount() == 0) {
            return "The server has no devices, since KILN_EXECUTORS is 0. Unset that.";
        }
        String cause = node.getGpuProblemsCount() > 0
                ? String.join(". Also, ", node.getGpuProblemsList())
                : devices(node, "cuda").isEmpty()
                        ? "this machine shows neither an NVIDIA GPU nor its driver (libcuda.so.1). Use a node that has"
                                + " both, or give this container a GPU"
                        : "the devices are "
                                + node.getDevicesList().stream()
                                        .map(Device::getName)
                                        .toList();
        return "No usable GPU" + (wanted.equals("cuda") ? "" : " is " + wanted) + ": " + cause
                + ". To check the CPU device, give --device cpu.";
    }

    /** The checks have a thread of their own, so that none of them can keep the command past its time. */
    private static boolean run(List<Check> checks, Duration allowed, Report report) throws InterruptedException {
        var finished = new AtomicInteger();
        Thread worker = Thread.ofPlatform()
                .daemon()
                .start(() -> checks.forEach(check -> {
                    check.work().accept(report::add);
                    finished.incrementAndGet();
                }));
        Duration left = allowed.minus(CLOSING).minus(uptime());
        boolean ended = worker.join(left.compareTo(Duration.ofDays(365)) > 0 ? Duration.ofDays(365) : left);
        int done = finished.get();
        String time = String.format(Locale.ROOT, "%.1f minutes", uptime().toMillis() / 60_000.0);
        if (done == checks.size()) {
            return report.end("All checks ran, in " + time + ".");
        }
        boolean passed = report.end("%s after %s, in %s. That leaves out %d of %d checks."
                .formatted(
                        ended ? "A bug in Kiln stopped the checks" : "The time ran out",
                        time,
                        checks.get(done),
                        checks.size() - done,
                        checks.size()));
        // That the driver starts proves no kernel.
        return passed
                && !ended
                && checks.subList(0, done).stream()
                        .anyMatch(check -> !check.group().equals("Node"));
    }

    private static Duration uptime() {
        return Duration.ofMillis(ManagementFactory.getRuntimeMXBean().getUptime());
    }

    private ParameterException misuse(String message) {
        return new ParameterException(spec.commandLine(), message);
    }

    private static void complain(String message) {
        System.err.println("kiln: " + message);
    }
}
