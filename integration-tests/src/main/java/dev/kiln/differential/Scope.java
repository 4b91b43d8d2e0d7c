package dev.kiln.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The tame matrices that a point of a program can use, and the sizes and types from which it makes more. */
final class Scope {
    static final String PLAIN = "(i, j) -> (i, j)";

    /** An operand of a {@code linalg.generic}. */
    record Operand(Matrix matrix, String map) {}

    final Draft draft;
    final Numbers numbers;
    final int depth;
    private final List<Size> sizes;
    private final List<String> elements;
    private final List<Matrix> matrices;

    Scope(Draft draft, List<Size> sizes, List<String> elements, List<Matrix> matrices, int depth) {
        this.draft = draft;
        this.sizes = sizes;
        this.elements = elements;
        this.matrices = new ArrayList<>(matrices);
        this.depth = depth;
        numbers = new Numbers(draft);
    }

    /** A region's. */
    Scope inner(List<Matrix> arguments) {
        return isolated(Stream.concat(matrices.stream(), arguments.stream()).toList());
    }

    /** A function's. */
    Scope isolated(List<Matrix> arguments) {
        return new Scope(draft, sizes, elements, arguments, depth + 1);
    }

    List<Matrix> matrices() {
        return List.copyOf(matrices);
    }

    Matrix add(Matrix matrix) {
        matrices.add(matrix);
        return matrix;
    }

    Size size() {
        return sizes.get(draft.below(sizes.size()));
    }

    String element() {
        return elements.get(draft.below(elements.size()));
    }

    /** Mostly one that is in use, so that steps feed each other. */
    Shape shape() {
        Shape fresh = new Shape(size(), size(), element());
        return find(_ -> true).map(Matrix::shape).orElse(fresh);
    }

    Optional<Matrix> find(Predicate<Matrix> fits) {
        List<Matrix> fitting = matrices.stream().filter(fits).toList();
        Optional<Matrix> any = draft.pick(fitting.stream(), Matrix::name);
        boolean latest = draft.oneIn(2);
        return draft.oneIn(8)
                ? Optional.empty()
                : latest ? fitting.reversed().stream().findFirst() : any;
    }

    Matrix tensor(Shape shape) {
        return find(each -> each.isTensor() && each.shape().equals(shape)).orElseGet(() -> add(newTensor(shape)));
    }

    /** A memref that shares no memory with the {@code others}. */
    Matrix memref(Shape shape, Matrix... others) {
        return find(each -> !each.isTensor()
                        && each.shape().equals(shape)
                        && Stream.of(others).noneMatch(other -> other.storage().equals(each.storage())))
                .orElseGet(() -> add(new Views(this).allocate(shape)));
    }

    /** Of the same kind as {@code output}, and apart from it. */
    Matrix input(Shape shape, Matrix output) {
        return output.isTensor() ? tensor(shape) : memref(shape, output);
    }

    /** Its elements are undefined. */
    Matrix empty(Shape shape) {
        return Matrix.tensor(draft.let("tensor.empty(%s) : %s", shape.dynamicSizes(draft), shape.tensor()), shape);
    }

    /** The same, of either kind. */
    Matrix blank(Shape shape, boolean tensor) {
        if (tensor) {
            return empty(shape);
        }
        String name = draft.let("memref.alloc(%s) : %s", shape.dynamicSizes(draft), shape.memref());
        return new Matrix(name, shape, shape.memref(), name);
    }

