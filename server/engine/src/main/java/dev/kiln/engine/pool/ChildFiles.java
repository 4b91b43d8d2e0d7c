package dev.kiln.engine.pool;

import dev.kiln.engine.config.Settings;
import dev.kiln.protocol.Confinement;
import dev.kiln.protocol.Role;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The files that a confined child may use. Those that this machine lacks are skipped by the child. */
final class ChildFiles {
    /** Shared libraries, and what the C library, the JVM and NVIDIA's driver read about the machine. */
    private static final List<String> SYSTEM = List.of(
            "/lib",
            "/lib64",
            "/usr/lib",
            "/usr/lib64",
            "/usr/local/lib",
            "/usr/local/cuda",
            "/usr/local/nvidia",
            "/usr/share/nvidia",
            "/run/nvidia/driver/usr",
            "/etc/nvidia",
            "/etc/ld.so.cache",
            "/etc/localtime",
            "/proc",
            "/sys",
            "/dev/random",
            "/dev/urandom");

    private static final String DRIVER_LIBRARIES = "lib{cuda,nvidia-,nvJitLink,cusparse,dxcore}*.so*";

    private final Settings settings;
    private final List<Path> readable = new ArrayList<>();

    ChildFiles(Settings settings) throws IOException {
        this.settings = settings;
        SYSTEM.forEach(name -> readable.add(Path.of(name)));
        readable.addAll(javaRuntime());
        readable.addAll(libraryDirectories());
        readable.addAll(linkedDriverLibraries());
        Path worker = settings.workerJar;
        readable.addAll(List.of(worker, worker.resolveSibling("lib"), settings.mlirLibrary, settings.libdevice));
        readable.addAll(settings.workerReadablePaths);
    }

    /** One line for each of the engine's own secrets, and of these others by their settings, that a child could read. */
    List<String> exposed(Map<String, Path> others) {
        Map<String, Path> secrets = new TreeMap<>(others);
        secrets.put("kiln.crash-directory", settings.crashDirectory);
        settings.sharedMemoryDirectory.ifPresent(directory -> secrets.put("kiln.shared-memory-directory", directory));
        if (settings.diskCacheSize > 0) {
            secrets.put("kiln.cache-directory", settings.cacheDirectory);
        }
        List<String> problems = new ArrayList<>();
        if (settings.confinement != Confinement.OFF) {
            secrets.forEach((setting, secret) -> Stream.concat(readable.stream(), writable(Role.EXECUTOR).stream())
                    .filter(open -> real(secret).startsWith(real(open)))
                    .findFirst()
                    .ifPresent(open ->
                            problems.add("%s is '%s', which programs could read, since workers may read '%s'; move it"
                                    .formatted(setting, secret, open))));
        }
        return problems;
    }

    List<Path> readable() {
        return readable;
    }

    /** Looks for the devices anew each time, since they may appear after the server has started. */
    List<Path> writable(Role role) {
        List<Path> paths = new ArrayList<>(List.of(Path.of("/dev/null"), Path.of("/dev/zero")));
        if (role == Role.EXECUTOR) {
            paths.addAll(matching(Path.of("/dev"), "{nvidia*,dxg}"));
            // The driver names its threads there, and does not start if it cannot.
            paths.add(Path.of("/proc/self/task"));
        }
        paths.addAll(settings.workerWritablePaths);
        return paths;
    }

    /** Debian keeps a JDK's configuration in /etc, and links to it. */
    private static List<Path> javaRuntime() throws IOException {
        Path home = Path.of(System.getProperty("java.home"));
        List<Path> paths = new ArrayList<>(List.of(home));
        for (Path part : matching(home, "{conf,lib}")) {
            try (Stream<Path> files = Files.walk(part)) {
                files.filter(Files::isSymbolicLink).forEach(paths::add);
            }
        }
        return paths;
    }

    /** Where the dynamic linker looks, but for the working directory, which an empty entry of its path means. */
    private static List<Path> libraryDirectories() throws IOException {
        List<String> names = new ArrayList<>(Arrays.asList(
                System.getenv().getOrDefault("LD_LIBRARY_PATH", "").split(":")));
        List<Path> lists = matching(Path.of("/etc/ld.so.conf.d"), "*.conf");
        lists.add(Path.of("/etc/ld.so.conf"));
        for (Path list : lists) {
            if (Files.isReadable(list)) {
                names.addAll(Files.readAllLines(list, StandardCharsets.ISO_8859_1));
            }
        }
        return names.stream()
                .filter(name -> name.startsWith("/"))
                .map(name -> Path.of(name.strip()))
                .toList();
    }

    /**
     * Landlock goes by where a file really is, and a driver's libraries are often links to a directory that the linker
     * never searches. Those of its libraries that lie beside them there come too, but nothing else does.
     */
    private List<Path> linkedDriverLibraries() {
        List<Path> granted = readable.stream().map(ChildFiles::real).distinct().toList();
        return granted.stream()
                .flatMap(directory -> matching(directory, DRIVER_LIBRARIES).stream())
                .map(ChildFiles::real)
                .flatMap(file -> Stream.concat(
                        Stream.of(file),
                        matching(file.resolveSibling("."), DRIVER_LIBRARIES).stream()
                                .map(ChildFiles::real)))
                .filter(file -> Files.isRegularFile(file) && granted.stream().noneMatch(file::startsWith))
                .distinct()
                .toList();
    }

    private static List<Path> matching(Path directory, String glob) {
        List<Path> found = new ArrayList<>();
        if (Files.isDirectory(directory) && Files.isReadable(directory)) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, glob)) {
                files.forEach(found::add);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return found;
    }

    /** With links resolved, as far as the path exists. */
    private static Path real(Path path) {
        try {
            return path.toFile().getCanonicalFile().toPath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
