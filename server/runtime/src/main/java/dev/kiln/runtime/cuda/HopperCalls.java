package dev.kiln.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Collections;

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

    private HopperCalls() {}

    static int launch(long function, LaunchSizes sizes, long stream, MemorySegment parameters) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attribute = arena.allocateFrom(JAVA_LONG, sizes.driverClusterAttribute());
            MemorySegment config = arena.allocateFrom(JAVA_LONG, sizes.driverConfig(stream, attribute.address()));
            return (int) NativeCalls.call(LAUNCH, config.address(), function, parameters.address(), 0);
        }
    }

    static int encode(TensorMap map, long tensor, MemorySegment to) {
        TensorMap.Format format = map.format();
        int rank = map.sizes().size();
        try (Arena arena = Arena.ofConfined()) {
            return (int) ENCODE.invokeExact(new long[] {
                to.address(),
                format.dataType(),
                rank,
                tensor,
                arena.allocateFrom(JAVA_LONG, map.driverSizes()).address(),
                arena.allocateFrom(JAVA_LONG, map.driverStrides()).address(),
                arena.allocateFrom(JAVA_INT, map.driverBox()).address(),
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
}
