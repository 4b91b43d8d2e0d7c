package dev.kiln.internal.catalog.generator;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Skips a generator whose inputs are unchanged, so that Maven finds nothing after it to rebuild. */
public final class Regeneration {
    /** Fills an empty directory. */
    public interface Generator {
        void write(Path output) throws IOException;
    }

    private Regeneration() {}

    /** Empties {@code output} and runs the generator, unless {@code stamp} shows that it saw these same inputs. */
    public static void ifChanged(List<Path> inputs, Path stamp, Path output, Generator generator) throws IOException {
        String fingerprint = fingerprint(inputs);
        if (Files.exists(output)
                && Files.exists(stamp)
                && Files.readString(stamp).equals(fingerprint)) {
            return;
        }
        Files.deleteIfExists(stamp);
        Files.createDirectories(output);
        for (Path stale : filesUnder(output)) {
            Files.delete(stale);
        }
        generator.write(output);
        Files.writeString(stamp, fingerprint);
    }

    private static String fingerprint(List<Path> inputs) throws IOException {
        StringBuilder lines = new StringBuilder();
        for (Path input : inputs) {
            for (Path file : filesUnder(input)) {
                lines.append(file + " " + Files.size(file) + " " + Files.getLastModifiedTime(file) + "\n");
            }
        }
        return lines.toString();
    }

    private static List<Path> filesUnder(Path root) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.filter(Files::isRegularFile)
                    .sorted(Comparator.naturalOrder())
                    .toList();
        }
    }
}
