package dev.kiln.runtime.cpu;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.LaunchLimits;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.mlir.llvm.Jit;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.Pool;
import dev.kiln.runtime.device.RunError;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.runtime.device.TensorMap;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Runs kernels on the calling thread. Its memory is apart from the host's, so that data moves just as for a GPU. */
public final class CpuDevice implements Device {
    /** A GPU thread may have 512 KiB. The odd end keeps the stacks' tops from sharing cache sets. */
    private static final long STACK_BYTES = (1 << 20) + 320;

    private static final long ALL_STACKS_BYTES = STACK_BYTES * LaunchLimits.MAX_THREADS_PER_BLOCK;

    /** As on sm_90. The compiler's cpu_kernel.ll has an array of this size. */
    private static final long MAX_SHARED_BYTES = 227 * 1024;

    private static final long SYSCONF_PHYSICAL_PAGES = 85;

    private static final dev.kiln.v1.Device DESCRIPTION = dev.kiln.v1.Device.newBuilder()
            .setName("cpu")
            .setDescription("One thread of the server's processor")
            .setMemoryBytes(NativeCalls.call(NativeCalls.libc("sysconf"), SYSCONF_PHYSICAL_PAGES) * Pages.PAGE)
            .setMaxThreadsPerBlock(LaunchLimits.MAX_THREADS_PER_BLOCK)
            .setMaxBlockSize(LaunchLimits.MAX_BLOCK)
            .setMaxGridSize(LaunchLimits.MAX_GRID)
            .setMaxSharedMemoryBytes(MAX_SHARED_BYTES)
            .setMultiprocessors(1)
            .build();

    private final SupportCode support;
    private final Pages pages = new Pages();
    private final Pool pool = new Pool(DESCRIPTION.getName(), pages);
    private final long stacks = pages.reserve(ALL_STACKS_BYTES);
    private final MemorySegment extents = Arena.ofAuto().allocate(JAVA_INT, 9);
    private final MemorySegment words = Arena.ofAuto().allocate(JAVA_LONG, LaunchLimits.MAX_PARAMETER_BYTES);
    private long busyNanos;

    public CpuDevice(SupportCode support) {
        if (stacks == 0) {
            throw new IllegalStateException("no address space for the CPU device's stacks");
        }
        this.support = support;
        NativeCalls.call(support.address("kiln_set_stacks"), stacks, STACK_BYTES);
    }

    @Override
    public dev.kiln.v1.Device describe() {
        return DESCRIPTION;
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
    public void zero(long address, long bytes) {
        NativeCalls.memory(address, bytes).fill((byte) 0);
    }

    @Override
    public void upload(long to, MemorySegment from) {
        NativeCalls.memory(to, from.byteSize()).copyFrom(from);
    }

    @Override
    public void download(MemorySegment to, long from) {
        to.copyFrom(NativeCalls.memory(from, to.byteSize()));
    }

    @Override
    public void copy(long to, long from, long bytes, int stream) {
        long start = System.nanoTime();
        upload(to, NativeCalls.memory(from, bytes));
        busyNanos += System.nanoTime() - start;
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
    public Code load(DeviceImage image) {
        Jit jit = support.link(image.getCode().toByteArray());
        long[] entries = IntStream.range(0, image.getKernelsCount())
                .mapToLong(kernel -> jit.lookup("kiln_kernel_" + kernel))
                .toArray();
        return new Code() {
            @Override
            public void launch(int kernel, LaunchSizes sizes, long[] parameters, int stream) {
                if (!run(entries[kernel], sizes, parameters)) {
                    throw new RunError(
                            Reason.PROGRAM_FAILED,
                            "launches @" + image.getKernels(kernel).getName()
                                    + ", whose threads wait for ever: not all of them reach the same barrier or shuffle");
                }
            }

            @Override
            public void close() {
                jit.close();
            }
        };
    }

    private boolean run(long entry, LaunchSizes sizes, long[] parameters) {
        long start = System.nanoTime();
        put(0, sizes.grid());
        put(3, sizes.block());
        put(6, sizes.blocksInCluster());
        MemorySegment.copy(parameters, 0, words, JAVA_LONG, 0, parameters.length);
        int status = (int) NativeCalls.call(entry, extents.address(), words.address());
        busyNanos += System.nanoTime() - start;
        return status == 0;
    }

    private void put(int position, LaunchSizes.Extent extent) {
        extents.setAtIndex(JAVA_INT, position, (int) extent.x());
        extents.setAtIndex(JAVA_INT, position + 1L, (int) extent.y());
        extents.setAtIndex(JAVA_INT, position + 2L, (int) extent.z());
    }

    @Override
    public void synchronize() {}

    @Override
    public boolean spoiled() {
        return false;
    }

    @Override
    public void close() {
        pool.close();
        pages.giveBack(stacks, ALL_STACKS_BYTES);
    }
}
