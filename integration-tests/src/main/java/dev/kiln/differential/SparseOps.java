package dev.kiln.differential;

import java.util.List;
import java.util.Set;

/** Writes ops on sparse tensors. The reference gets the same ops on dense ones, so it owes nothing to the sparsifier. */
final class SparseOps {
    private static final String CSR = "(i : dense, j : compressed)";
    private static final String CSC = "(j : dense, i : compressed)";
    private static final String DCSR = "(i : compressed, j : compressed)";
    private static final String COO = "(i : compressed(nonunique), j : singleton)";

    private final Scope scope;
    private final Draft draft;

    SparseOps(Scope scope) {
        this.scope = scope;
        draft = scope.draft;
    }

    private static String type(Shape shape, String levels) {
        return "tensor<" + shape + Draft.either(", #sparse_tensor.encoding<{map = (i, j) -> " + levels + "}>", "")
                + ">";
    }

    private Matrix convert(Matrix from, String type) {
        String name = draft.let(
                "%s %s : %s to %s",
                Draft.either("sparse_tensor.convert", "tensor.cast"), from.name(), from.type(), type);
        return new Matrix(name, from.shape(), type, "");
    }

    private Matrix sparse(Shape shape, String levels) {
        return convert(scope.tensor(shape), type(shape, levels));
    }

    void product() {
        Shape left = scope.shape();
        String element = left.element();
        if (left.count() == 0 || !Set.of("f32", "f64", "i32", "i64").contains(element)) {
            return;
        }
        Size columns = scope.size();
        Shape right = new Shape(left.columns(), columns.number() == 0 ? Size.fixed(1) : columns, element);
        Shape shape = new Shape(left.rows(), right.columns(), element);
        boolean allSparse = draft.oneIn(3);
        Matrix a = sparse(left, allSparse ? CSR : draft.of(CSR, CSR, CSC, DCSR, COO));
        Matrix b = allSparse ? sparse(right, CSR) : scope.tensor(right);
        Matrix sums =
                scope.named("matmul", Matrix.list(List.of(a, b)), allSparse ? sparse(shape, CSR) : scope.tensor(shape));
        new Linalg(scope, true).tamed(allSparse ? convert(sums, shape.tensor()) : sums);
    }
}
