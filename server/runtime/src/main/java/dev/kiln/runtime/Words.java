package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.runtime.device.NativeCalls;

/** Reads the words of a runtime call, in order. */
final class Words {
    private long address;

    Words(long address) {
        this.address = address;
    }

    /** Where the next word is. */
    long address() {
        return address;
    }

    long next() {
        return next(1)[0];
    }

    boolean nextFlag() {
        return next() != 0;
    }

    long[] next(int count) {
        long bytes = (long) count * Long.BYTES;
        long[] words = NativeCalls.memory(address, bytes).toArray(JAVA_LONG);
        address += bytes;
        return words;
    }
}
