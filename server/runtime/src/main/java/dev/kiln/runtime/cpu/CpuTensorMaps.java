package dev.kiln.runtime.cpu;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.plan.TensorMap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.Stream;

/** Writes tensor maps as the compiler's {@code cpu_hopper.ll} reads them. */
final class CpuTensorMaps {
    private CpuTensorMaps() {}

    static long[] encode(TensorMap map, long tensor) {
        TensorMap.Format format = map.format();
        if (format.interleave() != 0) {
            throw new RunError(Reason.UNSUPPORTED_PROGRAM, "passes an interleaved tensor map, which needs a GPU");
        }
        ByteBuffer bytes = ByteBuffer.allocate(TensorMap.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(tensor);
        padded(map.sizes()).forEach(bytes::putLong);
        padded(map.strides()).forEach(stride -> bytes.putLong(stride * format.elementBytes()));
        padded(map.box()).forEach(size -> bytes.putInt(size.intValue()));
        // A float of all ones is a NaN.
        bytes.putInt(format.elementBytes()).putInt(format.swizzleBytes()).putInt(format.fill() == 0 ? 0 : -1);
        long[] words = new long[TensorMap.BYTES / Long.BYTES];
        bytes.rewind().asLongBuffer().get(words);
        return words;
    }

    private static Stream<Long> padded(List<Long> values) {
        return Stream.concat(values.reversed().stream(), Stream.generate(() -> 1L))
                .limit(TensorMap.MAX_RANK);
    }
}
