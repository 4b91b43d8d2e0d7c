package dev.kiln.cli;

import dev.kiln.sdk.MatrixMarket;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.FunctionInfo;
import dev.kiln.v1.TypeInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ARGs of {@code kiln run}, and how they fill a function's arguments. */
final class Arguments {
    private record Given(String word, Input input) {}

    private final List<Given> given = new ArrayList<>();

    Arguments(List<String> words) throws IOException {
        for (String word : words) {
            given.add(new Given(word, Input.read(word)));
        }
    }

    List<Tensor> fit(FunctionInfo function) {
        List<TypeInfo> types = function.getArgumentsList();
        List<Given> spread = spreadMatrices(types);
        if (spread.size() != types.size()) {
            throw new Problem("@%s takes %d argument(s), (%s), but the command line fills %d"
                    .formatted(
                            function.getName(),
                            types.size(),
                            types.stream().map(TypeInfo::getMlir).collect(Collectors.joining(", ")),
                            spread.size()));
        }
        List<Tensor> tensors = IntStream.range(0, types.size())
                .mapToObj(i -> fit(spread.get(i), types.get(i), "argument " + i + " of @" + function.getName()))
                .toList();
        List<Long> lengths = IntStream.range(0, types.size())
                .filter(i -> given.contains(spread.get(i)) && types.get(i).getShapeCount() > 0)
                .mapToObj(i -> tensors.get(i).shape()[0])
                .toList();
        given.stream()
                .filter(each -> !spread.contains(each))
                .forEach(each -> checkSize(each.word(), ((Input.Matrix) each.input()).matrix(), lengths));
        return tensors;
    }

    /** A function that takes only a matrix's entries never sees its size. */
    private static void checkSize(String word, MatrixMarket matrix, List<Long> lengths) {
        List<Long> unmatched = new ArrayList<>(lengths);
        int matches = (unmatched.remove(Long.valueOf(matrix.rows())) ? 1 : 0)
                + (unmatched.remove(Long.valueOf(matrix.columns())) ? 1 : 0);
        if (matches < Math.min(lengths.size(), 2)) {
            System.err.println("kiln: warning: " + word + " is " + matrix.rows() + " x " + matrix.columns()
                    + ", but the other arrays have " + lengths + " elements or rows");
        }
    }

    /** A matrix fills three arguments if they can be rows, columns and values, and enough are left for the other ARGs. */
    private List<Given> spreadMatrices(List<TypeInfo> types) {
        List<Given> spread = new ArrayList<>();
        for (int i = 0; i < given.size(); i++) {
            Given each = given.get(i);
            List<TypeInfo> next = types.subList(Math.min(spread.size(), types.size()), types.size());
            boolean oneEach = next.size() == given.size() - i;
            if (each.input() instanceof Input.Matrix matrix && !oneEach && takesEntries(next)) {
                matrix.entries().forEach(part -> spread.add(new Given(each.word(), part)));
            } else {
                spread.add(each);
            }
        }
        return spread;
    }

    private static boolean takesEntries(List<TypeInfo> types) {
        return types.size() >= 3
                && types.subList(0, 3).stream().allMatch(type -> type.getShapeCount() == 1)
                && types.subList(0, 2).stream()
                        .allMatch(type -> type.getElementType().matches("u?i\\d+|index"));
    }

    private static Tensor fit(Given given, TypeInfo type, String argument) {
        String subject = given.word() + " cannot be " + argument + ", a " + type.getMlir() + ": ";
        if (type.getElementType().isEmpty()) {
            throw new Problem(subject + "no single array can stand for that type");
        }
        Tensor tensor;
        try {
            tensor = given.input().toTensor(type);
        } catch (IllegalArgumentException | IllegalStateException | ArithmeticException e) {
            throw new Problem(subject + e.getMessage() + ". Change the data, or the argument's type");
        }
        if (type.getShapeCount() == 1
                && tensor.shape().length == 2
                && (tensor.shape()[0] == 1 || tensor.shape()[1] == 1)) {
            // A single row or column stands for a vector.
            tensor = tensor.withShape(tensor.size());
        }
        long[] shape = tensor.shape();
        if (shape.length != type.getShapeCount()
                || IntStream.range(0, shape.length)
                        .anyMatch(i -> type.getShape(i) >= 0 && type.getShape(i) != shape[i])) {
            throw new Problem(
                    subject + (shape.length == 0 ? "it is a single number" : "its shape is " + Arrays.toString(shape)));
        }
        return tensor;
    }
}
