package dev.kiln.runtime.device;

import dev.kiln.internal.v1.DeviceImage;
import java.lang.foreign.MemorySegment;

/**
 * Something that runs kernels, with memory of its own. It does its work in the order asked, perhaps later than asked; a
 * download waits for all earlier work. One thread uses it. What goes wrong is a {@link RunError}.
 */
public interface Device extends AutoCloseable {
    /** Every allocation starts at a multiple of this. */
    int ALIGNMENT = 256;

    /** The loaded kernels of one image. */
    interface Code extends AutoCloseable {
        /** {@code parameters} holds each of the kernel's parameters, padded to whole words. */
        void launch(int kernel, LaunchSizes sizes, long[] parameters);

        @Override
        void close();
    }

    dev.kiln.v1.Device describe();

    /** Readies the device for the calls that follow. */
    void activate();

    long allocate(long bytes);

    /** Frees an allocation that was made with this size. */
    void free(long address, long bytes);

    void upload(long to, MemorySegment from);

    void download(MemorySegment to, long from);

    void copy(long to, long from, long bytes);

    Code load(DeviceImage image);

    /** Waits for all work. */
    void synchronize();

    /** Whether a fault has made the device useless to this process. */
    boolean spoiled();

    @Override
    void close();
}
