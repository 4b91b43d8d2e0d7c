package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;

/** The size of a matrix. */
record Shape(long rows, long columns) {
    static void checkProduct(Shape a, Shape b, Shape c) {
        if (a.columns != b.rows || a.rows != c.rows || b.columns != c.columns) {
            throw new RunError(
                    Reason.PROGRAM_FAILED, "cannot multiply a %s matrix by a %s one into a %s one".formatted(a, b, c));
        }
    }

    Shape transposedIf(boolean wanted) {
        return wanted ? new Shape(/* rows= */ columns, /* columns= */ rows) : this;
    }

    @Override
    public String toString() {
        return rows + " x " + columns;
    }
}
