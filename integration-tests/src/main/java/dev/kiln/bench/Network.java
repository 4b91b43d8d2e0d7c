package dev.kiln.bench;

import dev.kiln.internal.Resources;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The programs of {@code dev/kiln/networks}, each with what it means in plain Java. {@code torch_networks.py} has their twins. */
enum Network {
    SOFTMAX,
    LAYER_NORM,
    MLP,
    ATTENTION,
    RESIDUAL_BLOCK,
    TRANSFORMER;

    /** A size, or a float constant. */
    private static final Pattern NUMBER = Pattern.compile("(?<!vector<)(?<=[<x\\[ ])[\\d.e-]+(?=[x,\\]]| : f32)");

    private static final int HEAD_WIDTH = 64;

    Workload workload() {
        return workload(text());
    }

    /** On seeded inputs, for this network's text, perhaps with other sizes. */
    Workload workload(String text) {
        List<Tensor> inputs = inputs(text);
        double[] expected = expected(inputs);
        return TensorFunction.of(text).workload(inputs, 0, i -> expected[i], 1);
    }

    /** With other sizes, each given as {@code OLD=NEW}. */
    String text(String changes) {
        Map<String, String> sizes = Pattern.compile("(\\S+)=(\\S+)")
                .matcher(changes)
                .results()
                .collect(Collectors.toMap(change -> change.group(1), change -> change.group(2)));
        return NUMBER.matcher(text()).replaceAll(number -> sizes.getOrDefault(number.group(), number.group()));
    }

    String text() {
        return Resources.text(Network.class, "/dev/kiln/networks/" + this + ".mlir");
    }

    /** For this network's text, perhaps with other sizes. */
    List<Tensor> inputs(String text) {
        List<TensorFunction.Operand> types = TensorFunction.of(text).inputs();
        return IntStream.range(0, types.size())
                .mapToObj(i -> input(types.get(i), i))
                .toList();
    }

    double[] expected(List<Tensor> inputs) {
        return evaluate(
                        inputs.stream().map(Matrix::of).iterator(),
                        inputs.getFirst().shape())
                .values();
    }

    /** From -1 to 1, but a weight is smaller, so that a layer's outputs are as large as its inputs. */
    private Tensor input(TensorFunction.Operand type, int position) {
        long[] shape = type.shape();
        long count = Arrays.stream(shape).reduce(1, Math::multiplyExact);
        boolean weight = position > 0 && shape.length > 1 && this != ATTENTION;
        double bound = weight ? Math.sqrt(3.0 * shape[shape.length - 1] / (double) count) : 1;
        double[] values =
                new SplittableRandom(position).doubles(count, -bound, bound).toArray();
        return Tensor.of(Type.mlir(type.element()), values).withShape(shape);
    }

    private Matrix evaluate(Iterator<Matrix> in, long[] shape) {
        Matrix x = in.next();
        return switch (this) {
            case SOFTMAX -> x.softmax();
            case LAYER_NORM -> x.layerNorm(in.next());
            case ATTENTION -> x.attention(in.next(), in.next(), (int) shape[1], HEAD_WIDTH);
            case RESIDUAL_BLOCK -> x.plus(convolve(convolve(x, in, (int) shape[1]), in, (int) shape[1]));
            case MLP, TRANSFORMER -> {
                while (in.hasNext()) {
                    x = this == MLP ? linear(x, in).map(Math::tanh) : transform(x, in, (int) shape[0]);
                }
                yield x;
            }
        };
    }

    private static Matrix linear(Matrix x, Iterator<Matrix> in) {
        return x.linear(in.next(), in.next());
    }

    private static Matrix convolve(Matrix x, Iterator<Matrix> in, int side) {
        return x.convolution(in.next(), side).times(in.next()).plus(in.next()).relu();
    }

    private static Matrix transform(Matrix x, Iterator<Matrix> in, int length) {
        Matrix normal = x.layerNorm(in.next());
        Matrix attended = linear(normal, in).attention(linear(normal, in), linear(normal, in), length, HEAD_WIDTH);
        Matrix middle = x.plus(linear(attended, in));
        return middle.plus(linear(linear(middle.layerNorm(in.next()), in).relu(), in));
    }

    /** Its file's name. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
