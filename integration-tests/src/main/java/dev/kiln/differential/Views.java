package dev.kiln.differential;

import java.util.List;
import java.util.stream.Stream;

/** Writes memrefs of any layout, and several views of one allocation. */
final class Views {
    private final Scope scope;
    private final Draft draft;

    Views(Scope scope) {
        this.scope = scope;
        draft = scope.draft;
    }

    /** A new memref, with tame elements. */
    Matrix allocate(Shape shape) {
        Matrix matrix = draft.oneIn(2) ? scope.blank(shape, false) : strided(shape);
        if (draft.oneIn(4)) {
            return scope.named("fill", scope.numbers.any(shape.element()) + " : " + shape.element(), matrix);
        }
        new Loops(scope)
                .each(
                        shape,
                        draft.oneIn(2),
                        (i, j) -> matrix.store(draft, scope.numbers.from(i, j, shape.element()), i, j));
        return matrix;
    }

    private Matrix strided(Shape shape) {
        int rows = shape.rows().number();
        int columns = shape.columns().number();
        boolean byRows = !draft.oneIn(3);
        int near = draft.of(1, 1, 1, 2, -1, -3);
        int far = (Math.max(byRows ? columns : rows, 1) * Math.abs(near) + draft.of(0, 0, 1, 8)) * draft.of(1, 1, -1);
        int down = byRows ? far : near;
        int across = byRows ? near : far;
        int offset = draft.of(0, 0, 1, 4) + Math.max(-down * rows, 0) + Math.max(-across * columns, 0);
        String flat = "memref<%dx%s>"
                .formatted(offset + Math.abs(down) * rows + Math.abs(across) * columns + 1, shape.element());
        String storage = draft.let("memref.%s() : %s", scope.depth == 0 && draft.oneIn(4) ? "alloca" : "alloc", flat);
        List<Size> layout = Stream.of(offset, down, across)
                .map(number -> new Size(number, draft.oneIn(3)))
                .toList();
        String type = "memref<%s, strided<[%s, %s], offset: %s>>"
                .formatted(shape, layout.get(1), layout.get(2), layout.get(0));
        String name = draft.let(
                "memref.reinterpret_cast %s to offset: [%s], sizes: [%s, %s], strides: [%s, %s] : %s to %s",
                storage,
                layout.get(0).mixed(draft),
                shape.rows().mixed(draft),
                shape.columns().mixed(draft),
                layout.get(1).mixed(draft),
                layout.get(2).mixed(draft),
                flat,
                type);
        return new Matrix(name, shape, type, storage);
    }

    /** Another name for the elements of a memref, in the same or another order. */
    void alias() {
        Matrix source = scope.memref(scope.shape());
        Shape shape = source.shape();
        String name = draft.let("memref.cast %s : %s to %s", source.name(), source.type(), anyLayout(shape));
        if (draft.oneIn(3)) {
            name = draft.let(
                    "memref.transpose %s (i, j) -> (j, i) : %s to %s",
                    name, anyLayout(shape), anyLayout(shape.transposed()));
            shape = shape.transposed();
        } else if (shape.count() > 0 && !draft.oneIn(4)) {
            boolean upwards = draft.oneIn(2);
            name = draft.let(
                    "memref.subview %s[%d, %d] [%s, %s] [%s] : %s to %s",
                    name,
                    upwards ? shape.rows().number() - 1 : 0,
                    upwards ? 0 : shape.columns().number() - 1,
                    shape.rows().mixed(draft),
                    shape.columns().mixed(draft),
                    upwards ? "-1, 1" : "1, -1",
                    anyLayout(shape),
                    anyLayout(shape));
        }
        scope.add(new Matrix(name, shape, anyLayout(shape), source.storage()));
    }

    private static String anyLayout(Shape shape) {
        return "memref<" + shape + ", strided<[?, ?], offset: ?>>";
    }
}
