package dev.kiln.mlir.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/**
 * A function of the native library.
 *
 * <p>The System V ABI passes pointers, integers, booleans and one-pointer structs alike, each in a word, and a string
 * reference as two words so long as both fit in the six argument registers. So one call stub serves nearly every
 * function, and start-up links a few stubs, not hundreds. Only the low bits of a narrow result are defined, hence
 * {@link #test} and {@link #integer}.
 */
public interface CFunction {
    MemorySegment address();

    /** Calls a function that returns a word, or nothing. */
    default long call(long... words) {
        return Native.call(address(), words);
    }

    /** Calls a function that returns a C {@code bool} or an {@code MlirLogicalResult}. */
    default boolean test(long... words) {
        return (byte) call(words) != 0;
    }

    /** Calls a function that returns a C {@code int} or an {@code LLVMBool}. */
    default int integer(long... words) {
        return (int) call(words);
    }

    /** Calls a function that returns a struct of two words, and gives the first. */
    default long firstOfPair(long handle, long position) {
        return Native.callForPair(address(), handle, position).getAtIndex(JAVA_LONG, 0);
    }

    /** Calls a function that returns an {@code MlirStringRef}. */
    default String string(long handle) {
        MemorySegment reference = Native.callForPair(address(), handle, 0);
        return Native.string(reference.getAtIndex(JAVA_LONG, 0), reference.getAtIndex(JAVA_LONG, 1));
    }
}
