package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Complex;
import dev.kiln.compiler.ops.Index;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Ub;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.Optional;
import java.util.Set;

/** Recognises constants. */
public final class Constants {
    private static final Set<String> WITH_VALUE =
            Set.of(Arith.CONSTANT, Complex.CONSTANT, Index.CONSTANT, Llvm.MLIR_CONSTANT);
    private static final Set<String> WITHOUT_VALUE =
            Set.of(Ub.POISON, Llvm.MLIR_POISON, Llvm.MLIR_UNDEF, Llvm.MLIR_ZERO);

    private Constants() {}

    public static boolean isConstant(Operation op) {
        return WITH_VALUE.contains(op.name()) || WITHOUT_VALUE.contains(op.name());
    }

    /** The value of a constant integer or index of at most 64 bits. */
    public static Optional<Long> integer(Value value) {
        return value.definition()
                .filter(op -> WITH_VALUE.contains(op.name()))
                .map(op -> op.attribute("value"))
                .filter(attribute -> attribute.isInteger() && attribute.type().width() <= Long.SIZE)
                .map(Attribute::asLong);
    }

    public static boolean is(Value value, long number) {
        return integer(value).filter(constant -> constant == number).isPresent();
    }

    /** Whether a float is the constant with just these bits. */
    public static boolean isFloat(Value value, double number) {
        return value.type().isFloat()
                && value.definition()
                        .filter(Constants::isConstant)
                        .flatMap(op -> op.findAttribute("value"))
                        .equals(Optional.of(Attribute.floating(value.type(), number)));
    }
}
