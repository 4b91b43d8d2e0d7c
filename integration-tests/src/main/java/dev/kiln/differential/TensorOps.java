package dev.kiln.differential;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Writes the ops that cut, join, reshape and convert tensors. */
final class TensorOps {
    private final Scope scope;
    private final Draft draft;
    private final Matrix source;
    private final Shape shape;

    TensorOps(Scope scope) {
        this.scope = scope;
        draft = scope.draft;
        source = scope.tensor(scope.shape());
        shape = source.shape();
    }

    private void keep(String name) {
        scope.add(Matrix.tensor(name, shape));
    }

    /** An op whose result is as tame as its operands. */
    private String choice() {
        return Numbers.isFloat(shape.element())
                ? draft.of("arith.maximumf", "arith.minimumf")
                : draft.of("arith.addi", "arith.muli", "arith.minui");
    }

    void arithmetic() {
        Matrix other = scope.tensor(shape);
        keep(draft.let("%s %s, %s : %s", choice(), source.name(), other.name(), source.type()));
    }

    void insert() {
        if (shape.count() > 0) {
            keep(draft.let(
                    "tensor.insert %s into %s[%s, %s] : %s",
                    scope.numbers.any(shape.element()),
                    source.name(),
                    draft.index(draft.below(shape.rows().number())),
                    draft.index(draft.below(shape.columns().number())),
                    source.type()));
        }
    }

    /** Moves some rows to another place, in the same tensor or another. */
    void slice() {
        int rows = shape.rows().number();
        if (shape.count() == 0) {
            return;
        }
        int stride = draft.of(1, 1, 2);
        int count = 1 + draft.below(Math.ceilDiv(rows, stride));
        Shape part = new Shape(new Size(count, shape.rows().dynamic()), shape.columns(), shape.element());
        Supplier<String> place = () -> "[%d, 0] [%s, %s] [%d, 1]"
                .formatted(
                        draft.below(rows - (count - 1) * stride),
                        part.rows().mixed(draft),
                        part.columns().mixed(draft),
                        stride);
        Matrix cut = scope.add(Matrix.tensor(
                draft.let(
                        "tensor.extract_slice %s%s : %s to %s",
                        source.name(), place.get(), source.type(), part.tensor()),
                part));
        if (draft.oneIn(2)) {
            cut = scope.generic(List.of(), cut, elements -> scope.numbers.combine(elements, shape.element()));
        }
        Matrix target = draft.oneIn(2) ? source : scope.tensor(shape);
        keep(draft.let(
                "tensor.insert_slice %s into %s%s : %s into %s",
                cut.name(), target.name(), place.get(), cut.type(), target.type()));
    }

    /** Flattens, computes, and takes the transposed shape. */
    void reshape() {
        if (shape.count() == 0 && !shape.isStatic()) {
            // MLIR gives a collapsed memref<0x?> a type that it then refuses.
            return;
        }
        String flat = "tensor<%sx%s>".formatted(new Size(shape.count(), !shape.isStatic()), shape.element());
        Function<Matrix, String> flatten = matrix ->
                draft.let("tensor.collapse_shape %s [[0, 1]] : %s into %s", matrix.name(), matrix.type(), flat);
        String row =
                draft.let("%s %s, %s : %s", choice(), flatten.apply(source), flatten.apply(scope.tensor(shape)), flat);
        Shape turned = shape.transposed();
        String sizes = draft.let(
                "tensor.from_elements %s, %s : tensor<2xindex>",
                turned.rows().value(draft), turned.columns().value(draft));
        String general =
                "tensor.reshape %s(%s) : (%s, tensor<2xindex>) -> %s".formatted(row, sizes, flat, turned.tensor());
        String expanded = "tensor.expand_shape %s [[0, 1]] output_shape [%s, %s] : %s into %s"
                .formatted(row, turned.rows().mixed(draft), turned.columns().mixed(draft), flat, turned.tensor());
        scope.add(Matrix.tensor(draft.let("%s", Draft.either(draft.oneIn(4) ? general : expanded, general)), turned));
    }

    void pad() {
        if (shape.count() == 0) {
            return;
        }
        Shape wider = new Shape(
                shape.rows(),
                new Size(shape.columns().number() + 3, shape.columns().dynamic()),
                shape.element());
        String padding = scope.numbers.any(shape.element());
        String name = draft.let("tensor.pad %s low[0, 1] high[0, 2] {", source.name());
        draft.line("^bb0(%s: index, %s: index):", draft.name(), draft.name());
        draft.line("tensor.yield %s : %s", padding, shape.element());
        draft.line("} : %s to %s", source.type(), wider.tensor());
        scope.add(Matrix.tensor(name, wider));
    }

    void concat() {
        Shape taller = new Shape(
                new Size(2 * shape.rows().number(), shape.rows().dynamic()), shape.columns(), shape.element());
        List<Matrix> parts = List.of(source, scope.tensor(shape));
        if (shape.count() > 0 && taller.rows().number() <= 80) {
            scope.add(Matrix.tensor(
                    draft.let(
                            "tensor.concat dim(0) %s : (%s) -> %s",
                            Matrix.names(parts), Matrix.types(parts), taller.tensor()),
                    taller));
        }
    }

    /** Computes a row in each turn of an {@code scf.forall}. */
    void tile() {
        if (shape.count() == 0) {
            return;
        }
        Matrix start = scope.tensor(shape);
        Shape line = new Shape(Size.fixed(1), shape.columns(), shape.element());
        String row = draft.name();
        String shared = draft.name();
        String place = "[%s, 0] [1, %s] [1, 1]".formatted(row, shape.columns().mixed(draft));
        String name = draft.let(
                "scf.forall (%s) in (%s) shared_outs(%s = %s) -> (%s) {",
                row, shape.rows().value(draft), shared, start.name(), start.type());
        Function<String, Matrix> cut = whole -> Matrix.tensor(
                draft.let("tensor.extract_slice %s%s : %s to %s", whole, place, source.type(), line.tensor()), line);
        Matrix result = scope.generic(
                List.of(new Scope.Operand(cut.apply(source.name()), Scope.PLAIN)),
                cut.apply(shared),
                elements -> scope.numbers.combine(elements, shape.element()));
        draft.line("scf.forall.in_parallel {");
        draft.line(
                "tensor.parallel_insert_slice %s into %s%s : %s into %s",
                result.name(), shared, place, line.tensor(), source.type());
        draft.line("}");
        draft.line("}");
        keep(name);
    }

    void toMemref() {
        Matrix target = scope.memref(shape);
        draft.line(
                "bufferization.materialize_in_destination %s in writable %s : (%s, %s) -> ()",
                source.name(), target.name(), source.type(), target.type());
    }

    void fromMemref() {
        Matrix memref = scope.memref(shape);
        Matrix copy = scope.blank(shape, false);
        draft.line("memref.copy %s, %s : %s to %s", memref.name(), copy.name(), memref.type(), copy.type());
        keep(draft.let(
                "bufferization.to_tensor %s restrict writable : %s to %s", copy.name(), copy.type(), source.type()));
    }
}
