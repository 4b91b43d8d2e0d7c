package dev.kiln.runtime.sparse;

import dev.kiln.internal.plan.LaunchSizes;
import java.util.Optional;

/** What the sparse ops need of a run. Buffers are known by their addresses on the host. */
public interface Machine {
    /** A buffer that lasts until it is freed, or the run ends. */
    long allocate(long bytes);

    void free(long address);

    /** Brings the host's side of a buffer up to date. */
    void hostAccess(long address, boolean writes);

    /** Brings the device's side of a buffer up to date, and returns where {@code address} lies there. */
    long deviceAccess(long address, boolean writes);

    /** Equal from call to call for as long as nothing may have changed the buffer. */
    Object version(long address);

    /** Copies between addresses of the device. */
    void copy(long to, long from, long bytes);

    /** The pointers among {@code parameters} must be the device's. */
    void launch(long kernel, LaunchSizes sizes, long[] parameters);

    /** The product of two matrices, if the device has a library that can make it. */
    Optional<Csr> multiply(Csr a, Csr b);
}
