package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** Has large constants whose elements are all equal filled in at run time, where fusion has not made them scalars. */
public final class Splats {
    /** A smaller one costs less as data than as a kernel. */
    private static final long MIN_ELEMENTS = 1 << 12;

    private Splats() {}

    private static boolean isSplat(Operation op) {
        return op.is("arith.constant")
                && op.result().type().isTensor()
                && op.attribute("value").splat().isPresent();
    }

    public static void run(Unit unit) {
        for (Operation op : unit.hostOps("arith.constant")) {
            if (!isSplat(op) || op.result().type().elementCount() < MIN_ELEMENTS) {
                continue;
            }
            // An op that starts from the constant gets its own, and can then work in place.
            for (Value.Use use : op.result().uses()) {
                Operation user = use.user();
                if (user.is("linalg.generic")
                        && use.position() >= user.operandGroups().getFirst().size()
                        && !ParallelLoop.encloses(user)) {
                    user.setOperand(use.position(), filled(Emitter.before(user), op));
                }
            }
            op.replaceWith(List.of(filled(Emitter.before(op), op)));
        }
    }

    private static Value filled(Emitter at, Operation constant) {
        Type type = constant.result().type();
        Attribute element = constant.attribute("value").splat().orElseThrow();
        Value scalar = type.element().isComplex()
                ? at.op(
                        "complex.create",
                        type.element(),
                        element.asArray().stream().map(at::constant).toArray(Value[]::new))
                : at.constant(element);
        return Tensors.fill(at, scalar, at.op("tensor.empty", type));
    }
}
