package dev.kiln.conformance;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One of linalg's named convolutions or poolings on a padded tensor, with what it means in plain Java. The op's name has the
 * layouts of its input and its filter.
 *
 * @param sizes of the input, by each letter of the layouts; {@code k} is the window's side
 * @param zeroPoints a quantized op's, or none. The first is the padding too
 */
public record Convolution(
        String op,
        String type,
        String result,
        Map<Character, Integer> sizes,
        int stride,
        int dilation,
        int padding,
        List<Integer> zeroPoints) {
    private static final String SPATIAL = "dhw";

    /** From words such as {@code conv_2d_nhwc_hwcf f16 f32 n=2 h=9 w=9 c=8 f=16 k=3 stride=2 padding=1 zeros=3:-2}. */
    public static Convolution of(String text) {
        List<String> words = List.of(text.split(" ", -1));
        Map<String, String> given = words.stream()
                .skip(3)
                .map(word -> word.split("=", -1))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        return new Convolution(
                words.get(0),
                words.get(1),
                words.get(2),
                given.entrySet().stream()
                        .filter(entry -> entry.getKey().length() == 1)
                        .collect(Collectors.toMap(
                                entry -> entry.getKey().charAt(0), entry -> Integer.valueOf(entry.getValue()))),
                Integer.parseInt(given.getOrDefault("stride", "1")),
                Integer.parseInt(given.getOrDefault("dilation", "1")),
                Integer.parseInt(given.getOrDefault("padding", "0")),
                Stream.ofNullable(given.get("zeros"))
                        .flatMap(zeros -> Stream.of(zeros.split(":", -1)))
                        .map(Integer::valueOf)
                        .toList());
    }

    private boolean pools() {
        return op.startsWith("pooling");
    }

    private List<String> layouts() {
        return List.of(op.replaceFirst("^(pooling|.*_\\dd)_", "").split("_", -1));
    }

    private String inputLayout() {
        return layouts().getFirst();
    }

    private String filterLayout() {
        return pools() ? inputLayout().replaceAll("[nc]", "") : layouts().get(1);
    }

    private String outputLayout() {
        return filterLayout().contains("f")
                ? inputLayout().replace('c', 'f')
                : inputLayout() + filterLayout().replaceAll("[^m]", "");
    }

    private int size(int letter) {
        return Objects.requireNonNull(sizes.get((char) letter));
    }

    private long[] shape(String layout, IntUnaryOperator spatial) {
        return layout.chars()
                .mapToLong(letter -> SPATIAL.indexOf(letter) < 0 ? size(letter) : spatial.applyAsInt(size(letter)))
                .toArray();
    }

    public long[] inputShape() {
        return shape(inputLayout(), side -> side);
    }

    public long[] paddedShape() {
        return shape(inputLayout(), side -> side + 2 * padding);
    }

    /** The padding of each dimension, with commas between. */
    public String edges() {
        return inputLayout()
                .chars()
                .mapToObj(letter -> SPATIAL.indexOf(letter) < 0 ? "0" : "" + padding)
                .collect(Collectors.joining(", "));
    }

    /** How many dimensions its window has. */
    public int rank() {
        return inputLayout().replaceAll("[^" + SPATIAL + "]", "").length();
    }

    public long[] filterShape() {
        return shape(filterLayout(), _ -> size('k'));
    }

    public long[] outputShape() {
        return shape(outputLayout(), side -> (side + 2 * padding - (size('k') - 1) * dilation - 1) / stride + 1);
    }

    private static String tensor(long[] shape, String element) {
        return Arrays.stream(shape)
                .mapToObj(size -> size + "x")
                .collect(Collectors.joining("", "tensor<", element + ">"));
    }

    private int paddingValue() {
        return zeroPoints.isEmpty() ? 0 : zeroPoints.getFirst();
    }

    /** A function {@code @main} of the input and the filter. */
    public String text() {
        String layout = inputLayout();
        return Kiln.fill(
                """
                func.func @main(%x: $INPUT, %w: $FILTER) -> $OUTPUT {
                  %padding = arith.constant $VALUE : $TYPE
                  %padded = tensor.pad %x low[$EDGES] high[$EDGES] {
                  ^bb0($INDICES):
                    tensor.yield %padding : $TYPE
                  } : $INPUT to $PADDED
                  %zero = arith.constant $START : $RESULT
                  %of_x = arith.constant $FIRST : i32
                  %of_w = arith.constant $SECOND : i32
                  %empty = tensor.empty() : $OUTPUT
                  %zeros = linalg.fill ins(%zero : $RESULT) outs(%empty : $OUTPUT) -> $OUTPUT
                  %y = linalg.$OP {strides = dense<$STRIDE> : vector<$RANKxi64>, dilations = dense<$DILATION> : vector<$RANKxi64>}
                      ins(%padded, %w$POINTS : $PADDED, $FILTER$OF_POINTS) outs(%zeros : $OUTPUT) -> $OUTPUT
                  return %y : $OUTPUT
                }
                """,
                "INPUT",
                tensor(inputShape(), type),
                "FILTER",
                tensor(filterShape(), type),
                "OUTPUT",
                tensor(outputShape(), result),
                "PADDED",
                tensor(paddedShape(), type),
                "VALUE",
                paddingValue() + (Data.isFloat(type) ? ".0" : ""),
                "START",
                Data.isFloat(result) ? "0.0" : "0",
                "EDGES",
                edges(),
                "INDICES",
                layout.chars()
                        .mapToObj(letter -> "%i" + (char) letter + ": index")
                        .collect(Collectors.joining(", ")),
                "TYPE",
                type,
                "RESULT",
                result,
                "FIRST",
                paddingValue(),
                "SECOND",
                zeroPoints.isEmpty() ? 0 : zeroPoints.getLast(),
                "OP",
                op,
                "STRIDE",
                stride,
                "DILATION",
                dilation,
                "RANK",
                rank(),
                "POINTS",
                zeroPoints.isEmpty() ? "" : ", %of_x, %of_w",
                "OF_POINTS",
                zeroPoints.isEmpty() ? "" : ", i32, i32");
    }

    /** The letters that each output gathers over. */
    private String windowLayout() {
        return filterLayout().replaceAll(filterLayout().contains("f") ? "[fg]" : "[cm]", "");
    }

    /** How many terms each output has. */
    public int terms() {
        return Data.count(shape(windowLayout(), _ -> size('k')));
    }

    /** Gives each element of the output, by its position. */
    public IntToDoubleFunction of(double[] input, double[] filter) {
        String inputLayout = inputLayout();
        String filterLayout = filterLayout();
        String outputLayout = outputLayout();
        long[] inputShape = inputShape();
        long[] filterShape = filterShape();
        long[] outputShape = outputShape();
        List<int[]> taps = IntStream.range(0, terms())
                .mapToObj(tap -> place(tap, windowLayout(), shape(windowLayout(), _ -> size('k'))))
                .toList();
        int filterZero = zeroPoints.isEmpty() ? 0 : zeroPoints.getLast();
        boolean pools = pools();
        boolean takesMaximum = op.endsWith("max");
        return position -> {
            int[] out = place(position, outputLayout, outputShape);
            double total = 0;
            for (int[] tap : taps) {
                int from = position(
                        inputLayout,
                        inputShape,
                        letter -> SPATIAL.indexOf(letter) < 0
                                ? out[letter] + tap[letter]
                                : out[letter] * stride + tap[letter] * dilation - padding);
                double x = from < 0 ? 0 : input[from] - paddingValue();
                double w = pools
                        ? 1
                        : filter[
                                        position(
                                                filterLayout,
                                                filterShape,
                                                letter ->
                                                        tap[letter] + (SPATIAL.indexOf(letter) < 0 ? out[letter] : 0))]
                                - filterZero;
                total = takesMaximum ? Math.max(total, x) : total + x * w;
            }
            return total;
        };
    }

    /** By each letter, the index that an element has along it; 0 for the other letters. */
    private static int[] place(int position, String layout, long[] shape) {
        int[] place = new int['z'];
        long rest = position;
        for (int i = shape.length - 1; i >= 0; i--) {
            place[layout.charAt(i)] = (int) (rest % shape[i]);
            rest /= shape[i];
        }
        return place;
    }

    /** Negative if the place is outside. */
    private static int position(String layout, long[] shape, IntUnaryOperator place) {
        long position = 0;
        for (int i = 0; i < shape.length; i++) {
            int index = place.applyAsInt(layout.charAt(i));
            if (index < 0 || index >= shape[i]) {
                return -1;
            }
            position = position * shape[i] + index;
        }
        return (int) position;
    }

    /** Requires Java's values, on small whole numbers. */
    void check(Random random, Runner runner) {
        int limit = type.equals("i8") ? Byte.MAX_VALUE : 2;
        Tensor input = Data.whole(random, limit, type, inputShape());
        Tensor filter = Data.whole(random, limit, type, filterShape());
        Data.assertValues(
                runner.run(Program.forText(text()), input, filter).result(0),
                Data.table(Data.count(outputShape()), of(Data.elements(input), Data.elements(filter))));
    }
}
