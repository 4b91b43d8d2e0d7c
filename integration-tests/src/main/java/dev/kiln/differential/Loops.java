package dev.kiln.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** Writes loops over the elements of memrefs, and the host's own accesses. */
final class Loops {
    private final Scope scope;
    private final Draft draft;
    private final Numbers numbers;

    Loops(Scope scope) {
        this.scope = scope;
        draft = scope.draft;
        numbers = scope.numbers;
    }

    /** A nest of any form that visits each element once. */
    void each(Shape shape, boolean parallel, BiConsumer<String, String> body) {
        String rows = shape.rows().value(draft);
        String columns = shape.columns().value(draft);
        int form = parallel ? draft.below(6) : 0;
        if (form < 3) {
            along(rows, parallel, i -> along(columns, form == 1, j -> body.accept(i, j)));
            return;
        }
        String i = draft.name();
        String j = draft.name();
        if (form == 3) {
            draft.line("scf.forall (%s, %s) in (%s, %s) {", j, i, columns, rows);
        } else {
            String zero = draft.index(0);
            String one = draft.index(1);
            draft.line(
                    "scf.parallel (%s, %s) = (%s, %s) to (%s, %s) step (%s, %s) {",
                    i, j, zero, zero, rows, columns, one, one);
        }
        body.accept(i, j);
        draft.line("}");
    }

    /** Now and then the loop itself starts elsewhere, and takes longer steps. */
    private void along(String count, boolean parallel, Consumer<String> body) {
        boolean odd = draft.oneIn(5);
        String from = draft.index(odd ? -3 : 0);
        String step = draft.index(odd ? 2 : 1);
        String to = odd
                ? numbers.binary(
                        "arith.addi", numbers.binary("arith.muli", count, step, "index"), draft.index(-4), "index")
                : count;
        String index = draft.name();
        if (parallel) {
            draft.line("scf.parallel (%s) = (%s) to (%s) step (%s) {", index, from, to, step);
        } else {
            draft.line("scf.for %s = %s to %s step %s {", index, from, to, step);
        }
        body.accept(
                odd
                        ? numbers.binary(
                                "arith.divui", numbers.binary("arith.subi", index, from, "index"), step, "index")
                        : index);
        draft.line("}");
    }

    void map() {
        Matrix output = scope.memref(scope.shape());
        Shape shape = output.shape();
        String type = shape.element();
        Matrix plain = draft.oneIn(4) ? output : draft.oneIn(4) ? scope.tensor(shape) : scope.memref(shape, output);
        Matrix turned = scope.memref(shape.transposed(), output);
        String outer = numbers.convert(scope.size().value(draft), "index", type);
        each(shape, true, (i, j) -> {
            var values = new ArrayList<>(
                    List.of(plain.load(draft, i, j), draft.oneIn(3) ? outer : turned.load(draft, j, i)));
            draft.step(() -> {
                switch (draft.below(6)) {
                    case 0 -> values.add(throughStack(values.getFirst(), j, type));
                    case 1 -> values.add(throughCall(values.getFirst(), type));
                    case 2 -> values.add(numbers.from(i, j, type));
                    default -> {}
                }
            });
            String result = numbers.combine(values, type);
            boolean guarded = draft.oneIn(4);
            if (guarded) {
                draft.line(
                        "scf.if %s {", draft.let("arith.cmpi %s, %s, %s : index", draft.of("slt", "ne", "sge"), i, j));
            }
            output.store(draft, result, i, j);
            if (guarded) {
                draft.line("}");
            }
        });
    }

    private String throughStack(String value, String index, String type) {
        String memory = "memref<2x" + type + ">";
        String own = draft.let("memref.alloca() : %s", memory);
        draft.line("memref.store %s, %s[%s] : %s", value, own, draft.index(0), memory);
        draft.line("memref.store %s, %s[%s] : %s", numbers.any(type), own, draft.index(1), memory);
        return draft.let(
                "memref.load %s[%s] : %s", own, numbers.binary("arith.andi", index, draft.index(1), "index"), memory);
    }

    private String throughCall(String value, String type) {
        String function = "@" + draft.word();
        draft.declare(function, () -> {
            draft.line("func.func private %s(%%x: %s) -> %s {", function, type, type);
            String own = draft.oneIn(2) ? "%x" : throughStack("%x", draft.index(0), type);
            draft.line("return %s : %s", numbers.combine(List.of(own), type), type);
            draft.line("}");
        });
        return draft.let("func.call %s(%s) : (%s) -> %s", function, value, type, type);
    }

