package dev.kiln.engine.pool;

import dev.kiln.engine.config.Settings;
import dev.kiln.protocol.Confinement;
import dev.kiln.protocol.Role;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The command that starts a child, and its environment. */
final class ChildCommand {
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private static final String SHELL = "/bin/sh";

    /** Where libraries are, how file names are encoded, and the driver's own settings. */
    private static final Pattern PASSED_ON = Pattern.compile("LD_LIBRARY_PATH|LANG|LC_ALL|LC_CTYPE|CUDA_\\w+");

    private static final List<String> OPTIONS = List.of(
            // As for the front, in scripts/serve.
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Xms32m",
            "-XX:MaxHeapFreeRatio=50",
            "-XX:-ShrinkHeapInSteps",
            // An archive's profiles serve only the second JIT tier, and would have the first compile code that may
            // never run.
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-AOTReplayTraining",
            "--sun-misc-unsafe-memory-access=allow",
            // An archive that does not fit is only a slower start.
            "-Xlog:aot*=off,cds*=off",

            // These leave no file behind after a crash.
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-UsePerfData",
            "--enable-native-access=ALL-UNNAMED");

    private final Settings settings;

    private final ChildFiles files;
    private final ClassArchive archive;

    ChildCommand(Settings settings, ChildFiles files) {
        this.settings = settings;

        this.files = files;
        archive = new ClassArchive(settings);
    }

    ProcessBuilder of(Role role, Path socket, Optional<SharedDirectory> shared) {
        Optional<Path> classes = archive.forWorkers();
        List<String> rights =
                new ArrayList<>(List.of("socket", socket.toAbsolutePath().toString()));
        List<String> options = new ArrayList<>(List.of("-Dkiln.warm-up=" + settings.warmUp));
        // A heap past 32 GiB would not fit the archive.
        options.add("-Xmx"
                + (Math.clamp(
                                role == Role.COMPILER ? settings.maxCompileMemory : settings.maxHostMemory,
                                256L << 20,
                                24L << 30)
                        >> 20)
                + "m");
        if (settings.warmUp) { // Compiling soon makes the first requests quick, and the start slow.
            options.add("-XX:CompileThresholdScaling=0.05");
        }
        classes.ifPresent(file -> {
            rights.addAll(List.of("read", file.toString()));
            options.add("-XX:AOTCache=" + file);
        });
        shared.ifPresent(directory -> {
            rights.addAll(List.of("share", directory.path().toString()));
            options.add("-Dkiln.shared-directory=" + directory.path());
        });
        return command(
                role,
                rights,
                java(
                        settings,
                        options,
                        "Main",
                        role.name(),
                        socket.toString(),
                        settings.libdevice.toString(),
                        settings.confinement.name()));
    }

    /** A script that has a compiler's rights and these files, and may start programs. */
    ProcessBuilder ofShell(String script, List<String> arguments, List<Path> readable, Path writable) {
        List<String> rights = new ArrayList<>(List.of("shell", SHELL, "write", writable.toString()));
        readable.forEach(path -> rights.addAll(List.of("read", path.toString())));
        List<String> work = new ArrayList<>(List.of(SHELL, "-c", script));
        work.addAll(arguments);
        return command(Role.COMPILER, rights, work);
    }

    private ProcessBuilder command(Role role, List<String> rights, List<String> work) {
        List<String> words = new ArrayList<>();
        if (settings.confinement != Confinement.OFF) {
            words.addAll(confine(role, rights));
        }
        words.addAll(work);
        return withEnvironment(words);
    }

    /** A search for GPUs that differs from an executor's only in being unconfined. */
    ProcessBuilder ofGpuSearch() {
        return withEnvironment(java(settings, List.of(), "FindGpus"));
    }

    private ProcessBuilder withEnvironment(List<String> words) {
        ProcessBuilder command = new ProcessBuilder(words);
        List<String> named = settings.workerEnvironment;
        command.environment().keySet().removeIf(name -> !PASSED_ON.matcher(name).matches() && !named.contains(name));
        command.environment().put("KILN_MLIR_LIBRARY", settings.mlirLibrary.toString());
        if (settings.confinement != Confinement.OFF) {
            // The driver's cache is a directory of machine code, through which one caller could run code as another.
            command.environment().putIfAbsent("CUDA_CACHE_DISABLE", "1");
        }
        return command;
    }

    private List<String> confine(Role role, List<String> rights) {
        List<String> words = java(
                settings,
                archive.forConfinement().map(file -> "-XX:AOTCache=" + file).stream()
                        .toList(),
                "Confine");
        files.readable().forEach(path -> words.addAll(List.of("read", path.toString())));
        files.writable(role).forEach(path -> words.addAll(List.of("write", path.toString())));
        words.addAll(rights);
        words.add("--");
        return words;
    }

    /** Starts one of the worker jar's programs. */
    static List<String> java(Settings settings, List<String> options, String program, String... arguments) {
        List<String> words = new ArrayList<>(List.of(JAVA));
        words.addAll(OPTIONS);
        words.addAll(options);
        // JCuda would otherwise unpack its libraries into a directory that all executors can write.
        words.add("-Djava.library.path=" + settings.workerJar.resolveSibling("lib"));
        words.addAll(List.of("-cp", settings.workerJar.toString(), "dev.kiln.worker." + program));
        words.addAll(List.of(arguments));
        return words;
    }
}
