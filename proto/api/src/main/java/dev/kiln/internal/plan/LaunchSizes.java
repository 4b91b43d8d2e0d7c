package dev.kiln.internal.plan;

import dev.kiln.internal.Reason;
import dev.kiln.v1.Dim3;
import dev.kiln.v1.Kernel;
import java.util.Optional;

/**
 * The sizes of a launch, as the program gave them. The grid and the cluster both count blocks.
 *
 * @param stackBytes what each thread may need beyond the kernel's fixed frame
 */
public record LaunchSizes(Extent grid, Extent block, long sharedBytes, Optional<Extent> cluster, long stackBytes) {
    /** Every GPU that has clusters allows this many blocks in one. */
    private static final int MAX_CLUSTER = 8;

    private static final int ATTRIBUTE_CLUSTER_DIMENSION = 4;
    /** A size along three axes. */
    public record Extent(long x, long y, long z) {
        public static Extent of(Dim3 size) {
            return new Extent(size.getX(), size.getY(), size.getZ());
        }

        static Extent of(long[] size) {
            return new Extent(size[0], size[1], size[2]);
        }

        public long count() {
            return x * y * z;
        }

        boolean isWithin(long least, Extent most) {
            return x >= least && y >= least && z >= least && x <= most.x && y <= most.y && z <= most.z;
        }

        @Override
        public String toString() {
            return "(" + x + ", " + y + ", " + z + ")";
        }
    }

    public LaunchSizes(Extent grid, Extent block, long sharedBytes) {
        this(grid, block, sharedBytes, Optional.empty(), 0);
    }

    /** With the values of a plan's step. */
    public static LaunchSizes of(long[] grid, long[] block, long[] cluster, long sharedBytes) {
        return new LaunchSizes(
                Extent.of(grid),
                Extent.of(block),
                sharedBytes,
                cluster.length == 0 ? Optional.empty() : Optional.of(Extent.of(cluster)),
                0);
    }

    /** With the kernel's own cluster size, if it has one and the launch names none. */
    public LaunchSizes forKernel(Kernel kernel) {
        return cluster.isEmpty() && kernel.hasRequiredClusterSize()
                ? new LaunchSizes(
                        grid, block, sharedBytes, Optional.of(Extent.of(kernel.getRequiredClusterSize())), stackBytes)
                : this;
    }

    /** The words of a CUlaunchAttribute: its id, and a union of 64 bytes. */
    public long[] driverClusterAttribute() {
        Extent size = blocksInCluster();
        return new long[] {ATTRIBUTE_CLUSTER_DIMENSION, pair(size.x, size.y), size.z, 0, 0, 0, 0, 0, 0};
    }

    /** The words of a CUlaunchConfig: seven unsigned ints, padding, the stream, the attributes and their count. */
    public long[] driverConfig(long stream, long attribute) {
        return new long[] {
            pair(grid.x, grid.y), pair(grid.z, block.x), pair(block.y, block.z), sharedBytes, stream, attribute, 1
        };
    }

    private static long pair(long first, long second) {
        return first | second << Integer.SIZE;
    }

    /** A launch that names no cluster has one for each block. */
    public Extent blocksInCluster() {
        return cluster.orElse(new Extent(1, 1, 1));
    }

    /** Whether the grid has no blocks, so that the launch does nothing. */
    public boolean isEmpty() {
        return Math.min(grid.x, Math.min(grid.y, grid.z)) == 0;
    }

    /** Throws unless both the device and the kernel allow these sizes. */
    public void check(Kernel kernel, dev.kiln.v1.Device device) {
        if (!grid.isWithin(1, Extent.of(device.getMaxGridSize()))) {
            throw refuse(
                    kernel,
                    "a grid of " + grid,
                    device.getName() + " allows 0 to " + Extent.of(device.getMaxGridSize()));
        }
        if (!block.isWithin(1, Extent.of(device.getMaxBlockSize())) || block.count() > device.getMaxThreadsPerBlock()) {
            throw refuse(
                    kernel,
                    "blocks of " + block + " threads",
                    device.getName() + " allows 1 to " + Extent.of(device.getMaxBlockSize()) + ", and "
                            + device.getMaxThreadsPerBlock() + " threads in all");
        }
        if (sharedBytes < 0 || sharedBytes + kernel.getStaticSharedMemoryBytes() > device.getMaxSharedMemoryBytes()) {
            throw refuse(
                    kernel,
                    sharedBytes + " bytes of dynamic shared memory",
                    device.getName() + " allows " + device.getMaxSharedMemoryBytes() + ", of which the kernel declares "
                            + kernel.getStaticSharedMemoryBytes());
        }
        checkKernel(
                kernel,
                "block",
                block,
                kernel.hasRequiredBlockSize(),
                kernel.getRequiredBlockSize(),
                kernel.getMaxBlockSize());
        checkKernel(
                kernel,
                "grid",
                grid,
                kernel.hasRequiredGridSize(),
                kernel.getRequiredGridSize(),
                kernel.getMaxGridSize());
        cluster.ifPresent(size -> checkCluster(kernel, size));
    }

    private void checkCluster(Kernel kernel, Extent size) {
        if (!size.isWithin(1, new Extent(MAX_CLUSTER, MAX_CLUSTER, MAX_CLUSTER)) || size.count() > MAX_CLUSTER) {
            throw refuse(
                    kernel, "clusters of " + size + " blocks", "a cluster has 1 to " + MAX_CLUSTER + " blocks in all");
        }
        if (grid.x % size.x != 0 || grid.y % size.y != 0 || grid.z % size.z != 0) {
            throw refuse(kernel, "clusters of " + size + " blocks", "those do not divide its grid of " + grid);
        }
        checkKernel(
                kernel,
                "cluster",
                size,
                kernel.hasRequiredClusterSize(),
                kernel.getRequiredClusterSize(),
                kernel.getMaxGridSize());
    }

    /** The kernel was compiled on these promises, and would give wrong results without them. */
    private static void checkKernel(Kernel kernel, String what, Extent size, boolean known, Dim3 required, Dim3 most) {
        if (known && !size.equals(Extent.of(required))) {
            throw refuse(kernel, "a " + what + " of " + size, "its known_" + what + "_size is " + Extent.of(required));
        }
        if (!size.isWithin(1, Extent.of(most))) {
            throw refuse(kernel, "a " + what + " of " + size, "an upper_bound in it allows at most " + Extent.of(most));
        }
    }

    private static RunError refuse(Kernel kernel, String asked, String allowed) {
        return new RunError(
                Reason.INVALID_LAUNCH, "launches @" + kernel.getName() + " with " + asked + ", but " + allowed);
    }
}
