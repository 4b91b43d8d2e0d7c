package dev.kiln.runtime.cpu;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.google.rpc.Code;
import dev.kiln.internal.KernelStatus;
import dev.kiln.internal.LaunchLimits;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Mappings;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.Pool;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.runtime.device.Watch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs kernels on the processor. Its memory is apart from the host's, so that data moves just as for a GPU. */
public final class CpuDevice implements Device {
    private static final long MAX_SPARE_BYTES = 1L << 30;

    /** As on sm_90. The compiler's cpu_kernel.ll has an array of this size. */
    private static final long MAX_SHARED_BYTES = 227 * 1024;

    private static final long SYSCONF_PHYSICAL_PAGES = 85;

    private final dev.kiln.v1.Device description;
    private final SupportCode support;
    private final Crew crew;
    private final Uploads uploads;
    private final Map<Integer, Core> cores = new ConcurrentHashMap<>();

    /** It rounds no size up, so that each block ends at its guard page. */
    private final Pool pool = new Pool("cpu", new Pages(), MAX_SPARE_BYTES, ALIGNMENT);

    private final MemorySegment extents = Arena.ofAuto().allocate(JAVA_INT, 9);
    private final MemorySegment words = Arena.ofAuto().allocate(JAVA_LONG, LaunchLimits.MAX_LARGE_PARAMETER_BYTES);
    private long busyNanos;

    /** Loaded when first needed. */
    private @Nullable WatcherCode watcherCode;

    /** Of the last run that had one. */
    private @Nullable Watcher watcher;

    /** A launch's blocks run on at most this many threads, the caller's included. */
    public CpuDevice(SupportCode support, int threads) {
        this.support = support;
        crew = new Crew(threads);
        uploads = new Uploads(support);
        description = dev.kiln.v1.Device.newBuilder()
                .setName("cpu")
                .setDescription("The server's processor")
                .setMemoryBytes(NativeCalls.call(NativeCalls.libc("sysconf"), SYSCONF_PHYSICAL_PAGES) * Mappings.PAGE)
                .setMaxThreadsPerBlock(LaunchLimits.MAX_THREADS_PER_BLOCK)
                .setMaxBlockSize(LaunchLimits.MAX_BLOCK)
                .setMaxGridSize(LaunchLimits.MAX_GRID)
                .setMaxSharedMemoryBytes(MAX_SHARED_BYTES)
                // Programs pick their kernels by this, and should give the same bits on any number of threads.
                .setMultiprocessors(1)
                .build();
    }

    @Override
    public dev.kiln.v1.Device describe() {
        return description;
    }

    @Override
    public void activate() {}

    @Override
    public long allocate(long bytes) {
        return pool.allocate(bytes);
    }

    @Override
    public void free(long address, long bytes) {
        pool.free(address, bytes);
    }

    @Override
    public boolean holdsSpareMemory() {
        return pool.keepsLargeBlocks();
    }

    @Override
    public void trim() {
        pool.trim();
    }

    @Override
    public void zero(long address, long bytes) {
        NativeCalls.memory(address, bytes).fill((byte) 0);
    }

    @Override
    public long upload(long to, MemorySegment from) {
        long start = System.nanoTime();
        uploads.copy(to, from);
        return System.nanoTime() - start;
    }

    @Override
    public long download(MemorySegment to, long from) {
        long start = System.nanoTime();
        to.copyFrom(NativeCalls.memory(from, to.byteSize()));
        return System.nanoTime() - start;
    }

    @Override
    public void copy(long to, long from, long bytes, int stream) {
        busyNanos += download(NativeCalls.memory(to, bytes), from);
    }

    /** All work is done when it is asked for, and so is in order. */
    @Override
    public void order(int stream, int earlier) {}

    @Override
    public void fence() {}

    @Override
    public long[] encode(TensorMap map, long tensor) {
        return CpuTensorMaps.encode(map, tensor);
    }

    @Override
    public LongSupplier lap() {
        long nanos = busyNanos;
        busyNanos = 0;
        return () -> nanos;
    }

