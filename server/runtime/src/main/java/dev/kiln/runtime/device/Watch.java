package dev.kiln.runtime.device;

/** What a device that sanitizes or counts one run's kernels must be told of its buffers. Addresses are the device's. */
public interface Watch extends AutoCloseable {
    /** For a run that does neither. */
    Watch NONE = () -> {};

    /**
     * What a report calls a buffer.
     *
     * @param site the op that allocated it, or -1
     * @param argument its position among the function's arguments, or -1
     */
    record Name(int site, int argument) {
        public static final Name UNKNOWN = new Name(-1, -1);
    }

    /** What a buffer holds when the device first gets it. */
    enum State {
        WRITTEN,
        BLANK,
        FREED
    }

    /** One launch's work, as a KernelProfile defines it. */
    record Counts(
            long used,
            long moved,
            long distinct,
            long sharedAccesses,
            long conflicts,
            long tensorCoreOps,
            long scalarOps) {
        public static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0, 0);
    }

    /** The op of a launch that lost most in some way, and how much. */
    record Loss(int site, long amount) {
        public static final Loss NONE = new Loss(-1, 0);
    }

    /** {@code waste} is in bytes that were moved and not used. */
    record Launch(Counts counts, Loss waste, Loss conflicts) {
        public static final Launch NONE = new Launch(Counts.NONE, Loss.NONE, Loss.NONE);
    }

    default boolean sanitizes() {
        return false;
    }

    /** Fills new memory of the host's, so that {@link #overwritten} can tell which of it the host has written. */
    default void poison(long hostAddress, long bytes) {}

    default void add(long address, long bytes, Name name, State state) {}

    default void remove(long address) {}

    /** A copy has just filled these bytes. */
    default void overwritten(long address, long bytes) {}

    /** This byte is written, whatever it holds. */
    default void written(long address) {}

    /** The next launch may write the buffer that holds this address. */
    default void expectWrites(long address) {}

    default Launch lastLaunch() {
        return Launch.NONE;
    }

    @Override
    void close();
}
