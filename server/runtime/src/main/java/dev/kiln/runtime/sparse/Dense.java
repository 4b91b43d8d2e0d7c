package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import java.util.List;

/**
 * A dense matrix, or a vector as a matrix of one column.
 *
 * @param span all memory from its first element to its last
 * @param down the stride of its rows
 * @param across the stride of its columns
 */
record Dense(Array span, int rank, long rows, long columns, long down, long across) {
    /** A memref with no gaps holds the elements in row-major order, whatever its own shape. */
    static Dense of(List<Long> sizes, View view) {
        long count = View.count(sizes);
        long rows = sizes.getFirst();
        long columns = sizes.size() == 2 ? sizes.getLast() : 1;
        if (sizes.size() == 1 || !view.hasGaps()) {
            return new Dense(view.all("memref").first(count, "memref"), sizes.size(), rows, columns, columns, 1);
        }
        if (!sizes.equals(view.sizes()) || view.strides().stream().anyMatch(stride -> stride <= 0)) {
            throw new RunError(
                    Reason.PROGRAM_FAILED,
                    "has the sizes %s, so a memref with gaps needs those and positive strides, not %s and %s"
                            .formatted(sizes, view.sizes(), view.strides()));
        }
        long down = view.strides().getFirst();
        long across = view.strides().getLast();
        var span = new Array(view.type(), view.address(), (rows - 1) * down + (columns - 1) * across + 1);
        return new Dense(span, 2, rows, columns, down, across);
    }

    Dense in(Mode mode) {
        return mode.transposes()
                ? new Dense(
                        span, rank, /* rows= */ columns, /* columns= */ rows, /* down= */ across, /* across= */ down)
                : this;
    }

    Shape shape() {
        return new Shape(rows, columns);
    }
}
