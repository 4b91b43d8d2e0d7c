package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;

/** Checks that the matrix intrinsics' shapes agree with their vectors, which MLIR's verifier does not. */
public final class MatrixShapes {
    static final String FAMILY = "llvm.intr.matrix.";
    static final String MULTIPLY = FAMILY + "multiply";
    static final String TRANSPOSE = FAMILY + "transpose";

    private MatrixShapes() {}

    public static void check(Unit unit) {
        for (Operation op : unit.module().walkPrefixed(FAMILY)) {
            if (op.is(MULTIPLY)) {
                require(unit, op, "lhs", op.operand(0), "lhs_rows", "lhs_columns");
                require(unit, op, "rhs", op.operand(1), "lhs_columns", "rhs_columns");
                require(unit, op, "the result", op.result(), "lhs_rows", "rhs_columns");
            } else if (op.is(TRANSPOSE)) {
                require(unit, op, "the matrix", op.operand(0), "rows", "columns");
                require(unit, op, "the result", op.result(), "columns", "rows");
            }
        }
    }

    private static void require(Unit unit, Operation op, String name, Value matrix, String rows, String columns) {
        Type type = matrix.type();
        long height = op.attribute(rows).asLong();
        long width = op.attribute(columns).asLong();
        if (!type.isVector()
                || type.rank() != 1
                || type.toString().contains("[")
                || !type.element().isScalar()) {
            throw unit.invalid(op, "needs " + name + " to be a vector of numbers with a fixed length, not " + type);
        }
        if (height <= 0 || width <= 0 || height * width != type.elementCount()) {
            throw unit.invalid(
                    op,
                    "has %s = %d and %s = %d, so %s needs %d elements, but it is %s"
                            .formatted(rows, height, columns, width, name, height * width, type));
        }
        Type element = op.operand(0).type().element();
        if (!type.element().equals(element)) {
            throw unit.invalid(op, "needs " + name + " to have elements of " + element + ", but it is " + type);
        }
    }
}
