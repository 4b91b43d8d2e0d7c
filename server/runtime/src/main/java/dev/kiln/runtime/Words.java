package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.MemorySegment;

/** Reads the words of a runtime call, in order. */
final class Words {
    /** Making a segment for each word would take a quarter of a tiny run's time. */
    private static final MemorySegment ALL = NativeCalls.memory(0, Long.MAX_VALUE);

    private long address;

    Words(long address) {
        this.address = address;
    }

    /** Where the next word is. */
    long address() {
        return address;
    }

    long next() {
        long word = ALL.get(JAVA_LONG, address);
        address += Long.BYTES;
        return word;
    }

    boolean nextFlag() {
        return next() != 0;
    }

    long[] next(int count) {
        long[] words = new long[count];
        MemorySegment.copy(ALL, JAVA_LONG, address, words, 0, count);
        address += (long) count * Long.BYTES;
        return words;
    }
}
