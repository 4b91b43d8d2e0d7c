package dev.kiln.runtime.sparse;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.MemorySegment;

/** Adjacent elements of a memref. Whoever reads or writes them must first ask for access on the host. */
record Array(Scalar type, long address, long length) {
    private static final MemorySegment MEMORY = NativeCalls.memory(0, Long.MAX_VALUE);

    long bytes() {
        return length * type.bytes();
    }

    boolean overlaps(Array other) {
        return address < other.address + other.bytes() && other.address < address + bytes();
    }

    /** The first {@code needed} elements of this, the operand {@code name}. */
    Array first(long needed, String name) {
        if (length < needed) {
            throw new RunError(
                    Reason.INDEX_OUT_OF_BOUNDS, "needs " + needed + " elements in '" + name + "', which has " + length);
        }
        return new Array(type, address, needed);
    }

    /** Indices of fewer than 32 bits have no sign. */
    long index(long i) {
        return switch (type.bytes()) {
            case Byte.BYTES -> Byte.toUnsignedLong(MEMORY.get(JAVA_BYTE, place(i)));
            case Character.BYTES -> MEMORY.get(JAVA_CHAR_UNALIGNED, place(i));
            case Integer.BYTES -> MEMORY.get(JAVA_INT_UNALIGNED, place(i));
            default -> MEMORY.get(JAVA_LONG_UNALIGNED, place(i));
        };
    }

    void setIndex(long i, long index) {
        switch (type.bytes()) {
            case Character.BYTES -> MEMORY.set(JAVA_CHAR_UNALIGNED, place(i), (char) index);
            case Integer.BYTES -> MEMORY.set(JAVA_INT_UNALIGNED, place(i), (int) index);
            default -> MEMORY.set(JAVA_LONG_UNALIGNED, place(i), index);
        }
        if (index(i) != index) {
            throw new RunError(
                    Reason.INDEX_OUT_OF_BOUNDS,
                    "has " + index + " among its result's positions or indices, which " + type.mlirName()
                            + " cannot hold");
        }
    }

    double real(long i) {
        return type == Scalar.F32
                ? MEMORY.get(JAVA_FLOAT_UNALIGNED, place(i))
                : MEMORY.get(JAVA_DOUBLE_UNALIGNED, place(i));
    }

    void setReal(long i, double value) {
        if (type == Scalar.F32) {
            MEMORY.set(JAVA_FLOAT_UNALIGNED, place(i), (float) value);
        } else {
            MEMORY.set(JAVA_DOUBLE_UNALIGNED, place(i), value);
        }
    }

    private long place(long i) {
        return address + i * type.bytes();
    }
}
