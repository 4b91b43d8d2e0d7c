package dev.kiln.app.pool;

import com.google.protobuf.ByteString;
import dev.kiln.app.config.LimitSettings;
import dev.kiln.app.config.Settings;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Runs NVIDIA's assembler, with a compiler's limits on time and memory, and no more often at once than there are cores. */
@Singleton
public final class Ptxas {
    /** {@code report} is what it said of each kernel. */
    public record Assembled(ByteString cubin, String report) {}

    private static final int MAX_COMPLAINT_CHARACTERS = 2000;

    private final Optional<Path> program;
    private final Duration maxTime;
    private final long maxKib;
    private final Semaphore turns = new Semaphore(Runtime.getRuntime().availableProcessors(), true);

    Ptxas(Settings settings) {
        program = settings.ptxas();
        maxTime = settings.maxCompileTime();
        maxKib = settings.maxCompileMemory().asLongValue() / 1024;
    }

    public boolean isPresent() {
        return program.isPresent();
    }

    /** Blocks until it is done, or {@code abandoned} is. */
    public Assembled assemble(ByteString ptx, String chip, CompletableFuture<?> abandoned) {
        turns.acquireUninterruptibly();
        try {
            if (abandoned.isDone()) {
                throw new CancellationException();
            }
            Path directory = Files.createTempDirectory("kiln-ptxas-");
            try {
                Files.write(directory.resolve("module.ptx"), ptx.toByteArray());
                String report = run(directory, chip, abandoned);
                return new Assembled(
                        ByteString.copyFrom(Files.readAllBytes(directory.resolve("module.cubin"))), report);
            } finally {
                Files.deleteIfExists(directory.resolve("module.ptx"));
                Files.deleteIfExists(directory.resolve("module.cubin"));
                Files.delete(directory);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            turns.release();
        }
    }

    private String run(Path directory, String chip, CompletableFuture<?> abandoned) throws IOException {
        ProcessBuilder command = new ProcessBuilder(
                        "/bin/sh",
                        "-c",
                        "ulimit -c 0 && ulimit -v \"$0\" && exec \"$@\"",
                        Long.toString(maxKib),
                        program.orElseThrow().toAbsolutePath().toString(),
                        "--verbose",
                        "--gpu-name=" + chip,
                        "--output-file=module.cubin",
                        "module.ptx")
                .directory(directory.toFile())
                .redirectErrorStream(true);
        command.environment().clear();
        Process process = command.start();
        CompletableFuture<Boolean> late =
                new CompletableFuture<Boolean>().completeOnTimeout(true, maxTime.toNanos(), TimeUnit.NANOSECONDS);
        var _ = CompletableFuture.anyOf(late, abandoned).thenRun(process.toHandle()::destroyForcibly);
        String report;
        try (var output = process.inputReader()) {
            report = output.readAllAsString();
        }
        int status = process.onExit().join().exitValue();
        late.complete(false);
        if (status == 0) {
            return report;
        }
        if (late.join()) {
            throw LimitSettings.tooLong("ptxas went on", "max-compile-time", maxTime);
        }
        throw new Failure(
                Reason.UNSUPPORTED_PROGRAM,
                "ptxas refused the PTX: "
                        + report.substring(0, Math.min(report.length(), MAX_COMPLAINT_CHARACTERS))
                                .strip());
    }
}
