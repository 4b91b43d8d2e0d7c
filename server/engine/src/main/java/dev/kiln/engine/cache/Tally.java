package dev.kiln.engine.cache;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;

/** Counts what has happened in one tier of the cache since the server started. */
public final class Tally {
    public enum Event {
        HIT,
        MISS,
        /** An entry failed its check, and was removed. It is a miss too. */
        DAMAGED,
        /** A read or a write failed. */
        ERROR,
        WRITE,
        /** A write was not tried: the entry was too large, too many were waiting, or the tier was down. */
        DROPPED
    }

    private final String tier;
    private final LongSupplier bytes;
    private final AtomicLongArray counts = new AtomicLongArray(Event.values().length);

    Tally(String tier, LongSupplier bytes) {
        this.tier = tier;
        this.bytes = bytes;
    }

    /** "memory", "disk" or "shared". */
    public String tier() {
        return tier;
    }

    /** What the tier holds; 0 for the shared one, whose own server knows. */
    public long bytes() {
        return bytes.getAsLong();
    }

    @SuppressWarnings("EnumOrdinal")
    public long count(Event event) {
        return counts.get(event.ordinal());
    }

    @SuppressWarnings("EnumOrdinal")
    void add(Event event) {
        counts.incrementAndGet(event.ordinal());
    }
}
