package dev.kiln.runtime.sparse;

/** How a product uses a matrix. The order is that of the runtime call's numbers. */
enum Mode {
    PLAIN,
    TRANSPOSE,
    CONJUGATE_TRANSPOSE;

    @SuppressWarnings("EnumOrdinal") // The number comes from a compiler of the same build.
    static Mode of(long word) {
        return values()[(int) word];
    }

    boolean transposes() {
        return this != PLAIN;
    }
}
