package dev.kiln.runtime;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.Executable;
import dev.kiln.internal.v1.ValueType;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks that a run's arguments fit its function. */
final class Signature {
    private Signature() {}

    static void check(Executable executable, List<HostTensor> arguments) {
        if (arguments.size() != executable.getArgumentsCount()) {
            throw new Failure(
                    Reason.ARGUMENT_MISMATCH,
                    "arguments: @%s takes %d (%s), but %d were given"
                            .formatted(
                                    executable.getEntry(),
                                    executable.getArgumentsCount(),
                                    executable.getArgumentsList().stream()
                                            .map(ValueType::getText)
                                            .collect(Collectors.joining(", ")),
                                    arguments.size()));
        }
        for (int i = 0; i < arguments.size(); i++) {
            ValueType type = executable.getArguments(i);
            HostTensor tensor = arguments.get(i);
            String wanted =
                    "arguments[" + i + "]: argument " + i + " of @" + executable.getEntry() + " is " + type.getText();
            if (!type.getElementType().equals(tensor.type().mlirName()) || !hasShape(type, tensor.shape())) {
                throw new Failure(
                        Reason.ARGUMENT_MISMATCH,
                        wanted + ", but the tensor has the element type "
                                + tensor.type().mlirName() + " and the shape " + tensor.shape());
            }
            if (type.getMemref() && !isRowMajor(type, tensor.shape())) {
                throw new Failure(
                        Reason.ARGUMENT_MISMATCH, wanted + ", but a tensor is row-major, with no offset or gaps");
            }
        }
    }

    private static boolean hasShape(ValueType type, List<Long> shape) {
        return shape.size() == type.getShapeCount()
                && IntStream.range(0, shape.size())
                        .allMatch(i -> type.getShape(i) == -1 || type.getShape(i) == shape.get(i));
    }

    private static boolean isRowMajor(ValueType type, List<Long> shape) {
        long[] strides = Slots.rowMajorStrides(shape);
        return shape.contains(0L)
                || (type.getOffset() == 0
                        && IntStream.range(0, strides.length)
                                .allMatch(i -> type.getStrides(i) == -1
                                        || type.getStrides(i) == strides[i]
                                        || shape.get(i) == 1));
    }
}
