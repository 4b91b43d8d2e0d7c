package dev.kiln.runtime.device;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;

/**
 * Something that runs kernels, with memory of its own. It works through each stream in the order asked, perhaps later than
 * asked. Work on the main stream, which is where all goes that names none, follows all earlier work and precedes all later
 * work. One thread uses it. What goes wrong is a {@link RunError}.
 */
public interface Device extends AutoCloseable {
    /** Every allocation starts at a multiple of this. */
    int ALIGNMENT = 256;

    int MAIN_STREAM = 0;

    /** The other streams have the numbers from 1 to this. */
    int SIDE_STREAMS = 16;

    /** The loaded kernels of one image. */
    interface Code extends AutoCloseable {
        /** {@code parameters} holds each of the kernel's parameters, padded to whole words. */
        void launch(int kernel, LaunchSizes sizes, long[] parameters, int stream);

        @Override
        void close();
    }

    dev.kiln.v1.Device describe();

    /** Readies the device for the calls that follow. If it cannot, the reason is DEVICE_NOT_AVAILABLE. */
    void activate();

    long allocate(long bytes);

    /** Frees an allocation that was made with this size. */
    void free(long address, long bytes);

    void zero(long address, long bytes);

    /** Returns once {@code from} may change, with the nanoseconds that it took apart from waiting for earlier kernels. */
    long upload(long to, MemorySegment from);

    /** Returns the nanoseconds that it took apart from waiting for earlier kernels. */
    long download(MemorySegment to, long from);

    void copy(long to, long from, long bytes, int stream);

    /** Makes all later work on {@code stream} follow what {@code earlier} has been given so far. */
    void order(int stream, int earlier);

    /** Makes all later work follow all earlier work, but does not wait. */
    void fence();

    /** The words by which kernels know a tensor map, for a tensor that starts at this address of the device's. */
    long[] encode(TensorMap map, long tensor);

    Code load(DeviceImage image);

    /** Starts a run. If the executable's kernels are to be sanitized or counted, the device does so until the watch is closed. */
    default Watch watch(Executable executable) {
        return Watch.NONE;
    }

    /** Waits for all work. */
    void synchronize();

    /** Starts a lap: one run of the program that has this timing. */
    default void startLap(Timing timing) {}

    /**
     * Ends a lap, with a {@link #fence}. The supplier waits for the lap's work, and gives the nanoseconds that its launches
     * and copies within the device took, with the gaps between those that followed each other. Laps that follow
     * each other with no wait between them may share one measurement, by their timings.
     */
    LongSupplier lap();

    /** For a GPU that this process has used: makes it active, checks that it works, and gives the bytes that all processes use. */
    default OptionalLong probe() {
        return OptionalLong.empty();
    }

    /** Whether {@link #trim} would give anything back. */
    default boolean holdsSpareMemory() {
        return false;
    }

    /** Gives back the memory that counts against the {@link Budget}, and is kept only in case it is needed again. */
    default void trim() {}

    /** Empty for a device whose addresses are the host's, so that it shares memory by mapping a file. */
    default Optional<Ipc> ipc() {
        return Optional.empty();
    }

    /** Whether no other process can use the device until this one has closed it. */
    default boolean isExclusive() {
        return false;
    }

    /** Whether a fault has made the device useless to this process. */
    boolean spoiled();

    /** A GPU may be activated again afterwards. */
    @Override
    void close();
}
