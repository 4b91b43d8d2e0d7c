package dev.kiln.sdk;

/** Hears how far an upload or a download has come, after each chunk, on the thread that asked for the transfer. */
@FunctionalInterface
public interface Progress {
    /** Hears nothing. */
    Progress NONE = (done, total) -> {};

    /** {@code done} of {@code total} bytes have arrived. Throwing stops the transfer, and the workspace goes on. */
    void update(long done, long total);
}
