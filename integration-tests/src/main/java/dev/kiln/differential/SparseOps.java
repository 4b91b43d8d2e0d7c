package dev.kiln.differential;

import dev.kiln.differential.Scope.Operand;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Writes ops on sparse tensors. The reference gets the same ops on dense ones, so it owes nothing to the sparsifier. */
final class SparseOps {
    private static final String CSR = "(i : dense, j : compressed)";
    private static final String CSC = "(j : dense, i : compressed)";
    private static final String DCSR = "(i : compressed, j : compressed)";
    private static final String COO = "(i : compressed(nonunique), j : singleton)";
    private static final String BSR =
            "(i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense)";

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

    void write() {
        Shape shape = scope.shape();
        if (shape.count() > 0 && Set.of("f32", "f64", "i32", "i64").contains(shape.element())) {
            draft.<Consumer<Shape>>of(this::product, this::product, this::elementwise, this::reduce)
                    .accept(shape);
        }
    }

    private Matrix anyFormat(Shape shape) {
        boolean even = !shape.rows().dynamic()
                && !shape.columns().dynamic()
                && shape.rows().number() % 2 == 0
                && shape.columns().number() % 2 == 0;
        return sparse(shape, even && draft.oneIn(3) ? BSR : draft.of(CSR, CSR, CSC, DCSR, COO));
    }

    private void elementwise(Shape shape) {
        String type = shape.element();
        Matrix a = anyFormat(shape);
        Matrix b = draft.oneIn(2) ? anyFormat(shape) : scope.tensor(shape);
        boolean sparse = draft.oneIn(2);
        Matrix output = sparse ? anyFormat(shape) : scope.tensor(shape);
        boolean updates = draft.oneIn(2);
        boolean plain = !draft.oneIn(3);
        Matrix result =
                scope.generic(List.of(new Operand(a, Scope.PLAIN), new Operand(b, Scope.PLAIN)), output, elements -> {
                    List<String> used = elements.subList(0, updates ? 3 : 2);
                    return plain
                            ? used.stream()
                                    .reduce((x, y) -> scope.numbers.binary(
                                            Numbers.suffixed(draft.of("add", "sub", "mul"), type), x, y, type))
                                    .orElseThrow()
                            : scope.numbers.combine(used, type);
                });
        keep(sparse ? convert(result, shape.tensor()) : result);
    }

    private void reduce(Shape shape) {
        String type = shape.element();
        String op = scope.numbers.reducer(type);
        keep(scope.generic(
                List.of(new Operand(anyFormat(shape), Scope.PLAIN)),
                new Operand(scope.tensor(new Shape(shape.rows(), Size.fixed(1), type)), "(i, j) -> (i, 0)"),
                "\"parallel\", \"reduction\"",
                elements -> scope.numbers.binary(op, elements.get(1), elements.get(0), type)));
    }

    /** A sparse tensor has no -0.0, so adding 0 hides the sign of the reference's. */
    private void keep(Matrix result) {
        String type = result.shape().element();
        new Linalg(scope, true)
                .tamed(scope.generic(
                        List.of(),
                        result,
                        elements -> scope.numbers.binary(
                                Numbers.suffixed("add", type),
                                elements.getFirst(),
                                scope.numbers.constant(0, type),
                                type)));
    }

    private void product(Shape left) {
        String element = left.element();
        Size columns = scope.size();
        Shape right = new Shape(left.columns(), columns.number() == 0 ? Size.fixed(1) : columns, element);
        Shape shape = new Shape(left.rows(), right.columns(), element);
        boolean allSparse = draft.oneIn(3);
        Matrix a = sparse(left, allSparse ? CSR : draft.of(CSR, CSR, CSC, DCSR, COO));
        Matrix b = allSparse ? sparse(right, CSR) : scope.tensor(right);
        Matrix sums =
                scope.named("matmul", Matrix.list(List.of(a, b)), allSparse ? sparse(shape, CSR) : scope.tensor(shape));
        keep(allSparse ? convert(sums, shape.tensor()) : sums);
    }
}
