package dev.kiln.differential;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs the outside programs. */
final class Tools {
    /** A program ended badly, and said this. */
    static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failed(String message) {
            super(message);
        }
    }

    private static final int PATIENCE_SECONDS = 20;

    private Tools() {}

    /** What a program prints for this input. */
    static String pipe(String input, Path program, String... options) {
        try {
            Path in = Files.writeString(Files.createTempFile("kiln", ".in"), input);
            Path errors = Files.createTempFile("kiln", ".log");
            try {
                var command = new ProcessBuilder(Stream.concat(Stream.of(program.toString()), Stream.of(options))
                        .toList());
                command.environment().put("LLVM_DISABLE_SYMBOLIZATION", "1");
                Process process = command.redirectInput(in.toFile())
                        .redirectError(errors.toFile())
                        .start();
                var _ = process.onExit()
                        .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                        .exceptionally(_ -> process.destroyForcibly());
                String output = process.inputReader().readAllAsString();
                if (process.onExit().join().exitValue() != 0) {
                    throw new Failed("%s: %.400s".formatted(program.getFileName(), Files.readString(errors)));
                }
                return output;
            } finally {
                Files.delete(in);
                Files.delete(errors);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
