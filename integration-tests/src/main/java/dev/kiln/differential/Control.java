package dev.kiln.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes sequential loops, branches and calls around further steps. They hand on tensors and memrefs in any way. */
final class Control {
    private final Scope scope;
    private final Draft draft;
    private final Consumer<Scope> steps;
    private final List<Matrix> given = new ArrayList<>();

    Control(Scope scope, boolean tensors, Consumer<Scope> steps) {
        this.scope = scope;
        this.steps = steps;
        draft = scope.draft;
        Shape shape = scope.shape();
        for (int count = tensors ? 1 + draft.below(3) : 0; count > 0; count--) {
            given.add(scope.tensor(shape));
        }
    }

    private List<Matrix> renamed(List<Matrix> matrices) {
        return matrices.stream()
                .map(each -> new Matrix(draft.name(), each.shape(), each.type(), each.storage()))
                .toList();
    }

    /** Writes a body, and returns what it hands on. */
    private List<Matrix> body(Scope inner) {
        steps.accept(inner);
        return given.stream().map(each -> inner.tensor(each.shape())).toList();
    }

    /** The start of an op whose results are like those given. */
    private String results(List<Matrix> results) {
        return results.isEmpty() ? "" : Matrix.names(results) + " = ";
    }

    private String assignments(List<Matrix> arguments) {
        return IntStream.range(0, given.size())
                .mapToObj(i -> arguments.get(i).name() + " = " + given.get(i).name())
                .collect(Collectors.joining(", "));
    }

    private static String and(String list) {
        return list.isEmpty() ? "" : ", " + list;
    }

    private static String declared(List<Matrix> arguments) {
        return arguments.stream().map(each -> each.name() + ": " + each.type()).collect(Collectors.joining(", "));
    }

    private String turns() {
        return new Size(draft.of(0, 1, 2, 2, 3), !draft.oneIn(3)).value(draft);
    }

    void loop() {
        List<Matrix> carried = renamed(given);
        List<Matrix> results = renamed(given);
        String state =
                given.isEmpty() ? "" : " iter_args(%s) -> (%s)".formatted(assignments(carried), Matrix.types(given));
        boolean affine = draft.oneIn(4);
        String bounds = affine
                ? "0 to " + draft.below(4)
                : "%s to %s step %s".formatted(draft.index(0), turns(), draft.index(1));
        String dialect = affine ? "affine" : "scf";
        draft.line("%s%s.for %s = %s%s {", results(results), dialect, draft.name(), bounds, state);
        draft.line("%s.yield %s", dialect, Matrix.list(body(scope.inner(carried))));
        draft.line("}");
        results.forEach(scope::add);
    }

    void whileLoop() {
        List<Matrix> tested = renamed(given);
        List<Matrix> carried = renamed(given);
        List<Matrix> results = renamed(given);
        String types = "index" + and(Matrix.types(given));
        String left = draft.name();
        draft.line(
                "%s%s = scf.while (%s = %s%s) : (%s) -> (%s) {",
                draft.name(), and(Matrix.names(results)), left, turns(), and(assignments(tested)), types, types);
        draft.line("scf.condition(%s) %s%s : %s", isPositive(left), left, and(Matrix.names(tested)), types);
        draft.line("} do {");
        draft.line("^bb0(%s: index%s):", left, and(declared(carried)));
        List<Matrix> next = body(scope.inner(carried));
        draft.line("scf.yield %s%s : %s", less(left), and(Matrix.names(next)), types);
        draft.line("}");
        results.forEach(scope::add);
    }

    private String isPositive(String count) {
        return draft.let("arith.cmpi sgt, %s, %s : index", count, draft.index(0));
    }

    private String less(String count) {
        return scope.numbers.binary("arith.subi", count, draft.index(1), "index");
    }

    /** Only in a function's own region. The reference gets the same loop as an {@code scf.for}. */
    void branchLoop() {
        List<Matrix> carried = renamed(given);
        List<Matrix> results = renamed(given);
        String head = "^" + draft.word();
        String left = draft.name();
        String turns = turns();
        String types = "index" + and(Matrix.types(given));
        String test = draft.name();
        String zero = draft.index(0);
        String one = draft.index(1);
        draft.line(
                "%s",
                Draft.either(
                        """
                cf.br %1$s(%2$s%3$s : %4$s)
                %1$s(%5$s: index%6$s):
                  %7$s = arith.cmpi sgt, %5$s, %8$s : index
                  cf.cond_br %7$s, %1$s_body, %1$s_end%9$s
                %1$s_body:""".formatted(
                                        head,
                                        turns,
                                        and(Matrix.names(given)),
                                        types,
                                        left,
                                        and(declared(carried)),
                                        test,
                                        zero,
                                        given.isEmpty() ? "" : "(" + Matrix.list(carried) + ")"),
                        "%sscf.for %s = %s to %s step %s%s {"
                                .formatted(
                                        results(results),
                                        left,
                                        zero,
                                        turns,
                                        one,
                                        given.isEmpty()
                                                ? ""
                                                : " iter_args(%s) -> (%s)"
                                                        .formatted(assignments(carried), Matrix.types(given)))));
        List<Matrix> next = body(scope.inner(carried));
        draft.line(
                "%s",
                Draft.either(
                        "cf.br %s(%s%s : %s)\n%s_end%s:"
                                .formatted(
                                        head,
                                        less(left),
                                        and(Matrix.names(next)),
                                        types,
                                        head,
                                        given.isEmpty() ? "" : "(" + declared(results) + ")"),
                        "scf.yield " + Matrix.list(next) + "\n}"));
        results.forEach(scope::add);
    }

    void branch() {
        List<Matrix> results = renamed(given);
        String condition = isPositive(new Size(draft.below(2), true).value(draft));
        draft.line("%sscf.if %s -> (%s) {", results(results), condition, Matrix.types(given));
        draft.line("scf.yield %s", Matrix.list(body(scope.inner(List.of()))));
        draft.line("} else {");
        draft.line("scf.yield %s", Matrix.list(body(scope.inner(List.of()))));
        draft.line("}");
        results.forEach(scope::add);
    }

    void call() {
        var arguments = new ArrayList<>(given);
        for (int count = draft.below(3); count > 0; count--) {
            scope.find(each -> !each.isTensor()).ifPresent(arguments::add);
        }
        String function = "@" + draft.word();
        draft.declare(function, () -> {
            List<Matrix> parameters = renamed(arguments);
            draft.line(
                    "func.func %s%s(%s) -> (%s) {",
                    draft.of("", "private "), function, declared(parameters), Matrix.types(given));
            draft.line("return %s", Matrix.list(body(scope.isolated(parameters))));
            draft.line("}");
        });
        List<Matrix> results = renamed(given);
        draft.line(
                "%sfunc.call %s(%s) : (%s) -> (%s)",
                results(results), function, Matrix.names(arguments), Matrix.types(arguments), Matrix.types(given));
        results.forEach(scope::add);
    }
}
