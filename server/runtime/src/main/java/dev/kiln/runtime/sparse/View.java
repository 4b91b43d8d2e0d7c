package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** A memref, by the address of its first element. */
record View(Scalar type, long address, List<Long> sizes, List<Long> strides) {
    static View read(LongSupplier words) {
        Scalar type = type(words.getAsLong());
        long address = words.getAsLong();
        long rank = words.getAsLong();
        return new View(type, address, list(words, rank), list(words, rank));
    }

    @SuppressWarnings("EnumOrdinal") // The number comes from a compiler of the same build.
    static Scalar type(long word) {
        return Scalar.values()[(int) word];
    }

    static List<Long> list(LongSupplier words, long count) {
        return LongStream.range(0, count).mapToObj(_ -> words.getAsLong()).toList();
    }

    /** The product of sizes that a program gave, which must not be negative. */
    static long count(List<Long> sizes) {
        long count = 1;
        for (long size : sizes) {
            if (size < 0 || (size > 0 && count > Long.MAX_VALUE / 2 / size)) {
                throw new RunError(Reason.PROGRAM_FAILED, "has the sizes " + sizes + ", which no array can have");
            }
            count *= size;
        }
        return count;
    }

    boolean hasGaps() {
        long stride = 1;
        for (int i = sizes.size() - 1; i >= 0; i--) {
            if (sizes.get(i) > 1 && strides.get(i) != stride) {
                return count(sizes) > 0;
            }
            stride *= sizes.get(i);
        }
        return false;
    }

    /** All elements of this, the operand {@code name}, in row-major order. */
    Array all(String name) {
        if (hasGaps()) {
            throw new RunError(
                    Reason.PROGRAM_FAILED,
                    "needs adjacent elements in '" + name + "', which has the sizes " + sizes + " and the strides "
                            + strides);
        }
        return new Array(type, address, count(sizes));
    }
}
