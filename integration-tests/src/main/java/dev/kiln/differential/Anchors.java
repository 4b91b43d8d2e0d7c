package dev.kiln.differential;

import dev.kiln.conformance.Convolution;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes the forms that have generators of their own: convolutions, windows, products of narrow types or of a few vectors, and
 * attention. Each makes its own tensors, and prints its result.
 */
final class Anchors {
    private final Scope scope;
    private final Draft draft;
    private final Numbers numbers;

    /** A tensor of any rank. */
    private record Array(String name, List<Size> sizes, String element) {
        String type() {
            return sizes.stream().map(size -> size + "x").collect(Collectors.joining("", "tensor<", element + ">"));
        }

        @Override
        public String toString() {
            return name + " : " + type();
        }
    }

    Anchors(Scope outer) {
        scope = outer.isolated(List.of());
        draft = scope.draft;
        numbers = scope.numbers;
    }

    void write() {
        print(draft.<Supplier<Array>>of(
                        this::convolution, this::convolution, this::window, this::product, this::attention)
                .get());
    }

    private Array convolution() {
        String type = draft.of("f16", "f16", "bf16", "i8", "f32");
        boolean isQuantized = type.equals("i8") && draft.oneIn(2);
        return slide(
                isQuantized
                        ? draft.of("conv_2d_nhwc_hwcf_q", "conv_2d_nhwc_fhwc_q", "conv_2d_nchw_fchw_q")
                        : draft.of(
                                "conv_1d_nwc_wcf",
                                "conv_1d_ncw_fcw",
                                "conv_2d_nhwc_hwcf",
                                "conv_2d_nhwc_fhwc",
                                "conv_2d_nchw_fchw",
                                "conv_2d_nhwgc_gfhwc",
                                "conv_2d_ngchw_gfchw",
                                "conv_3d_ndhwc_dhwcf"),
                type);
    }

    private Array window() {
        String op = draft.of(
                "depthwise_conv_1d_nwc_wc",
                "depthwise_conv_2d_nhwc_hwc",
                "depthwise_conv_2d_nhwc_hwcm",
                "depthwise_conv_2d_nchw_chw",
                "pooling_nhwc_max",
                "pooling_nchw_sum",
                "pooling_ndhwc_min");
        return slide(op, draft.of("f16", "f32", "i8", "f64"));
    }

    /** The op's name has its layouts, and {@link Convolution} their sizes. */
    private Array slide(String op, String type) {
        int padding = draft.below(3);
        int stride = draft.of(1, 1, 2);
        int dilation = draft.of(1, 1, 2);
        int most = op.contains("dhw") ? 3 : 9;
        var sizes = new HashMap<Character, Integer>();
        sizes.put('k', draft.of(1, 2, 3, 3));
        "ngm".chars().forEach(letter -> sizes.put((char) letter, 1 + draft.below(2)));
        "dhw".chars().forEach(letter -> sizes.put((char) letter, 5 + draft.below(most)));
        sizes.put('c', draft.of(3, 8, 16, 20, 32));
        sizes.put('f', draft.of(5, 16, 17, 24));
        String result = type.equals("i8") ? "i32" : type.equals("f64") ? type : "f32";
        var form = new Convolution(op, type, result, sizes, stride, dilation, padding, List.of());
        boolean hasDynamicBatch = draft.oneIn(3);
        Array input = pad(random(sizes(form.inputShape(), hasDynamicBatch), type), form);
        Array filter = random(sizes(form.filterShape(), false), type);
        Array output = start(sizes(form.outputShape(), hasDynamicBatch), result);
        boolean isQuantized = op.endsWith("_q");
        String name = draft.let(
                "linalg.%s {strides = dense<%d> : vector<%dxi64>, dilations = dense<%d> : vector<%3$dxi64>} ins(%s, %s%s : %s, %s%s) outs(%s) -> %s",
                op,
                stride,
                form.rank(),
                dilation,
                input.name,
                filter.name,
                isQuantized ? ", " + numbers.any("i32") + ", " + numbers.any("i32") : "",
                input.type(),
                filter.type(),
                isQuantized ? ", i32, i32" : "",
                output,
                output.type());
        return new Array(name, output.sizes, result);
    }

    private static List<Size> sizes(long[] shape, boolean isFirstDynamic) {
        return IntStream.range(0, shape.length)
                .mapToObj(i -> new Size((int) shape[i], i == 0 && isFirstDynamic))
                .toList();
    }

