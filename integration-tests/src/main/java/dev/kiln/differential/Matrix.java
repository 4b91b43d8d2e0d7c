package dev.kiln.differential;

import java.util.List;
import java.util.stream.Collectors;

/**
 * A tensor or a memref of rank 2 in a program.
 *
 * @param storage the allocation behind a memref; empty for a tensor
 */
record Matrix(String name, Shape shape, String type, String storage) {
    static Matrix tensor(String name, Shape shape) {
        return new Matrix(name, shape, shape.tensor(), "");
    }

    boolean isTensor() {
        return storage.isEmpty();
    }

    String load(Draft draft, String row, String column) {
        return draft.let("%s %s[%s, %s] : %s", isTensor() ? "tensor.extract" : "memref.load", name, row, column, type);
    }

    void store(Draft draft, String value, String row, String column) {
        draft.line("memref.store %s, %s[%s, %s] : %s", value, name, row, column, type);
    }

    static String names(List<Matrix> matrices) {
        return matrices.stream().map(Matrix::name).collect(Collectors.joining(", "));
    }

    static String types(List<Matrix> matrices) {
        return matrices.stream().map(Matrix::type).collect(Collectors.joining(", "));
    }

    /** As {@code ins} and terminators take them. */
    static String list(List<Matrix> matrices) {
        return matrices.isEmpty() ? "" : names(matrices) + " : " + types(matrices);
    }
}
