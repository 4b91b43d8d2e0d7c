package dev.kiln.engine.cache;

import com.google.protobuf.ByteString;
import dev.kiln.engine.cache.Tally.Event;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.logging.Logger;

/** A store as the cache uses it: entries are sealed, writes happen behind the caller's back, and a failure is a miss. */
public final class Tier {
    private static final Logger LOG = Logger.getLogger(Tier.class.getName());
    private static final long MAX_WAITING_BYTES = 128L << 20;
    private static final int WAITING_OVERHEAD_BYTES = 1024;
    private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(1);

    private final Store store;
    private final Seal seal;
    private final Tally tally;
    private final ExecutorService writer;
    private final AtomicLong waitingBytes = new AtomicLong();
    private final Interval warnings = new Interval(BETWEEN_WARNINGS);

    public Tier(String name, Store store, Seal seal) {
        this.store = store;
        this.seal = seal;
        tally = new Tally(name, store::bytes);
        writer = Executors.newSingleThreadExecutor(
                Thread.ofPlatform().name("cache-" + name).daemon().factory());
    }

    Tally tally() {
        return tally;
    }

    /** Does not block. */
    boolean mayHave(String key) {
        return store.mayHave(seal.name(key));
    }

    /** For a key that was not read, since the tier cannot have it. */
    void missed() {
        tally.add(Event.MISS);
    }

    Optional<ByteString> read(String key) {
        String name = seal.name(key);
        Optional<ByteString> value = Optional.empty();
        try {
            Optional<byte[]> entry = store.mayHave(name) ? store.read(name) : Optional.empty();
            value = entry.flatMap(bytes -> seal.open(key, bytes));
            if (entry.isPresent() && value.isEmpty()) {
                tally.add(Event.DAMAGED);
                warn("had a damaged entry, " + name + ", which is removed");
                store.remove(name);
            }
        } catch (IOException e) {
            tally.add(Event.ERROR);
            warn("cannot be read: " + e);
        }
        tally.add(value.isPresent() ? Event.HIT : Event.MISS);
        return value;
    }

    /** Soon marks the entry as used or, if there is none, writes the value that it is then given. Does not block. */
    void keep(String key, int bytes, Supplier<Optional<ByteString>> value) {
        long weight = (long) bytes + WAITING_OVERHEAD_BYTES;
        if (!store.takes(bytes) || waitingBytes.get() > MAX_WAITING_BYTES) {
            tally.add(Event.DROPPED);
            return;
        }
        waitingBytes.addAndGet(weight);
        long due = store.writeTime(System.nanoTime());
        try {
            writer.execute(() -> {
                try {
                    LockSupport.parkNanos(due - System.nanoTime());
                    write(key, value);
                } finally {
                    waitingBytes.addAndGet(-weight);
                }
            });
        } catch (RejectedExecutionException closed) {
            tally.add(Event.DROPPED);
        }
    }

    private void write(String key, Supplier<Optional<ByteString>> value) {
        String name = seal.name(key);
        try {
            Optional<ByteString> missing = store.touch(name) ? Optional.empty() : value.get();
            if (missing.isPresent()) {
                store.write(name, seal.close(key, missing.get()));
                tally.add(Event.WRITE);
            }
        } catch (IOException e) {
            tally.add(Event.ERROR);
            warn("cannot be written: " + e);
        }
    }

    /** Gives the waiting writes some time, and takes no more. */
    void close(Duration patience) throws InterruptedException {
        writer.shutdown();
        writer.awaitTermination(patience.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void warn(String problem) {
        if (warnings.due()) {
            LOG.warning("The %s cache %s".formatted(tally.tier(), problem));
        }
    }
}
