package dev.kiln.internal;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.v1.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Checks {@code Tensor} messages, and moves between their plain values and little-endian bytes. */
public final class TensorCodec {
    /** A tensor that is sound in itself: {@code data} is exactly the elements of {@code shape}. */
    public record Dense(Scalar type, List<Long> shape, ByteString data) {}

    private TensorCodec() {}

    /**
     * Checks a tensor, and gives its payload as bytes. A {@code data} payload is not copied.
     *
     * @param place the tensor's name in messages, such as {@code arguments[2].tensor}
     * @throws Failure INVALID_REQUEST, naming the place and the cause
     */
    public static Dense decode(Tensor tensor, String place) {
        Scalar type = elementType(tensor.getElementType(), place);
        long bytes = byteSize(type, tensor.getShapeList(), place);
        boolean floating = Elements.isFloating(type);
        String field = floating ? "float_values" : "int_values";
        int given = floating ? tensor.getFloatValuesCount() : tensor.getIntValuesCount();
        if ((floating ? tensor.getIntValuesCount() : tensor.getFloatValuesCount()) > 0) {
            throw invalid(
                    place,
                    type.mlirName() + " takes " + field + " or data, not "
                            + (floating ? "int_values" : "float_values"));
        }
        String what = type.mlirName() + " of shape " + tensor.getShapeList();
        ByteString data = tensor.getData();
        if (data.isEmpty()) {
            long wanted = bytes / type.bytes() * Elements.parts(type);
            if (given != wanted) {
                throw invalid(place + "." + field, what + " needs " + wanted + " values, but has " + given);
            }
            data = pack(tensor, type, Math.toIntExact(bytes), place);
        } else if (given > 0) {
            throw invalid(place, "has both data and " + field + "; give one");
        } else if (data.size() != bytes) {
            throw invalid(place + ".data", what + " needs " + bytes + " bytes, but has " + data.size());
        } else if (type == Scalar.I1) {
            checkBooleans(data, place);
        }
        return new Dense(type, tensor.getShapeList(), data);
    }

    /** The type that the field {@code element_type} of the message at {@code place} names. */
    public static Scalar elementType(String name, String place) {
        return Scalar.named(name)
                .orElseThrow(() -> invalid(
                        place + ".element_type",
                        "unknown type '" + name + "'; the types are "
                                + Arrays.stream(Scalar.values())
                                        .map(Scalar::mlirName)
                                        .toList()));
    }

    /** The message for these elements, with plain values if asked for and they fit, and else with {@code data}. */
    public static Tensor encode(Dense dense, boolean plain) {
        Scalar type = dense.type();
        Tensor.Builder tensor =
                Tensor.newBuilder().setElementType(type.mlirName()).addAllShape(dense.shape());
        if (!plain || !fitsPlainValues(dense)) {
            return tensor.setData(dense.data()).build();
        }
        ByteBuffer from = dense.data().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
        while (from.hasRemaining()) {
            if (Elements.isFloating(type)) {
                tensor.addFloatValues(Elements.getFloat(type, from));
            } else {
                tensor.addIntValues(Elements.getInt(type, from));
            }
        }
        return tensor.build();
    }

    /**
     * The bytes that a tensor of this type and shape takes.
     *
     * @throws Failure INVALID_REQUEST if a size is negative, or if the strides would overflow
     */
    public static long byteSize(Scalar type, List<Long> shape, String place) {
        long bytes = type.bytes();
        for (int i = 0; i < shape.size(); i++) {
            long size = shape.get(i);
            if (size < 0) {
                throw invalid(place + ".shape[" + i + "]", "a size cannot be negative, but is " + size);
            }
            if (size > Long.MAX_VALUE / bytes) {
                throw invalid(place + ".shape", shape + " has too many elements");
            }
            bytes *= Math.max(size, 1);
        }
        return shape.contains(0L) ? 0 : bytes;
    }

    private static boolean fitsPlainValues(Dense dense) {
        ByteBuffer from = dense.data().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
        while (dense.type() == Scalar.I128 && from.hasRemaining()) {
            if (!Elements.fitsExact(Scalar.I64, Elements.getExact(Scalar.I128, from))) {
                return false;
            }
        }
        return true;
    }

    private static ByteString pack(Tensor tensor, Scalar type, int bytes, String place) {
        ByteBuffer to = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < tensor.getFloatValuesCount(); i++) {
            double value = tensor.getFloatValues(i);
            if (!Elements.fitsFloat(type, value)) {
                throw invalid(place + ".float_values[" + i + "]", value + " is out of range for " + type.mlirName());
            }
            Elements.putFloat(type, to, value);
        }
        for (int i = 0; i < tensor.getIntValuesCount(); i++) {
            long value = tensor.getIntValues(i);
            if (!Elements.fitsInt(type, value)) {
                throw invalid(place + ".int_values[" + i + "]", value + " is out of range for " + type.mlirName());
            }
            Elements.putInt(type, to, value);
        }
        return UnsafeByteOperations.unsafeWrap(to.flip());
    }

    /** LLVM leaves the load of any other byte as an i1 undefined. */
    public static void checkBooleans(ByteString data, String place) {
        for (int i = 0; i < data.size(); i++) {
            int value = Byte.toUnsignedInt(data.byteAt(i));
            if (value > 1) {
                throw invalid(place + ".data[" + i + "]", "an i1 is 0 or 1, but this byte is " + value);
            }
        }
    }

    private static Failure invalid(String place, String problem) {
        return new Failure(Reason.INVALID_REQUEST, place + ": " + problem);
    }
}