    private Array pad(Array input, Convolution form) {
        String value = draft.oneIn(2) ? numbers.constant(0, input.element) : numbers.any(input.element);
        var padded = new Array(
                draft.nextName(),
                sizes(form.paddedShape(), input.sizes.getFirst().dynamic()),
                input.element);
        draft.let("tensor.pad %s low[%s] high[%2$s] {", input.name, form.edges());
        draft.line(
                "^bb0(%s):",
                input.sizes.stream().map(_ -> draft.name() + ": index").collect(Collectors.joining(", ")));
        draft.line("tensor.yield %s : %s", value, input.element);
        draft.line("} : %s to %s", input.type(), padded.type());
        return padded;
    }

    /** Each operand may be transposed. */
    private Array product() {
        boolean hasVectors = draft.oneIn(3);
        String type = hasVectors ? draft.of("f16", "f32", "i8") : draft.of("i8", "i8", "f16");
        Size m = new Size(hasVectors ? draft.of(1, 2, 5, 11) : draft.of(16, 35, 48), draft.oneIn(4));
        Size n = Size.fixed(hasVectors ? 1032 : draft.of(16, 22, 80));
        Size k = Size.fixed(hasVectors ? 72 : draft.of(16, 37, 68, 144));
        return contract(
                "mn",
                start(List.of(m, n), type.equals("i8") ? "i32" : "f32"),
                draft.oneIn(2)
                        ? Map.entry("mk", random(List.of(m, k), type))
                        : Map.entry("km", random(List.of(k, m), type)),
                draft.oneIn(2)
                        ? Map.entry("kn", random(List.of(k, n), type))
                        : Map.entry("nk", random(List.of(n, k), type)));
    }

    /** Each array comes with the letters of its indices. */
    private Array contract(String letters, Array output, Map.Entry<String, Array> a, Map.Entry<String, Array> b) {
        String all = Stream.of((letters + a.getKey()).split("")).distinct().collect(Collectors.joining(", "));
        String maps = Stream.of(a.getKey(), b.getKey(), letters)
                .map(own -> "affine_map<(%s) -> (%s)>".formatted(all, String.join(", ", own.split(""))))
                .collect(Collectors.joining(", "));
        String name = draft.let(
                "linalg.contract indexing_maps = [%s] ins(%s, %s : %s, %s) outs(%s) -> %s",
                maps,
                a.getValue().name,
                b.getValue().name,
                a.getValue().type(),
                b.getValue().type(),
                output,
                output.type());
        return new Array(name, output.sizes, output.element);
    }

    /** Any two scores of a query differ by 128 or more, so one weight is 1 and the others are 0, in any order. */
    private Array attention() {
        String type = draft.of("f16", "bf16");
        Size heads = Size.fixed(1 + draft.below(2));
        Size queries = new Size(draft.of(1, 3, 17, 70), draft.oneIn(4));
        Size keys = new Size(queries.number() < 4 && draft.oneIn(2) ? 1030 : draft.of(5, 64, 131), draft.oneIn(4));
        Size size = Size.fixed(draft.of(16, 32, 40));
        Array products = contract(
                "hij",
                fill(List.of(heads, queries, keys), "f32", numbers.constant(0, "f32")),
                Map.entry("hid", random(List.of(heads, queries, size), type)),
                draft.oneIn(3)
                        ? Map.entry("hdj", random(List.of(heads, size, keys), type))
                        : Map.entry("hjd", random(List.of(heads, keys, size), type)));
        boolean isCausal = draft.oneIn(2);
        Array scores = map(List.of(products), "f32", elements -> score(elements.getFirst(), isCausal));
        Array maxima = reduce(scores, "maximumf", numbers.constant(-2_000_000_000, "f32"));
        Array powers = map(
                List.of(scores, maxima),
                "f32",
                elements -> draft.let(
                        "math.exp %s : f32",
                        numbers.binary("arith.subf", elements.getFirst(), elements.getLast(), "f32")));
        Array totals = reduce(powers, "addf", numbers.constant(0, "f32"));
        Array weights = map(
                List.of(powers, totals),
                type,
                elements -> numbers.convert(
                        numbers.binary("arith.divf", elements.getFirst(), elements.getLast(), "f32"), "f32", type));
        Size wide = Size.fixed(draft.of(8, 32, 72));
        return contract(
                "hie",
                start(List.of(heads, queries, wide), "f32"),
                Map.entry("hij", weights),
                Map.entry("hje", random(List.of(heads, keys, wide), type)));
    }

    private String score(String product, boolean isCausal) {
        String key = draft.let("linalg.index 2 : index");
        String place = draft.let("arith.sitofp %s : i32 to f32", numbers.convert(key, "index", "i32"));
        String rank = numbers.binary(
                "arith.addf",
                numbers.binary("arith.mulf", product, numbers.constant(2048, "f32"), "f32"),
                place,
                "f32");
        String score = numbers.binary("arith.mulf", rank, numbers.constant(128, "f32"), "f32");
        if (!isCausal) {
            return score;
        }
        String isSeen = draft.let("arith.cmpi ule, %s, %s : index", key, draft.let("linalg.index 1 : index"));
        return draft.let("arith.select %s, %s, %s : f32", isSeen, score, numbers.constant(-2_000_000_000, "f32"));
    }

