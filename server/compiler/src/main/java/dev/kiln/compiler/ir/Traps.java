package dev.kiln.compiler.ir;

import dev.kiln.mlir.Operation;
import java.util.regex.Pattern;

/** Knows the ops that can trap. MLIR calls several of them pure. */
public final class Traps {
    private static final Pattern DIVISION = Pattern.compile(
            "arith\\.((ceil|floor)?div|rem)[su]i|index\\.((ceil|floor)?div|rem)[su]|llvm\\.[su](div|rem)");
    private static final Pattern SIGNED = Pattern.compile(".*(si|s|\\.sdiv|\\.srem)");

    private Traps() {}

    /** Whether {@code op} is an integer division that may divide by zero, or overflow. */
    public static boolean mayTrap(Operation op) {
        String name = op.name();
        return (name.contains("div") || name.contains("rem"))
                && DIVISION.matcher(name).matches()
                && Constants.integer(op.operand(1))
                        .filter(divisor -> divisor != 0 && (divisor != -1 || !isSigned(op)))
                        .isEmpty();
    }

    public static boolean isSigned(Operation division) {
        return SIGNED.matcher(division.name()).matches();
    }

    /** Whether {@code op} may run where it would not have, and on any operands. */
    public static boolean isHarmless(Operation op) {
        return op.regions().isEmpty() && op.isPure() && !mayTrap(op);
    }
}
