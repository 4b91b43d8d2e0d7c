package dev.kiln.engine.rpc;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.util.function.LongSupplier;

/** Admits a large request only if its caller's memory, and the front's own heap, have room for it parsed. */
final class Heap {
    /** A request's share, until it is answered. */
    interface Share extends AutoCloseable {
        Share NONE = () -> {};

        @Override
        void close();
    }

    /** The rest is for answers, the cache and the collector. */
    private final long room = Runtime.getRuntime().maxMemory() / 2;

    private final Ledger ledger;
    private long taken;

    Heap(Ledger ledger) {
        this.ledger = ledger;
    }

    /** {@code footprint} is asked only of a request that is not small. */
    Share take(Caller caller, int requestBytes, LongSupplier footprint) {
        if (requestBytes <= Rpc.SMALL_BYTES) {
            return Share.NONE;
        }
        long bytes = footprint.getAsLong();
        Ledger.Account account = ledger.open(caller);
        account.hold(bytes, 0).ifPresent(refusal -> {
            throw new Failure(Reason.OUT_OF_MEMORY, needs(bytes) + refusal);
        });
        if (!add(bytes)) {
            account.close();
            throw bytes > room
                    ? new Failure(
                            Reason.OUT_OF_MEMORY,
                            needs(bytes) + "the server's heap (-Xmx) has " + room + " for requests")
                    : new Failure(Reason.OVERLOADED, needs(bytes) + "others fill the server's heap; try again later");
        }
        return () -> {
            account.close();
            var _ = add(-bytes);
        };
    }

    private synchronized boolean add(long bytes) {
        boolean fits = taken + bytes <= room;
        taken += fits ? bytes : 0;
        return fits;
    }

    private static String needs(long bytes) {
        return "the request needs about " + bytes + " bytes to be read, but ";
    }
}