    /** Its iterations may well depend on each other, also through another name. */
    void inOrder() {
        Matrix output = scope.memref(scope.shape());
        Shape shape = output.shape();
        Matrix input = scope.memref(shape);
        String rows = shape.rows().value(draft);
        String columns = shape.columns().value(draft);
        String zero = draft.index(0);
        String one = draft.index(1);
        int up = draft.of(0, 0, 1, 2);
        int left = draft.of(0, 0, 1, 3);
        String i = draft.name();
        String j = draft.name();
        draft.line("scf.for %s = %s to %s step %s {", i, draft.index(up), rows, draft.index(draft.of(1, 1, 2)));
        String end = draft.oneIn(4) ? numbers.binary("arith.minsi", i, columns, "index") : columns;
        draft.line("scf.for %s = %s to %s step %s {", j, draft.index(left), end, draft.index(draft.of(1, 1, 2)));
        List<String> here = List.of(i, j);
        List<String> near = List.of(
                draft.oneIn(6) ? zero : numbers.binary("arith.subi", i, draft.index(up), "index"),
                draft.oneIn(6)
                        ? numbers.binary("arith.subi", numbers.binary("arith.subi", columns, one, "index"), j, "index")
                        : numbers.binary("arith.subi", j, draft.index(left), "index"));
        boolean ahead = draft.oneIn(3);
        List<String> from = ahead ? here : near;
        List<String> to = ahead ? near : here;
        List<String> values =
                List.of(input.load(draft, from.get(0), from.get(1)), output.load(draft, to.get(0), to.get(1)));
        output.store(draft, numbers.combine(values, shape.element()), to.get(0), to.get(1));
        draft.line("}");
        draft.line("}");
    }

    /** Of all elements, which it prints, or of each row, which it spreads over another memref's. */
    void reduce() {
        Matrix input = scope.memref(scope.shape());
        Shape shape = input.shape();
        String type = shape.element();
        String op = numbers.reducer(type);
        String rows = shape.rows().value(draft);
        String columns = shape.columns().value(draft);
        Function<String, String> ofRow = i -> reduction(columns, op, type, j -> input.load(draft, i, j));
        if (draft.oneIn(2)) {
            draft.line("vector.print %s : index", numbers.convert(reduction(rows, op, type, ofRow), type, "index"));
            return;
        }
        Matrix output = draft.oneIn(3) ? input : scope.memref(shape, input);
        along(rows, true, i -> {
            String total = numbers.tame(ofRow.apply(i), type);
            along(
                    columns,
                    !draft.oneIn(3),
                    j -> output.store(draft, numbers.combine(List.of(total, output.load(draft, i, j)), type), i, j));
        });
    }

    private String reduction(String count, String op, String type, Function<String, String> term) {
        String index = draft.name();
        String start = draft.oneIn(2) ? numbers.constant(0, type) : numbers.any(type);
        String total = draft.let(
                "scf.parallel (%s) = (%s) to (%s) step (%s) init (%s) -> %s {",
                index, draft.index(0), count, draft.index(1), start, type);
        String a = draft.name();
        String b = draft.name();
        draft.line("scf.reduce(%s : %s) {", term.apply(index), type);
        draft.line("^bb0(%s: %s, %s: %s):", a, type, b, type);
        String combined = numbers.binary(op, a, b, type);
        if (draft.oneIn(5)) {
            // The same, in a form that is none of the known reductions.
            combined = numbers.binary(Numbers.suffixed("add", type), combined, numbers.constant(0, type), type);
        }
        draft.line("scf.reduce.return %s : %s", combined, type);
        draft.line("}");
        draft.line("}");
        return total;
    }

    /** The host reads or writes one element. */
    void touch() {
        Matrix matrix = scope.memref(scope.shape());
        Shape shape = matrix.shape();
        if (shape.count() == 0) {
            return;
        }
        String i = draft.index(draft.below(shape.rows().number()));
        String j = draft.index(draft.below(shape.columns().number()));
        if (draft.oneIn(2)) {
            draft.line("vector.print %s : index", numbers.convert(matrix.load(draft, i, j), shape.element(), "index"));
        } else {
            matrix.store(draft, numbers.any(shape.element()), i, j);
        }
    }

    void copy() {
        Matrix to = scope.memref(scope.shape());
        Matrix from = scope.memref(to.shape(), to);
        draft.line("memref.copy %s, %s : %s to %s", from.name(), to.name(), from.type(), to.type());
    }

    /** A product as a user would write it. */
    void multiply(Matrix left, Matrix right, Matrix output) {
        String type = output.shape().element();
        String factor = left.shape().element();
        String depth = left.shape().columns().value(draft);
        each(output.shape(), true, (i, j) -> {
            String k = draft.name();
            String soFar = draft.name();
            String sum = draft.let(
                    "scf.for %s = %s to %s step %s iter_args(%s = %s) -> (%s) {",
                    k, draft.index(0), depth, draft.index(1), soFar, output.load(draft, i, j), type);
            String a = numbers.convert(left.load(draft, i, k), factor, type);
            String b = numbers.convert(right.load(draft, k, j), factor, type);
            String term = numbers.binary(
                    Numbers.suffixed("mul", type), draft.oneIn(3) ? numbers.combine(List.of(a), type) : a, b, type);
            draft.line("scf.yield %s : %s", numbers.binary(Numbers.suffixed("add", type), soFar, term, type), type);
            draft.line("}");
            output.store(draft, sum, i, j);
        });
    }
}
