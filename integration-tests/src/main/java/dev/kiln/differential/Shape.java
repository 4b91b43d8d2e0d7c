package dev.kiln.differential;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The sizes and the element type of a matrix. */
record Shape(Size rows, Size columns, String element) {
    Shape transposed() {
        return new Shape(/* rows= */ columns, /* columns= */ rows, element);
    }

    Shape of(String other) {
        return new Shape(rows, columns, other);
    }

    int count() {
        return rows.number() * columns.number();
    }

    boolean isStatic() {
        return !rows.dynamic() && !columns.dynamic();
    }

    String tensor() {
        return "tensor<" + this + ">";
    }

    String memref() {
        return "memref<" + this + ">";
    }

    /** The operands of an op that allocates it. */
    String dynamicSizes(Draft draft) {
        return Stream.of(rows, columns)
                .filter(Size::dynamic)
                .map(size -> size.value(draft))
                .collect(Collectors.joining(", "));
    }

    @Override
    public String toString() {
        return rows + "x" + columns + "x" + element;
    }
}
