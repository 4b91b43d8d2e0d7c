package dev.kiln.engine.config;

import com.sun.management.OperatingSystemMXBean;
import dev.kiln.protocol.Confinement;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The engine's settings, which docs/operations.md explains. Sizes are in bytes. */
public final class Settings {
    private static final long MIB = 1 << 20;
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    /** A warm compiler has more than half of this before it is given any work. */
    private static final long SMALLEST_COMPILER = 384 * MIB;

    /** On a large node, one launch should leave cores for other callers. */
    private static final int USUAL_CPU_THREADS = 16;

    public final int compilers;

    /** 0 for an engine that only compiles. */
    public final int executors;

    public final int spares;
    public final boolean warmUp;
    public final long cacheSize;
    public final Optional<Path> namedCacheDirectory;

    /** With the default filled in, which is relative if the user has no home. */
    public final Path cacheDirectory;

    public final long diskCacheSize;
    public final int maxRequestSize;
    public final int maxResponseSize;
    public final int maxOutputSize;
    public final Duration maxCompileTime;
    public final long maxCompileMemory;
    public final Duration maxRunTime;
    public final long maxHostMemory;

    /** 0 if only the devices themselves limit it. */
    public final long maxDeviceMemory;

    public final int maxCpuThreads;
    public final int maxWorkspaces;
    public final int maxWorkspacesPerCaller;
    public final Duration maxIdleTime;
    public final int maxQueueLength;
    public final int maxOps;
    public final int maxNesting;
    public final long maxVectorSize;
    public final long maxConstantSize;
    public final Duration quarantineTime;
    public final Path crashDirectory;
    public final Confinement confinement;
    public final List<Path> workerReadablePaths;
    public final List<Path> workerWritablePaths;
    public final List<String> workerEnvironment;

    /** Workspaces share memory only if it is given. */
    public final Optional<Path> sharedMemoryDirectory;

    public final Path workerJar;
    public final Path mlirLibrary;
    public final Path libdevice;
    public final Optional<Path> ptxas;

    public Settings(SettingsReader read) {
        compilers = read.count("compilers", Math.clamp(CORES / 2, 1, 4), 1);
        executors = read.count("executors", 2, 0);
        spares = read.count("spares", 1, 0);
        warmUp = read.flag("warm-up", true);
        cacheSize = read.size("cache-size", 256 * MIB, 0);
        namedCacheDirectory = read.path("cache-directory");
        cacheDirectory = cacheDirectory(read);
        diskCacheSize = read.size("disk-cache-size", 1024 * MIB, 0);
        maxRequestSize = read.messageSize("max-request-size", 256 << 20);
        maxResponseSize = read.messageSize("max-response-size", 512 << 20);
        maxOutputSize = read.messageSize("max-output-size", 16 << 20);
        maxCompileTime = read.time("max-compile-time").orElse(Duration.ofMinutes(2));
        maxCompileMemory = read.size("max-compile-memory", 4096 * MIB, SMALLEST_COMPILER);
        maxRunTime = read.time("max-run-time").orElse(Duration.ofMinutes(5));
        maxHostMemory = read.size("max-host-memory", machineMemory() / 2, 1);
        maxDeviceMemory = read.size("max-device-memory", 0, 1);
        maxCpuThreads = read.count("max-cpu-threads", Math.min(CORES, USUAL_CPU_THREADS), 1, 1024);
        maxWorkspaces = read.count("max-workspaces", 32, 0);
        maxWorkspacesPerCaller = read.count("max-workspaces-per-caller", 16, 0);
        maxIdleTime = read.time("max-idle-time").orElse(Duration.ofMinutes(10));
        maxQueueLength = read.count("max-queue-length", 256, 1);
        maxOps = read.count("max-ops", 1_000_000, 1);
        maxNesting = read.count("max-nesting", 256, 1);
        maxVectorSize = read.number("max-vector-size", 65_536, 1);
        maxConstantSize = read.size("max-constant-size", 256 * MIB, 1);
        quarantineTime = read.time("quarantine-time").orElse(Duration.ofMinutes(5));
        crashDirectory = read.path("crash-directory")
                .orElseGet(() -> inHome("XDG_STATE_HOME", ".local/state").resolve("crashes"));
        confinement = read.choice("confinement", Confinement.AUTO);
        workerReadablePaths = paths(read, "worker-readable-paths");
        workerWritablePaths = paths(read, "worker-writable-paths");
        workerEnvironment = read.list("worker-environment");
        sharedMemoryDirectory = read.path("shared-memory-directory");
        sharedMemoryDirectory
                .filter(path -> !Files.isDirectory(path) || !Files.isWritable(path))
                .ifPresent(path -> read.refuse(
                        "shared-memory-directory",
                        "is '" + path + "', which is not a directory that this user can write"));
        workerJar = read.requiredFile("worker-jar");
        mlirLibrary = read.requiredFile("mlir-library");
        libdevice = read.requiredFile("libdevice");
        ptxas = read.file("ptxas");
    }

    public static Path cacheDirectory(SettingsReader read) {
        return read.path("cache-directory").orElseGet(() -> inHome("XDG_CACHE_HOME", ".cache"));
    }

    private static List<Path> paths(SettingsReader read, String name) {
        List<Path> paths = read.list(name).stream().map(Path::of).toList();
        paths.stream()
                .filter(path -> !Files.exists(path))
                .forEach(path -> read.refuse(name, "has '" + path + "', which does not exist"));
        return paths;
    }

    private static long machineMemory() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    /** Kiln's directory within one of the user's, as the XDG specification places those. */
    private static Path inHome(String variable, String usual) {
        return fromEnvironment(variable)
                .orElseGet(() -> fromEnvironment("HOME")
                        .orElse(Path.of(System.getProperty("user.home")))
                        .resolve(usual))
                .resolve("kiln");
    }

    private static Optional<Path> fromEnvironment(String variable) {
        return Optional.ofNullable(System.getenv(variable)).map(Path::of).filter(Path::isAbsolute);
    }
}
