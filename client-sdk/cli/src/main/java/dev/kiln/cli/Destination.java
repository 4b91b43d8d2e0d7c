package dev.kiln.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command writes what it has made. */
final class Destination {
    @Option(
            names = {"-o", "--out"},
            paramLabel = "FILE",
            description = "Write here, not to standard output.")
    @Nullable
    Path file;

    boolean hasExtension(String extension) {
        return file != null && file.toString().toLowerCase(Locale.ROOT).endsWith(extension);
    }

    void write(byte[] content) throws IOException {
        if (file == null || file.toString().equals("-")) {
            System.out.write(content);
        } else {
            Files.write(file, content);
        }
    }
}
