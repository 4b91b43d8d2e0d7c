package dev.kiln.engine.service;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.pool.Death;
import dev.kiln.engine.pool.Job;
import dev.kiln.engine.pool.Pool;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;

/**
 * Remembers what has crashed a child, so that it is refused for a while with the error that it got.
 *
 * <p>A compile that crashed would crash again. A run may have had bad arguments, so at first only those are refused, and
 * the function itself after several crashes with no success between them.
 */
public final class Crashes {
    private static final int RUN_STRIKES = 3;
    private static final int MAX_RECORDS = 10_000;

    /** {@code arguments} is their digest, or empty if they are not known. */
    private record Strikes(Failure last, int left, String arguments) {}

    private final Reproducers reproducers;
    private final Cache<String, Strikes> strikes;

    public Crashes(Settings settings, Reproducers reproducers) {
        this.reproducers = reproducers;
        strikes = Caffeine.newBuilder()
                .maximumSize(MAX_RECORDS)
                .expireAfterWrite(settings.quarantineTime)
                .executor(Runnable::run)
                .build();
    }

    /** Gives a job to a pool unless it is refused, and notes how it ends. */
    <T> CompletableFuture<T> submit(Pool pool, Job<T> job, Suspect suspect, Visit visit) {
        try {
            check(suspect);
        } catch (Failure refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
        Job<T> watched = new Job<>() {
            @Override
            public Request request(FileChannel memory) throws IOException {
                return job.request(memory);
            }

            @Override
            public T result(Reply reply, FileChannel memory) throws IOException {
                survived(suspect);
                return job.result(reply, memory);
            }

            @Override
            public boolean isStopped() {
                return job.isStopped();
            }

            @Override
            public Failure failure(Failure refusal, boolean fatal) {
                if (fatal && refusal.reason() != Reason.OUT_OF_MEMORY) {
                    crashed(suspect, refusal, "");
                }
                return refusal;
            }

            @Override
            public Failure failure(Death death) {
                Failure failure = job.failure(death);
                if (death.crashed()) {
                    crashed(suspect, failure, death.role() == Role.COMPILER ? death.stage() : "");
                }
                return failure;
            }
        };
        return pool.submit(watched, visit);
    }

    /** Throws if the work is refused. */
    public void check(Suspect suspect) {
        Strikes known = strikes.getIfPresent(suspect.key());
        if (known != null
                && (known.left <= 0 || (!known.arguments.isEmpty() && known.arguments.equals(digest(suspect))))) {
            throw new Failure(
                    known.last.reason(),
                    known.last.getMessage() + " (not tried again: it did so within kiln.quarantine-time)",
                    known.last.diagnostics());
        }
    }

    public void survived(Suspect suspect) {
        if (strikes.estimatedSize() > 0) {
            strikes.invalidate(suspect.key());
        }
    }

    /** {@code compilerStage} is empty if the child was not a compiler, or did not say. */
    public void crashed(Suspect suspect, Failure failure, String compilerStage) {
        Failure kept = failure.withStdout("");
        String arguments = digest(suspect);
        int allowed = suspect.runs() ? RUN_STRIKES : 1;
        strikes.asMap()
                .compute(
                        suspect.key(),
                        (_, known) -> new Strikes(kept, (known == null ? allowed : known.left) - 1, arguments));
        reproducers.write(suspect, kept, suspect.runs() ? "running" : compilerStage);
    }

    private static String digest(Suspect suspect) {
        if (suspect.arguments() == null) {
            return "";
        }
        Hasher hasher = Hashing.sha256().newHasher();
        suspect.arguments()
                .forEach(argument -> hasher.putInt(argument.getSerializedSize()).putBytes(argument.toByteArray()));
        return hasher.hash().toString();
    }
}
