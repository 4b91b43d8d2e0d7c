package dev.kiln.bench;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A program whose {@code @main} takes tensors of static sizes, and returns one. */
record TensorFunction(String text, List<Operand> inputs, Operand result) {
    /** {@code sizes} has an "x" after each. */
    record Operand(String sizes, String element) {
        long[] shape() {
            return Pattern.compile("x")
                    .splitAsStream(sizes)
                    .filter(size -> !size.isEmpty())
                    .mapToLong(Long::parseLong)
                    .toArray();
        }

        @Override
        public String toString() {
            return "tensor<" + sizes + element + ">";
        }
    }

    private static final Pattern TENSOR = Pattern.compile("tensor<((?:\\d+x)*)(\\w+)>");

    /** It keeps only the last turn's result, so that a turn has no copy. */
    private static String turns(Object... parts) {
        return """
        func.func @main(%1$s, %%out: memref<%4$sf32>, %%turns: index) {
          %%c1 = arith.constant 1 : index
          %%last = arith.subi %%turns, %%c1 : index
          affine.for %%turn = 0 to %%turns {
            %%result = func.call @network(%2$s) : (%3$s) -> %5$s
            %%is_last = arith.cmpi eq, %%turn, %%last : index
            scf.if %%is_last {
              %%floats = tosa.cast %%result : (%5$s) -> tensor<%4$sf32>
              bufferization.materialize_in_destination %%floats in writable %%out
                  : (tensor<%4$sf32>, memref<%4$sf32>) -> ()
            }
          }
          return
        }
        """.formatted(parts);
    }

    static TensorFunction of(String text) {
        int start = text.indexOf("@main(");
        List<Operand> types = TENSOR.matcher(text.substring(start, text.indexOf('{', start)))
                .results()
                .map(type -> new Operand(type.group(1), type.group(2)))
                .toList();
        return new TensorFunction(text, types.subList(0, types.size() - 1), types.getLast());
    }

    /** A function of f16 is as exact as its largest outputs, so those set the scale of the check. */
    Workload workload(List<Tensor> given, double amount, IntToDoubleFunction expected, int spacing) {
        int count = Math.toIntExact(Arrays.stream(result.shape()).reduce(1, Math::multiplyExact));
        var arguments = new ArrayList<>(given);
        arguments.add(Tensor.of(new float[count]).withShape(result.shape()));
        String parameters = IntStream.range(0, inputs.size())
                .mapToObj(i -> "%in" + i + ": " + inputs.get(i))
                .collect(Collectors.joining(", "));
        String turns = turns(
                parameters,
                parameters.replaceAll(": [^,]*", ""),
                parameters.replaceAll("%\\w+: ", ""),
                result.sizes,
                result);
        return new Workload(
                Program.forText(text.replace("func.func @main(", "func.func private @network(") + turns),
                arguments,
                amount,
                expected,
                false,
                spacing,
                IntStream.iterate(0, i -> i < count, i -> i + spacing)
                        .mapToDouble(i -> Math.abs(expected.applyAsDouble(i)))
                        .max()
                        .orElseThrow());
    }
}
