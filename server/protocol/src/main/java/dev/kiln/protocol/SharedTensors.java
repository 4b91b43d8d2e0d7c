package dev.kiln.protocol;

import dev.kiln.internal.Scalar;
import dev.kiln.internal.TensorCodec;
import dev.kiln.protocol.v1.SharedTensor;
import java.util.List;

/** Where tensors lie in the shared file: one after another, aligned as CUDA aligns its allocations. */
public final class SharedTensors {
    private static final int ALIGNMENT = 256;

    private SharedTensors() {}

    public static SharedTensor at(long offset, Scalar type, List<Long> shape) {
        return SharedTensor.newBuilder()
                .setElementType(type.mlirName())
                .addAllShape(shape)
                .setOffset(offset)
                .build();
    }

    public static Scalar type(SharedTensor tensor) {
        return Scalar.named(tensor.getElementType()).orElseThrow();
    }

    public static long bytes(SharedTensor tensor) {
        return TensorCodec.byteSize(type(tensor), tensor.getShapeList(), "tensor");
    }

    /** The offset of the next tensor. Even an empty one takes room, so that no two share an address. */
    public static long after(SharedTensor tensor) {
        return tensor.getOffset() + (bytes(tensor) / ALIGNMENT + 1) * ALIGNMENT;
    }
}
