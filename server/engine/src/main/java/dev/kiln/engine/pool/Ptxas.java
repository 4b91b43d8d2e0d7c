package dev.kiln.engine.pool;

import com.google.protobuf.ByteString;
import dev.kiln.engine.config.LimitSettings;
import dev.kiln.engine.config.Settings;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.io.IOException;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Runs NVIDIA's assembler with a compiler's confinement and limits, and no more often at once than there are compilers. */
public final class Ptxas {
    /** {@code report} is what it said of each kernel. */
    public record Assembled(ByteString cubin, String report) {}

    private enum End {
        DONE,
        LATE,
        ABANDONED,
        DIED
    }

    private static final Logger LOG = Logger.getLogger(Ptxas.class.getName());
    private static final int MAX_COMPLAINT_CHARACTERS = 2000;

    private final Settings settings;
    private final ChildCommand command;
    private final Semaphore turns;

    /** The latest is taken first, since its early ptxas is the likeliest to be for the right chip. */
    private final Deque<PtxasShell> idle = new ConcurrentLinkedDeque<>();

    Ptxas(Settings settings, ChildCommand command) {
        this.settings = settings;
        this.command = command;
        turns = new Semaphore(settings.compilers, true);
    }

    public boolean isPresent() {
        return settings.ptxas.isPresent();
    }

    /** Blocks until it is done, or {@code abandoned} is. */
    public Assembled assemble(ByteString ptx, String chip, CompletableFuture<?> abandoned) {
        turns.acquireUninterruptibly();
        try {
            if (abandoned.isDone()) {
                throw new CancellationException();
            }
            PtxasShell.Outcome outcome = run(shell(), ptx, chip, abandoned);
            String report = outcome.report();
            if (outcome.status() != 0 && report.contains("Memory allocation failure")) {
                throw new Failure(
                        Reason.OUT_OF_MEMORY,
                        "ptxas needs more than kiln.max-compile-memory, " + settings.maxCompileMemory + " bytes");
            }
            if (outcome.status() != 0) {
                throw new Failure(
                        Reason.UNSUPPORTED_PROGRAM,
                        "ptxas refused the PTX, with status " + outcome.status() + ": "
                                + report.substring(0, Math.min(report.length(), MAX_COMPLAINT_CHARACTERS))
                                        .strip());
            }
            return new Assembled(outcome.cubin(), report);
        } catch (IOException e) {
            LOG.log(Level.SEVERE, "Cannot run ptxas", e);
            throw new Failure(
                    Reason.WORKER_DIED, "the process that runs ptxas did not start; the server's log says why");
        } finally {
            turns.release();
        }
    }

    private PtxasShell shell() throws IOException {
        for (PtxasShell shell = idle.poll(); shell != null; shell = idle.poll()) {
            if (shell.isAlive()) {
                return shell;
            }
            shell.close();
        }
        return new PtxasShell(command, settings);
    }

    /** The shell is kept only if the work ends before anything else does, so that no late kill can reach its next work. */
    private PtxasShell.Outcome run(PtxasShell shell, ByteString ptx, String chip, CompletableFuture<?> abandoned)
            throws IOException {
        CompletableFuture<End> end = new CompletableFuture<End>()
                .completeOnTimeout(End.LATE, settings.maxCompileTime.toNanos(), TimeUnit.NANOSECONDS);
        var _ = abandoned.thenRun(() -> end.complete(End.ABANDONED));
        var _ = end.thenAccept(how -> {
            if (how != End.DONE) {
                shell.kill();
            }
        });
        try {
            PtxasShell.Outcome outcome = shell.run(ptx, chip);
            if (end.complete(End.DONE)) {
                idle.push(shell);
                return outcome;
            }
        } catch (IOException _) {
            end.complete(End.DIED);
        }
        shell.close();
        throw switch (end.join()) {
            case LATE -> LimitSettings.tooLong("ptxas went on", "max-compile-time", settings.maxCompileTime);
            case ABANDONED -> new CancellationException();
            case DIED, DONE -> new Failure(Reason.WORKER_DIED, "the process that runs ptxas has ended; try again");
        };
    }

    /** Ends the shells that wait for work. */
    void close() {
        for (PtxasShell shell = idle.poll(); shell != null; shell = idle.poll()) {
            shell.kill();
        }
    }
}
