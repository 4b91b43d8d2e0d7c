package dev.kiln.internal.plan;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** An argument or a result of a launch plan. */
public sealed interface PlanValue {
    /** 0 or 1 for an i1, another integer with its sign extended, or a float's bits. */
    record Bits(long bits) implements PlanValue {
        /** Of the little-endian scalar that remains in {@code data}. */
        public static Bits of(Scalar type, ByteBuffer data) {
            long bits = ByteBuffer.allocate(Long.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(data)
                    .getLong(0);
            int unused = Long.SIZE - Byte.SIZE * type.bytes();
            return new Bits(Elements.isFloating(type) ? bits : bits << unused >> unused);
        }
    }

    /** A memref or a tensor on the device. The offset and the strides count elements. */
    record Buffer(long address, long offset, List<Long> sizes, List<Long> strides) implements PlanValue {
        public Buffer {
            sizes = List.copyOf(sizes);
            strides = List.copyOf(strides);
        }

        /** One with no offset and no gaps. */
        public static Buffer rowMajor(long address, List<Long> sizes) {
            Long[] strides = new Long[sizes.size()];
            long stride = 1;
            for (int i = strides.length - 1; i >= 0; i--) {
                strides[i] = stride;
                stride *= sizes.get(i);
            }
            return new Buffer(address, 0, sizes, List.of(strides));
        }
    }
}
