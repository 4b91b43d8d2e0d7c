package dev.kiln.runtime.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** Calls generated code and the C library: any function of up to six words. */
public final class NativeCalls {
    private static final int MAX_WORDS = 6;
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private NativeCalls() {}

    /** The address of a function of the C library. */
    public static long libc(String name) {
        return Linker.nativeLinker().defaultLookup().findOrThrow(name).address();
    }

    public static long call(long function, long... words) {
        long[] w = Arrays.copyOf(words, MAX_WORDS);
        try {
            return (long) CALL.invokeExact(MemorySegment.ofAddress(function), w[0], w[1], w[2], w[3], w[4], w[5]);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static MemorySegment memory(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }
}
