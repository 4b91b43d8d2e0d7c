package dev.kiln.protocol;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;

/** How a workspace's uploads pass through the shared file: it is a ring of slots, each of which holds one chunk. */
public final class Chunks {
    /** An answer of this size fits the 4 MiB that gRPC clients take by default. */
    public static final int MAX_BYTES = 2 << 20;

    public static final int SLOTS = 4;

    private Chunks() {}

    public static long offset(int slot) {
        return (long) slot * MAX_BYTES;
    }

    /** {@code place} is the field that gave the size. */
    public static void checkSize(long bytes, String place) {
        if (bytes < 0 || bytes > MAX_BYTES) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    place + ": a command moves at most " + MAX_BYTES + " bytes, not " + Long.toUnsignedString(bytes)
                            + "; use several, with offsets");
        }
    }
}
