package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Attention as an exporter takes it apart, with what it means in plain Java.
 *
 * @param group how many heads share their keys and values
 * @param isDynamic whether the program leaves the numbers of queries and keys open
 */
public record Attention(
        String type, int heads, int group, int queries, int keys, int size, Mask mask, boolean isDynamic) {
    public enum Mask {
        NONE(""),
        /** The last query sees all keys. */
        CAUSAL("""
            %last = arith.addi %i, %lead : index
            %seen = arith.cmpi sle, %j, %last : index
            %masked = arith.select %seen, %scaled, %lowest : f32"""),
        /** Each query sees only the keys near it, and the others score only a little lower. */
        FAINT("""
            %c40 = arith.constant 40 : index
            %faint = arith.constant -3.0 : f32
            %distance = arith.subi %i, %j : index
            %unseen = arith.cmpi uge, %distance, %c40 : index
            %masked = arith.select %unseen, %faint, %scaled : f32"""),
        /** A causal mask in memory, with a bias. */
        ADDED("%masked = arith.addf %scaled, %bias : f32");

        private final String code;

        Mask(String code) {
            this.code = code;
        }
    }

    private static final String TEXT = """
        #each = affine_map<(h, i, j) -> (h, i, j)>
        #row = affine_map<(h, i, j) -> (h, i)>
        !S = tensor<$HEADSx$QUERIESx$KEYSxf32>
        !R = tensor<$HEADSx$QUERIESxf32>
        !Q = tensor<$HEADSx$QUERIESx$SIZEx$TYPE>
        !K = tensor<$SHAREDx$KEYSx$SIZEx$TYPE>
        !Wide = tensor<$SHAREDx$GROUPx$KEYSx$SIZEx$TYPE>
        !All = tensor<$HEADSx$KEYSx$SIZEx$TYPE>
        !P = tensor<$HEADSx$QUERIESx$KEYSx$TYPE>
        !O = tensor<$HEADSx$QUERIESx$SIZExf32>
        func.func @main(%q: tensor<$HEADSx$QUERIESx$SIZEx$TYPE>, %k: tensor<$SHAREDx$KEYSx$SIZEx$TYPE>,
            %v: tensor<$SHAREDx$KEYSx$SIZEx$TYPE>, %biases: tensor<$BIASES>) -> tensor<$HEADSx$QUERIESx$SIZEx$TYPE> {
          %c1 = arith.constant 1 : index
          %zero = arith.constant 0.0 : f32
          %lowest = arith.constant 0xFF800000 : f32
          %scale = arith.constant $SCALE : f32
          %m = tensor.dim %q, %c1 : !Q
          %n = tensor.dim %k, %c1 : !K
          %lead = arith.subi %n, %m : index
          %wide = tensor.empty($N) : !Wide
          %wide_k = linalg.broadcast ins(%k : !K) outs(%wide : !Wide) dimensions = [1]
          %wide_v = linalg.broadcast ins(%v : !K) outs(%wide : !Wide) dimensions = [1]
          %keys = tensor.collapse_shape %wide_k [[0, 1], [2], [3]] : !Wide into !All
          %values = tensor.collapse_shape %wide_v [[0, 1], [2], [3]] : !Wide into !All
          %square = tensor.empty($BOTH) : !S
          %zeros = linalg.fill ins(%zero : f32) outs(%square : !S) -> !S
          %products = linalg.batch_matmul indexing_maps = [affine_map<(h, i, j, d) -> (h, i, d)>,
                  affine_map<(h, i, j, d) -> (h, j, d)>, affine_map<(h, i, j, d) -> (h, i, j)>]
              ins(%q, %keys : !Q, !All) outs(%zeros : !S) -> !S
          %scores = linalg.generic {indexing_maps = [#each, affine_map<(h, i, j) -> ($BIAS)>, #each],
                                    iterator_types = ["parallel", "parallel", "parallel"]}
              ins(%products, %biases : !S, tensor<$BIASES>) outs(%square : !S) {
          ^bb0(%product: f32, %bias: f32, %_: f32):
            %i = linalg.index 1 : index
            %j = linalg.index 2 : index
            %scaled = arith.mulf %product, %scale : f32
            $MASK
            linalg.yield $SCORE : f32
          } -> !S
          %line = tensor.empty($M) : !R
          %lows = linalg.fill ins(%lowest : f32) outs(%line : !R) -> !R
          %maxima = linalg.reduce { arith.maximumf } ins(%scores : !S) outs(%lows : !R) dimensions = [2]
          %powers = linalg.generic {indexing_maps = [#each, #row, #each], iterator_types = ["parallel", "parallel", "parallel"]}
              ins(%scores, %maxima : !S, !R) outs(%square : !S) {
          ^bb0(%score: f32, %maximum: f32, %_: f32):
            %below = arith.subf %score, %maximum : f32
            %power = math.exp %below : f32
            linalg.yield %power : f32
          } -> !S
          %nothing = linalg.fill ins(%zero : f32) outs(%line : !R) -> !R
          %totals = linalg.reduce { arith.addf } ins(%powers : !S) outs(%nothing : !R) dimensions = [2]
          %halves = tensor.empty($BOTH) : !P
          %weights = linalg.generic {indexing_maps = [#each, #row, #each], iterator_types = ["parallel", "parallel", "parallel"]}
              ins(%powers, %totals : !S, !R) outs(%halves : !P) {
          ^bb0(%power: f32, %total: f32, %_: $TYPE):
            %weight = arith.divf %power, %total : f32
            %half = arith.truncf %weight : f32 to $TYPE
            linalg.yield %half : $TYPE
          } -> !P
          %empty = tensor.empty($M) : !O
          %start = linalg.fill ins(%zero : f32) outs(%empty : !O) -> !O
          %sums = linalg.batch_matmul ins(%weights, %values : !P, !All) outs(%start : !O) -> !O
          %out = arith.truncf %sums : !O to !Q
          return %out : !Q
        }
        """;

    /** From words such as {@code f16 4 2 70 130 64 CAUSAL static}, in the order of the fields. */
    public static Attention of(String text) {
        List<String> words = List.of(text.split(" ", -1));
        int[] sizes = words.subList(1, 6).stream().mapToInt(Integer::parseInt).toArray();
        return new Attention(
                words.getFirst(),
                sizes[0],
                sizes[1],
                sizes[2],
                sizes[3],
                sizes[4],
                Mask.valueOf(words.get(6)),
                words.getLast().equals("dynamic"));
    }

    private float scale() {
        return (float) (1 / Math.sqrt(size));
    }

    /** A function {@code @main} of the {@link #inputs}. */
    public String text() {
        return Kiln.fill(
                TEXT,
                "BIASES",
                mask == Mask.ADDED ? "$QUERIESx$KEYSxf32" : "f32",
                "BIAS",
                mask == Mask.ADDED ? "i, j" : "",
                "HEADS",
                heads,
                "SHARED",
                heads / group,
                "GROUP",
                group,
                "QUERIES",
                isDynamic ? "?" : queries,
                "KEYS",
                isDynamic ? "?" : keys,
                "SIZE",
                size,
                "TYPE",
                type,
                "SCALE",
                scale(),
                "MASK",
                mask.code,
                "SCORE",
                mask == Mask.NONE ? "%scaled" : "%masked",
                "BOTH",
                isDynamic ? "%m, %n" : "",
                "M",
                isDynamic ? "%m" : "",
                "N",
                isDynamic ? "%n" : "");
    }

    /** The queries, keys and values, and a bias for each score, or an unused one. Queries are large, so that weights differ. */
    public List<Tensor> inputs(Random random) {
        return List.of(
                tensor(
                        type,
                        random.doubles((long) heads * queries * size, -6, 6).toArray(),
                        heads,
                        queries,
                        size),
                reals(random, type, heads / group, keys, size),
                reals(random, type, heads / group, keys, size),
                mask == Mask.ADDED
                        ? tensor(
                                "f32",
                                table(
                                        queries * keys,
                                        i -> isCausal(i / keys, i % keys) ? random.nextDouble() : -Float.MAX_VALUE),
                                queries,
                                keys)
                        : Tensor.scalar(Type.f32, 0.0));
    }

    private boolean isCausal(int query, int key) {
        return key <= query + keys - queries;
    }

    /** Gives each element of the output, by its position. It is quickest for one query after another. */
    public IntToDoubleFunction of(List<Tensor> inputs) {
        List<double[]> numbers = inputs.stream().map(Data::elements).toList();
        var weights = new HashMap<Integer, double[]>();
        return position -> {
            int row = position / size;
            weights.keySet().retainAll(Set.of(row));
            double[] own = weights.computeIfAbsent(row, _ -> weights(numbers, row));
            int first = row / queries / group * keys * size + position % size;
            return IntStream.range(0, keys)
                    .mapToDouble(key -> own[key] * numbers.get(2)[first + key * size])
                    .sum();
        };
    }

    private double[] weights(List<double[]> numbers, int row) {
        int query = row % queries;
        int first = row / queries / group * keys;
        double[] scores = table(keys, key -> {
            double product = 0;
            for (int i = 0; i < size; i++) {
                product += numbers.get(0)[row * size + i] * numbers.get(1)[(first + key) * size + i];
            }
            double scaled = product * scale();
            return switch (mask) {
                case NONE -> scaled;
                case CAUSAL -> isCausal(query, key) ? scaled : Double.NEGATIVE_INFINITY;
                case FAINT -> key <= query && query - key < 40 ? scaled : -3;
                case ADDED -> scaled + numbers.get(3)[query * keys + key];
            };
        });
        double highest = Arrays.stream(scores).max().orElse(0);
        double[] powers = table(keys, key -> Math.exp(scores[key] - highest));
        double total = Arrays.stream(powers).sum();
        return table(keys, key -> powers[key] / total);
    }

    /** Requires Java's values but for the rounding of weights and results, and returns the bytes of the arguments and the result. */
    long check(Random random, Runner runner) {
        List<Tensor> inputs = inputs(random);
        Tensor result = runner.run(Program.forText(text()), inputs.toArray(Tensor[]::new))
                .result(0);
        assertClose(result, table(heads * queries * size, of(inputs)), type.equals("f16") ? 1e-3 : 8e-3);
        return Stream.concat(inputs.stream(), Stream.of(result))
                .mapToLong(each -> each.bytes().remaining())
                .sum();
    }
}
