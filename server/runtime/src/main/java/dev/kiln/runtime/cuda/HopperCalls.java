package dev.kiln.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.LaunchSizes.Extent;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.TensorMap;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/** The driver's calls for clusters and tensor maps, which JCuda lacks. Each returns the driver's result code. */
final class HopperCalls {
    private static final SymbolLookup DRIVER = SymbolLookup.libraryLookup(Cuda.DRIVER, Arena.global());
    private static final long LAUNCH = DRIVER.findOrThrow("cuLaunchKernelEx").address();
    private static final int ENCODE_WORDS = 12;
    private static final MethodHandle ENCODE = Linker.nativeLinker()
            .downcallHandle(
                    DRIVER.findOrThrow("cuTensorMapEncodeTiled"),
                    FunctionDescriptor.of(
                            JAVA_INT,
                            Collections.nCopies(ENCODE_WORDS, JAVA_LONG).toArray(MemoryLayout[]::new)))
            .asSpreader(long[].class, ENCODE_WORDS);

    /** A CUlaunchAttribute is its id, padding to a word, and a union of 64 bytes. */
    private static final int ATTRIBUTE_BYTES = 72;

    private static final int ATTRIBUTE_CLUSTER_DIMENSION = 4;

    private HopperCalls() {}

    static int launch(long function, LaunchSizes sizes, long stream, MemorySegment parameters) {
        try (Arena arena = Arena.ofConfined()) {
            Extent grid = sizes.grid();
            Extent block = sizes.block();
            Extent cluster = sizes.blocksInCluster();
            MemorySegment attribute = arena.allocate(ATTRIBUTE_BYTES, Long.BYTES)
                    .copyFrom(arena.allocateFrom(
                            JAVA_LONG, ATTRIBUTE_CLUSTER_DIMENSION, pair(cluster.x(), cluster.y()), cluster.z()));
            // A CUlaunchConfig: seven unsigned ints, padding, the stream, the attributes and their count.
            MemorySegment config = arena.allocateFrom(
                    JAVA_LONG,
                    pair(grid.x(), grid.y()),
                    pair(grid.z(), block.x()),
                    pair(block.y(), block.z()),
                    sizes.sharedBytes(),
                    stream,
                    attribute.address(),
                    1);
            return (int) NativeCalls.call(LAUNCH, config.address(), function, parameters.address(), 0);
        }
    }

    private static long pair(long first, long second) {
        return first | second << Integer.SIZE;
    }

    /** The driver's lists start with the innermost dimension, whose stride they leave out. */
    static int encode(TensorMap map, long tensor, MemorySegment to) {
        TensorMap.Format format = map.format();
        int rank = map.sizes().size();
        try (Arena arena = Arena.ofConfined()) {
            long[] strides = innermostFirst(map.strides())
                    .skip(1)
                    .map(stride -> stride * format.elementBytes())
                    .toArray();
            int[] box = innermostFirst(map.box()).mapToInt(Math::toIntExact).toArray();
            return (int) ENCODE.invokeExact(new long[] {
                to.address(),
                format.dataType(),
                rank,
                tensor,
                arena.allocateFrom(JAVA_LONG, innermostFirst(map.sizes()).toArray())
                        .address(),
                arena.allocateFrom(JAVA_LONG, strides).address(),
                arena.allocateFrom(JAVA_INT, box).address(),
                arena.allocateFrom(JAVA_INT, 1, 1, 1, 1, 1).address(),
                format.interleave(),
                format.swizzle(),
                format.l2Promotion(),
                format.fill()
            });
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    private static LongStream innermostFirst(List<Long> values) {
        return values.reversed().stream().mapToLong(Long::longValue);
    }
}