    private Array reduce(Array input, String op, String start) {
        Array output = fill(input.sizes.subList(0, 2), input.element, start);
        return new Array(
                draft.let("linalg.reduce { arith.%s } ins(%s) outs(%s) dimensions = [2]", op, input, output),
                output.sizes,
                output.element);
    }

    private Array empty(List<Size> sizes, String element) {
        String dynamic = sizes.stream()
                .filter(Size::dynamic)
                .map(size -> size.value(draft))
                .collect(Collectors.joining(", "));
        var array = new Array(draft.nextName(), sizes, element);
        draft.let("tensor.empty(%s) : %s", dynamic, array.type());
        return array;
    }

    private Array fill(List<Size> sizes, String element, String value) {
        Array output = empty(sizes, element);
        return new Array(
                draft.let("linalg.fill ins(%s : %s) outs(%s) -> %s", value, element, output, output.type()),
                sizes,
                element);
    }

    private Array start(List<Size> sizes, String element) {
        return draft.oneIn(3) ? random(sizes, element) : fill(sizes, element, numbers.any(element));
    }

    /** Tame numbers. Most come through a call, so that they stay in memory. */
    private Array random(List<Size> sizes, String element) {
        if (draft.oneIn(6)) {
            return generate(sizes, element);
        }
        var array = new Array("", sizes, element);
        String function = "@" + draft.word();
        draft.declare(function, () -> {
            draft.line("func.func private %s() -> %s {", function, array.type());
            draft.line("return %s", generate(sizes, element));
            draft.line("}");
        });
        return new Array(draft.let("func.call %s() : () -> %s", function, array.type()), sizes, element);
    }

    private Array generate(List<Size> sizes, String element) {
        return generic(List.of(), empty(sizes, element), _ -> {
            String row = draft.index(0);
            for (int i = 0; i < sizes.size() - 1; i++) {
                row = numbers.binary(
                        "arith.addi",
                        numbers.binary("arith.muli", row, draft.index(5), "index"),
                        draft.let("linalg.index %d : index", i),
                        "index");
            }
            return numbers.from(row, draft.let("linalg.index %d : index", sizes.size() - 1), element);
        });
    }

    private Array map(List<Array> inputs, String element, Function<List<String>, String> body) {
        return generic(inputs, empty(inputs.getFirst().sizes, element), body);
    }

    /** An input of a lower rank has the output's first dimensions. */
    private Array generic(List<Array> inputs, Array output, Function<List<String>, String> body) {
        List<Array> all = Stream.concat(inputs.stream(), Stream.of(output)).toList();
        String name = draft.let(
                "linalg.generic {indexing_maps = [%s], iterator_types = [%s]} %s outs(%s) {",
                all.stream()
                        .map(each -> "affine_map<(%s) -> (%s)>".formatted(dimensions(output), dimensions(each)))
                        .collect(Collectors.joining(", ")),
                String.join(", ", Collections.nCopies(output.sizes.size(), "\"parallel\"")),
                inputs.isEmpty()
                        ? ""
                        : "ins(%s : %s)"
                                .formatted(
                                        inputs.stream().map(Array::name).collect(Collectors.joining(", ")),
                                        inputs.stream().map(Array::type).collect(Collectors.joining(", "))),
                output);
        List<String> elements = all.stream().map(_ -> draft.name()).toList();
        draft.line(
                "^bb0(%s):",
                IntStream.range(0, all.size())
                        .mapToObj(i -> elements.get(i) + ": " + all.get(i).element)
                        .collect(Collectors.joining(", ")));
        draft.line("linalg.yield %s : %s", body.apply(elements.subList(0, inputs.size())), output.element);
        draft.line("} -> %s", output.type());
        return new Array(name, output.sizes, output.element);
    }

    private static String dimensions(Array array) {
        return IntStream.range(0, array.sizes.size()).mapToObj(i -> "d" + i).collect(Collectors.joining(", "));
    }

    private void print(Array array) {
        int last = array.sizes.size() - 1;
        List<Size> slower = array.sizes.subList(0, last);
        var shape = new Shape(
                new Size(
                        slower.stream().mapToInt(Size::number).reduce(1, (a, b) -> a * b),
                        slower.stream().anyMatch(Size::dynamic)),
                array.sizes.getLast(),
                array.element);
        String name = last == 1
                ? array.name
                : draft.let(
                        "tensor.collapse_shape %s [%s, [%d]] : %s into %s",
                        array.name, IntStream.range(0, last).boxed().toList(), last, array.type(), shape.tensor());
        scope.print(Matrix.tensor(name, shape));
    }
}
