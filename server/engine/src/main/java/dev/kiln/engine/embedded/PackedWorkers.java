package dev.kiln.engine.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;

/**
 * The workers' files, which kiln-embedded's jar holds and a process needs on a disk. The jar's index has a digest of them all,
 * and then a line of size and name for each.
 */
final class PackedWorkers {
    private static final String RESOURCES = "dev/kiln/embedded/";

    private record Packed(long bytes, String name) {
        static Packed of(String line) {
            String[] words = line.split(" ", 2);
            return new Packed(Long.parseLong(words[0]), words[1]);
        }
    }

    private PackedWorkers() {}

    /** Writes the files that are missing, and gives the settings that name them. Other JVMs may do so at the same time. */
    static Map<String, String> unpack(Path cacheDirectory) throws IOException {
        if (!System.getProperty("os.name").equals("Linux")
                || !System.getProperty("os.arch").equals("amd64")) {
            throw new IllegalStateException("the embedded Kiln needs Linux on x86-64; call a server from here");
        }
        List<String> index;
        try (InputStream lines = open("index")) {
            index = new String(lines.readAllBytes(), UTF_8).lines().toList();
        }
        Path directory = cacheDirectory.toAbsolutePath().resolve("workers").resolve(index.getFirst());
        try {
            for (Packed file : index.stream().skip(1).map(Packed::of).toList()) {
                Path target = directory.resolve(file.name);
                if (target.toFile().length() != file.bytes) {
                    write(file.name, target);
                }
            }
        } catch (IOException e) {
            throw new IOException(
                    "cannot unpack Kiln's workers into " + directory + "; set kiln.cache-directory: " + e, e);
        }
        return Map.of(
                "kiln.worker-jar", directory.resolve("kiln-worker.jar").toString(),
                "kiln.mlir-library", directory.resolve("libkiln-mlir.so").toString(),
                "kiln.libdevice", directory.resolve("libdevice.10.bc").toString());
    }

    /** Whoever can write to these directories can run code as this user. */
    private static void write(String name, Path target) throws IOException {
        Path parent = Files.createDirectories(
                requireNonNull(target.getParent()),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Path partial = Files.createTempFile(parent, "", ".partial");
        try (InputStream content = open(name + ".packed")) {
            Files.copy(content, partial, StandardCopyOption.REPLACE_EXISTING);
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** Through the loader, since on the module path the jar is another module. */
    private static InputStream open(String name) {
        InputStream content = PackedWorkers.class.getClassLoader().getResourceAsStream(RESOURCES + name);
        if (content == null) {
            throw new IllegalStateException(
                    "the workers' " + name + " is not on the class path; add dev.kiln:kiln-embedded");
        }
        return content;
    }
}