    private Matrix newTensor(Shape shape) {
        int kind = draft.below(5);
        if (kind < 2 && shape.isStatic() && shape.count() > 0) {
            String element = shape.element();
            String values = kind == 0 || shape.count() > 300
                    ? Numbers.literal(draft.below(13) - 6, element)
                    : repeated(
                            shape.rows(),
                            () -> repeated(shape.columns(), () -> Numbers.literal(draft.below(13) - 6, element)));
            return Matrix.tensor(draft.let("arith.constant dense<%s> : %s", values, shape.tensor()), shape);
        }
        return kind == 2
                ? named("fill", numbers.any(shape.element()) + " : " + shape.element(), empty(shape))
                : generic(
                        List.of(),
                        empty(shape),
                        _ -> numbers.from(
                                draft.let("linalg.index 0 : index"),
                                draft.let("linalg.index 1 : index"),
                                shape.element()));
    }

    private static String repeated(Size size, Supplier<String> element) {
        return Stream.generate(element).limit(size.number()).collect(Collectors.joining(", ", "[", "]"));
    }

    /** A named linalg op. It returns the new tensor, or the memref. */
    Matrix named(String op, String inputs, Matrix output) {
        String text = "linalg.%s ins(%s) outs(%s)".formatted(op, inputs, Matrix.list(List.of(output)));
        return write(text + (output.isTensor() ? " -> " + output.type() : ""), output);
    }

    private Matrix write(String op, Matrix output) {
        if (output.isTensor()) {
            return new Matrix(draft.let("%s", op), output.shape(), output.type(), "");
        }
        draft.line("%s", op);
        return output;
    }

    Matrix generic(List<Operand> inputs, Matrix output, Function<List<String>, String> body) {
        return generic(inputs, new Operand(output, PLAIN), "\"parallel\", \"parallel\"", body);
    }

    /** {@code body} takes an element of each input, and then the output's. */
    Matrix generic(List<Operand> inputs, Operand output, String iterators, Function<List<String>, String> body) {
        List<Operand> all = Stream.concat(inputs.stream(), Stream.of(output)).toList();
        Matrix result = write(
                "linalg.generic {indexing_maps = [%s], iterator_types = [%s]} %s outs(%s) {"
                        .formatted(
                                all.stream()
                                        .map(each -> "affine_map<" + each.map + ">")
                                        .collect(Collectors.joining(", ")),
                                iterators,
                                inputs.isEmpty()
                                        ? ""
                                        : "ins("
                                                + Matrix.list(inputs.stream()
                                                        .map(Operand::matrix)
                                                        .toList()) + ")",
                                Matrix.list(List.of(output.matrix))),
                output.matrix);
        List<String> arguments = all.stream().map(_ -> draft.name()).toList();
        draft.line(
                "^bb0(%s):",
                IntStream.range(0, all.size())
                        .mapToObj(i -> arguments.get(i) + ": "
                                + all.get(i).matrix.shape().element())
                        .collect(Collectors.joining(", ")));
        draft.line("linalg.yield %s : %s", body.apply(arguments), result.shape().element());
        draft.line("}%s", result.isTensor() ? " -> " + result.type() : "");
        return result;
    }

    /** Prints a hash of a matrix, which need not be tame. */
    void print(Matrix matrix) {
        String zero = draft.index(0);
        String one = draft.index(1);
        String rows = matrix.shape().rows().value(draft);
        String columns = matrix.shape().columns().value(draft);
        String turn = draft.name();
        String soFar = draft.name();
        String hash = draft.let(
                "scf.for %s = %s to %s step %s iter_args(%s = %s) -> (index) {",
                turn, zero, numbers.binary("arith.muli", rows, columns, "index"), one, soFar, one);
        String width = numbers.binary("arith.maxsi", columns, one, "index");
        String element = matrix.load(
                draft,
                numbers.binary("arith.divui", turn, width, "index"),
                numbers.binary("arith.remui", turn, width, "index"));
        String mixed = numbers.binary("arith.muli", soFar, draft.index(31), "index");
        draft.line(
                "scf.yield %s : index",
                numbers.binary(
                        "arith.addi",
                        mixed,
                        numbers.convert(element, matrix.shape().element(), "index"),
                        "index"));
        draft.line("}");
        draft.line("vector.print %s : index", hash);
    }
}