    @Override
    public Watch watch(Executable executable) {
        if (!executable.getSanitizes() && !executable.getCounts()) {
            return Watch.NONE;
        }
        watcher = new Watcher(watcherCode(), executable);
        return watcher;
    }

    private WatcherCode watcherCode() {
        if (watcherCode == null) {
            watcherCode = new WatcherCode();
        }
        return watcherCode;
    }

    @Override
    public Code load(DeviceImage image) {
        var linked = new CpuImage(
                image,
                crew.size(),
                member -> cores.computeIfAbsent(member, _ -> new Core(support)),
                image.getWatched() ? watcherCode().forKernels() : Map.of());
        List<Blocks> kernels = IntStream.range(0, image.getKernelsCount())
                .mapToObj(kernel ->
                        new Blocks(linked, kernel, image.getStateful() || image.getAtomic(kernel), image.getWatched()))
                .toList();
        try {
            linked.prepare(0);
        } catch (RuntimeException e) {
            linked.close();
            throw e;
        }
        return new Code() {
            @Override
            public void launch(int kernel, LaunchSizes sizes, long[] parameters, int stream) {
                int status = kernels.get(kernel).launch(sizes, parameters);
                if (status >= KernelStatus.FIRST_SITE) {
                    throw RunError.inKernel(status - KernelStatus.FIRST_SITE);
                }
                if (status == KernelStatus.STUCK) {
                    throw new RunError(
                            Reason.PROGRAM_FAILED,
                            "launches @" + image.getKernels(kernel).getName()
                                    + ", whose threads wait for ever: not all of them reach the same barrier or shuffle");
                }
            }

            @Override
            public void close() {
                linked.close();
            }
        };
    }

    /** One kernel's. */
    private final class Blocks implements Crew.Work {
        private final CpuImage image;
        private final int kernel;
        private final Crew.Pace pace = new Crew.Pace();

        /**
         * Each member has its own copy of the image's globals, and cores that fight over an atomic's address are slower than
         * one. Printing takes atomics too, so its order is the same on every run.
         */
        private final boolean inOrder;

        private final boolean watched;

        /** The status of a block that has failed. */
        private volatile int failure;

        Blocks(CpuImage image, int kernel, boolean inOrder, boolean watched) {
            this.watched = watched;
            this.image = image;
            this.kernel = kernel;
            this.inOrder = inOrder;
        }

        /** Returns a {@link KernelStatus}. */
        int launch(LaunchSizes sizes, long[] parameters) {
            long start = System.nanoTime();
            int[] all = new int[9];
            put(sizes.grid(), all, 0);
            put(sizes.block(), all, 3);
            put(sizes.blocksInCluster(), all, 6);
            MemorySegment.copy(all, 0, extents, JAVA_INT, 0, all.length);
            MemorySegment.copy(parameters, 0, words, JAVA_LONG, 0, parameters.length);
            int status = watched
                    ? Objects.requireNonNull(watcher)
                            .launch(image.entry(0, kernel), extents.address(), words.address(), sizes.sharedBytes())
                    : runAll(sizes.grid().count());
            busyNanos += System.nanoTime() - start;
            return status;
        }

        private int runAll(long blocks) {
            boolean ran = inOrder ? run(0, 0, blocks) : crew.run(this, blocks, pace);
            return ran ? KernelStatus.DONE : failure;
        }

        @Override
        public void prepare(int member) {
            image.prepare(member);
        }

        @Override
        public boolean run(int member, long first, long count) {
            int status = (int)
                    NativeCalls.call(image.entry(member, kernel), extents.address(), words.address(), first, count);
            if (status != KernelStatus.DONE) {
                failure = status;
            }
            return status == KernelStatus.DONE;
        }
    }

    private static void put(LaunchSizes.Extent extent, int[] to, int position) {
        to[position] = (int) extent.x();
        to[position + 1] = (int) extent.y();
        to[position + 2] = (int) extent.z();
    }

    @Override
    public void synchronize() {}

    @Override
    public boolean spoiled() {
        return false;
    }

    @Override
    public void close() {
        crew.close();
        cores.values().forEach(Core::close);
        pool.close();
        if (watcherCode != null) {
            watcherCode.close();
        }
    }
}
