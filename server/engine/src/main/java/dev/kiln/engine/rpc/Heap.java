package dev.kiln.engine.rpc;

import dev.kiln.engine.cache.Interval;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.engine.config.Settings;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Keeps requests within the front's memory. A body takes room as it arrives, its parsed form before it is parsed, and an answer's tensors before they are
 * read. Whoever finds no room is refused, and frees what it had, so the others finish.
 */
final class Heap {
    private static final Logger LOG = Logger.getLogger(Heap.class.getName());
    private static final String SETTING = "the server's heap, which -Xmx in KILN_JAVA_OPTIONS sets,";

    private static final class Room {
        final long size;
        long taken;

        Room(long size) {
            this.size = size;
        }
    }

    /** What one call holds. Closing it frees all, and it then takes no more. */
    final class Share implements AutoCloseable {
        private final Ledger.Account account;
        private long arrived;
        private long held;
        private boolean closed;

        private Share(Caller caller) {
            account = ledger.open(caller);
        }

        /** For a body that has reached this size, or is known to. */
        void arrive(long bytes) {
            synchronized (Heap.this) {
                if (bytes > Rpc.SMALL_BYTES && !closed) {
                    try {
                        arrived += take(arrivals, bytes - arrived, arrived);
                    } catch (Failure refusal) {
                        // Its call ends later, by when all the others would have been refused too.
                        close();
                        throw refusal;
                    }
                }
            }
        }

        /** For that body and its parsed form. {@code footprint} is asked only of a request that is not small. */
        void parse(int requestBytes, Supplier<Footprint> footprint) {
            if (requestBytes > Rpc.SMALL_BYTES) {
                hold(footprint.get());
            }
        }

        private void hold(Footprint footprint) {

            String needs = "the request needs about " + footprint.bytes() + " bytes to be read, but ";
            synchronized (Heap.this) {
                if (closed) {
                    return;
                }
                account.hold(footprint.bytes(), 0).ifPresent(refusal -> {
                    // The caller's other requests will end.
                    throw new Failure(
                            heap.taken > held && footprint.bytes() <= maxHostMemory
                                    ? Reason.OVERLOADED
                                    : Reason.OUT_OF_MEMORY,
                            needs + refusal);
                });
                if (footprint.bytes() > heap.size) {
                    throw new Failure(Reason.OUT_OF_MEMORY, needs + SETTING + " has " + heap.size + " for requests");
                }
                footprint.checkOps(maxOps);
                held += take(heap, footprint.bytes(), held);
                arrivals.taken -= arrived;
                arrived = 0;
            }
        }

        void answer(long bytes) {
            synchronized (Heap.this) {
                if (bytes > Rpc.SMALL_BYTES && !closed) {
                    held += take(heap, bytes, held);
                }
            }
        }

        @Override
        public void close() {
            synchronized (Heap.this) {
                closed = true;
                account.close();
                arrivals.taken -= arrived;
                heap.taken -= held;
                arrived = 0;
                held = 0;
            }
        }
    }

    /** gRPC keeps these outside the heap, where the JVM has little to spare. */
    private final Room arrivals = new Room(Runtime.getRuntime().maxMemory() / 8);

    /** The rest is for the cache, for code and for the collector. */
    private final Room heap = new Room(Runtime.getRuntime().maxMemory() / 2);

    private final Ledger ledger;
    private final int maxOps;
    private final long maxHostMemory;
    private final Interval warnings = new Interval(Duration.ofMinutes(1));

    Heap(Settings settings, Ledger ledger) {
        this.ledger = ledger;
        maxOps = settings.maxOps;
        maxHostMemory = settings.maxHostMemory;
    }

    Share open(Caller caller) {
        return new Share(caller);
    }

    /** A call that is alone is never refused, so each size that the settings allow can get through. */
    private long take(Room room, long more, long own) {
        if (more > 0 && room.taken + more > room.size && room.taken > own) {
            String problem = "other requests fill " + SETTING + " and this one needs " + more + " bytes more";
            if (warnings.due()) {
                LOG.warning("Refusing calls as OVERLOADED: " + problem);
            }
            throw new Failure(Reason.OVERLOADED, problem + "; try again later");
        }
        room.taken += more;
        return more;
    }

    static Failure exhausted(OutOfMemoryError error) {
        LOG.log(Level.SEVERE, "A request has exhausted the server's memory", error);
        return new Failure(Reason.OUT_OF_MEMORY, SETTING + " has too little room for this request");
    }
}
