package dev.kiln.sdk.cuda;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.LaunchPlan.Operand;
import dev.kiln.v1.LaunchPlan.Port;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import jcuda.driver.CUdeviceptr;
import org.jspecify.annotations.Nullable;

/** Turns a caller's values into a plan's, and back. */
final class Ports {
    private Ports() {}

    /** The plan itself checks their number, and the arrays' shapes. */
    static List<PlanValue> arguments(LaunchPlan plan, Object[] given) {
        List<PlanValue> values = new ArrayList<>();
        for (int i = 0; i < given.length; i++) {
            try {
                values.add(
                        i < plan.getArgumentsCount()
                                ? argument(plan.getArguments(i), given[i])
                                : new PlanValue.Bits(0));
            } catch (IllegalArgumentException e) {
                throw Driver.error(
                        Reason.ARGUMENT_MISMATCH,
                        "arguments[%d]: argument %d of @%s is %s, but %s"
                                .formatted(
                                        i,
                                        i,
                                        plan.getFunction(),
                                        plan.getArguments(i).getType(),
                                        e.getMessage()));
            }
        }
        return values;
    }

    private static PlanValue argument(Port port, @Nullable Object given) {
        Type type = Type.mlir(port.getElementType());
        if (!port.hasOffset()) {
            return bits(scalar(type, given));
        }
        if (given instanceof CUdeviceptr pointer) {
            require(
                    Stream.concat(port.getSizesList().stream(), port.getStridesList().stream())
                            .allMatch(Operand::hasConstant),
                    "a pointer does not tell its shape; pass DeviceArray.of(pointer, type, sizes...)");
            return buffer(
                    port,
                    new DeviceArray(pointer, type, constants(port.getSizesList()), constants(port.getStridesList())));
        }
        if (given instanceof DeviceArray array) {
            require(array.elementType().equals(type), "the array is " + array);
            return buffer(port, array);
        }
        throw new IllegalArgumentException("it was given " + describe(given) + "; pass a DeviceArray or a CUdeviceptr");
    }

    private static PlanValue buffer(Port port, DeviceArray array) {
        Scalar element = element(port);
        int alignment = element.bytes() / Elements.parts(element);
        require(array.address() != 0 || array.shape().contains(0L), "its pointer is null");
        require(array.address() % alignment == 0, "its address is not a multiple of " + alignment);
        long offset = port.getOffset().getConstant();
        return new PlanValue.Buffer(array.address() - offset * element.bytes(), offset, array.shape(), array.strides());
    }

    private static Tensor scalar(Type type, @Nullable Object given) {
        if (given instanceof Tensor tensor && tensor.elementType().equals(type) && tensor.shape().length == 0) {
            return tensor;
        }
        if (given instanceof Boolean flag && type.equals(Type.i1)) {
            return Tensor.scalar(type, flag ? 1 : 0);
        }
        if (given instanceof Double || given instanceof Float) {
            return Tensor.scalar(type, ((Number) given).doubleValue());
        }
        if (given instanceof Long || given instanceof Integer || given instanceof Short || given instanceof Byte) {
            return Tensor.scalar(type, ((Number) given).longValue());
        }
        throw new IllegalArgumentException("it was given " + describe(given));
    }

    private static PlanValue bits(Tensor scalar) {
        return PlanValue.Bits.of(Scalar.named(scalar.elementType().toString()).orElseThrow(), scalar.bytes());
    }

    /** A {@link DeviceArray} or a {@link Tensor}. */
    static Object result(Port port, PlanValue value) {
        Type type = Type.mlir(port.getElementType());
        int bytes = element(port).bytes();
        if (value instanceof PlanValue.Buffer buffer) {
            return new DeviceArray(
                    Driver.pointer(buffer.address() + buffer.offset() * bytes), type, buffer.sizes(), buffer.strides());
        }
        return Tensor.ofBytes(type, ByteBuffer.wrap(word(((PlanValue.Bits) value).bits()), 0, bytes))
                .withShape();
    }

    static byte[] word(long bits) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(bits)
                .array();
    }

    static Scalar element(Port port) {
        return Scalar.named(port.getElementType())
                .orElseThrow(() -> Driver.error(
                        Reason.UNSUPPORTED_PROGRAM, "the SDK has no arrays or scalars of " + port.getElementType()));
    }

    private static List<Long> constants(List<Operand> operands) {
        return operands.stream().map(Operand::getConstant).toList();
    }

    private static String describe(@Nullable Object given) {
        return given == null ? "null" : "the " + given.getClass().getSimpleName() + " " + given;
    }

    private static void require(boolean holds, String problem) {
        if (!holds) {
            throw new IllegalArgumentException(problem);
        }
    }
}
