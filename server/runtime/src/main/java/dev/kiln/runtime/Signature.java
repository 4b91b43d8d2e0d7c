package dev.kiln.runtime;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.internal.v1.Executable;
import dev.kiln.internal.v1.ValueType;
import java.util.List;
import java.util.stream.Collectors;

/** Checks that a run's arguments fit its function. */
final class Signature {
    private Signature() {}

    static void check(Executable executable, List<? extends Operand> arguments) {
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
            Operand tensor = arguments.get(i);
            String noun = tensor instanceof Resident ? "buffer" : "tensor";
            if (!type.getElementType().equals(tensor.type().mlirName()) || !hasShape(type, tensor.shape())) {
                throw mismatch(
                        executable,
                        i,
                        "the " + noun + " has the element type " + tensor.type().mlirName() + " and the shape "
                                + tensor.shape());
            }
            if (type.getMemref() && !isRowMajor(type, tensor.shape())) {
                throw mismatch(executable, i, "a " + noun + " is row-major, with no offset or gaps");
            }
            if (!type.getMemref() && tensor instanceof Resident) {
                throw mismatch(executable, i, "a buffer can stand only for a memref or a tensor");
            }
            if (type.getWritten() && tensor instanceof Resident buffer) {
                checkWritable(executable, arguments, i, buffer);
            }
        }
    }

    /** A program sees that two arguments share memory only if they are one buffer. */
    private static void checkWritable(
            Executable executable, List<? extends Operand> arguments, int i, Resident buffer) {
        if (buffer.isReadOnly()) {
            throw new Failure(
                    Reason.BUFFER_READ_ONLY,
                    "arguments[%d]: @%s may write this argument, and a borrowed buffer cannot be written"
                            .formatted(i, executable.getEntry()));
        }
        for (int j = 0; j < arguments.size(); j++) {
            if (arguments.get(j) instanceof Resident other && !other.equals(buffer) && other.overlaps(buffer)) {
                throw mismatch(
                        executable,
                        i,
                        "it may be written, and overlaps argument " + j
                                + "; pass one buffer twice, or slices that lie apart");
            }
        }
    }

    private static Failure mismatch(Executable executable, int i, String problem) {
        return new Failure(
                Reason.ARGUMENT_MISMATCH,
                "arguments[%d]: argument %d of @%s is %s, but %s"
                        .formatted(
                                i,
                                i,
                                executable.getEntry(),
                                executable.getArguments(i).getText(),
                                problem));
    }

    private static boolean hasShape(ValueType type, List<Long> shape) {
        boolean fits = shape.size() == type.getShapeCount();
        for (int i = 0; fits && i < shape.size(); i++) {
            fits = type.getShape(i) == -1 || type.getShape(i) == shape.get(i);
        }
        return fits;
    }

    private static boolean isRowMajor(ValueType type, List<Long> shape) {
        List<Long> strides = PlanValue.Buffer.rowMajor(0, shape).strides();
        boolean fits = type.getOffset() == 0;
        for (int i = 0; fits && i < strides.size(); i++) {
            fits = type.getStrides(i) == -1 || type.getStrides(i) == strides.get(i) || shape.get(i) == 1;
        }
        return fits || shape.contains(0L);
    }
}
