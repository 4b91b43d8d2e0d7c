package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.internal.v1.ValueType;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Arrays;
import java.util.List;

/**
 * The memory through which an entry function takes its arguments and gives its results. A scalar or a vector is its own
 * bytes. A memref is a descriptor: the allocation, the data, the offset, the sizes and the strides, a word each.
 */
final class Slots {
    private static final int DATA = 1;
    private static final int OFFSET = 2;
    private static final int SIZES = 3;

    private Slots() {}

    static MemorySegment of(PlanValue value, Arena arena) {
        return switch (value) {
            case PlanValue.Bits scalar -> arena.allocateFrom(JAVA_LONG, scalar.bits());
            case PlanValue.Buffer buffer -> {
                int rank = buffer.sizes().size();
                long[] words = new long[SIZES + 2 * rank];
                words[0] = buffer.address();
                words[DATA] = buffer.address();
                words[OFFSET] = buffer.offset();
                for (int i = 0; i < rank; i++) {
                    words[SIZES + i] = buffer.sizes().get(i);
                    words[SIZES + rank + i] = buffer.strides().get(i);
                }
                yield arena.allocateFrom(JAVA_LONG, words);
            }
        };
    }

    /** A scalar of at most 64 bits, as a plan takes it. */
    static PlanValue bits(HostTensor scalar) {
        return PlanValue.Bits.of(scalar.type(), scalar.data().asByteBuffer());
    }

    static MemorySegment forResult(ValueType type, Arena arena) {
        return type.getMemref()
                ? arena.allocate(JAVA_LONG, SIZES + 2L * type.getShapeCount())
                : arena.allocate(bytes(element(type), type.getShapeList()));
    }

    /** Copies a result out of its slot, or out of the memref that the slot describes. */
    static HostTensor read(ValueType type, MemorySegment slot, Memory memory, SegmentAllocator arena) {
        Scalar element = element(type);
        if (!type.getMemref()) {
            long bytes = bytes(element, type.getShapeList());
            return new HostTensor(
                    element,
                    type.getShapeList(),
                    arena.allocate(bytes, Device.ALIGNMENT).copyFrom(slot.asSlice(0, bytes)));
        }
        long[] words = slot.toArray(JAVA_LONG);
        int rank = type.getShapeCount();
        List<Long> shape = Arrays.stream(words, SIZES, SIZES + rank).boxed().toList();
        MemorySegment data = arena.allocate(bytes(element, shape), Device.ALIGNMENT);
        if (data.byteSize() > 0) {
            memory.hostAccess(words[DATA], false);
            List<Long> strides =
                    Arrays.stream(words, SIZES + rank, words.length).boxed().toList();
            gather(data, words[DATA] + words[OFFSET] * element.bytes(), shape, strides, element.bytes());
        }
        return new HostTensor(element, shape, data);
    }

    private static void gather(MemorySegment to, long from, List<Long> shape, List<Long> strides, int elementBytes) {
        if (shape.isEmpty() || (shape.size() == 1 && strides.getFirst() == 1)) {
            to.copyFrom(NativeCalls.memory(from, to.byteSize()));
            return;
        }
        long sliceBytes = to.byteSize() / shape.getFirst();
        for (long i = 0; i < shape.getFirst(); i++) {
            gather(
                    to.asSlice(i * sliceBytes, sliceBytes),
                    from + i * strides.getFirst() * elementBytes,
                    shape.subList(1, shape.size()),
                    strides.subList(1, strides.size()),
                    elementBytes);
        }
    }

    private static Scalar element(ValueType type) {
        return Scalar.named(type.getElementType()).orElseThrow();
    }

    private static long bytes(Scalar element, List<Long> shape) {
        return shape.stream().reduce((long) element.bytes(), Math::multiplyExact);
    }
}
