package dev.kiln.runtime;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import dev.kiln.runtime.device.NativeCalls;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Prints an unranked memref as the {@code printMemref} functions of MLIR's runner do. */
final class MemrefPrinter {
    private final Output output;
    private final Scalar element;
    private final long data;
    private final long offset;
    private final long[] sizes;
    private final long[] strides;

    /** {@code words} are the rank and the address of the descriptor. */
    MemrefPrinter(Output output, Scalar element, Words words) {
        this.output = output;
        this.element = element;
        int rank = (int) words.next();
        var descriptor = new Words(words.next());
        data = descriptor.next(2)[1];
        offset = descriptor.next();
        sizes = descriptor.next(rank);
        strides = descriptor.next(rank);
    }

    void print(Memory memory) {
        memory.hostAccess(data, false);
        output.append("Unranked Memref base@ = 0x%x rank = %d offset = %d sizes = %s strides = %s data = \n"
                .formatted(data, sizes.length, offset, Arrays.toString(sizes), Arrays.toString(strides)));
        if (sizes.length == 0) {
            output.append("[" + element(offset) + "]");
        } else {
            print(0, offset);
        }
        output.append("\n");
    }

    private void print(int dimension, long position) {
        if (dimension == sizes.length) {
            output.append(element(position));
            return;
        }
        String separator = ", " + (dimension + 1 < sizes.length ? "\n" : "") + " ".repeat(dimension + 1);
        output.append("[");
        for (long i = 0; i < sizes[dimension]; i++) {
            output.append(i == 0 ? "" : separator);
            print(dimension + 1, position + i * strides[dimension]);
        }
        output.append("]");
    }

    private String element(long position) {
        ByteBuffer bytes = NativeCalls.memory(data + position * element.bytes(), element.bytes())
                .asByteBuffer()
                .order(ByteOrder.LITTLE_ENDIAN);
        return switch (element) {
            case F16, BF16, F32, F64 -> Output.plain(Elements.getFloat(element, bytes));
            case COMPLEX_F32, COMPLEX_F64 ->
                "(" + Output.plain(Elements.getFloat(element, bytes)) + ","
                        + Output.plain(Elements.getFloat(element, bytes)) + ")";
            case UI64, INDEX -> Long.toUnsignedString(Elements.getInt(element, bytes));
            default -> Elements.getExact(element, bytes).toString();
        };
    }
}
