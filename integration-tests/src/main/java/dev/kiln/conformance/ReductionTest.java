package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code affine.parallel} with reductions. Inputs are such that the exact answer is the same in any order. */
class ReductionTest extends OnEachDevice {
    private static final int[] SIZES = {0, 1, 3, 33, 1000, 70_001};
    private static final List<String> FLOAT_KINDS =
            List.of("addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf");
    private static final List<String> INTEGER_KINDS =
            List.of("addi", "muli", "andi", "ori", "xori", "maxs", "mins", "maxu", "minu");

    private static final String REDUCE = """
        func.func @main(%x: memref<?x$T>) -> $T {
          %c0 = arith.constant 0 : index
          %n = memref.dim %x, %c0 : memref<?x$T>
          %r = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("$KIND") -> $T {
            %v = affine.load %x[%i] : memref<?x$T>
            affine.yield %v : $T
          }
          return %r : $T
        }
        """;

    @ParameterizedTest
    @ValueSource(strings = {"f32", "f64", "f16", "bf16"})
    void reduce_everyFloatKind_matchesJava(String type) {
        for (String kind : FLOAT_KINDS) {
            for (int n : SIZES) {
                Tensor x = tensor(type, floatInput(kind, type, n));
                assertThat(reduce(kind, x).toDouble() + 0.0)
                        .as("%s of %d", kind, n)
                        .isEqualTo(Double.valueOf(floatReference(kind, elements(x)) + 0.0));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"maximumf", "minimumf", "maxnumf", "minnumf"})
    void reduce_aNanAmongTheValues_spreadsOrIsIgnoredAsTheKindSays(String kind) {
        double[] values = elements(reals(random, "f32", 3000));
        values[random.nextInt(values.length)] = Double.NaN;
        assertValues(reduce(kind, tensor("f32", values)), floatReference(kind, values));
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 16, 32, 64})
    void reduce_everyIntegerKind_matchesJava(int bits) {
        for (String kind : INTEGER_KINDS) {
            for (int n : SIZES) {
                long[] x = Arrays.stream(integerInput(kind, bits, n))
                        .map(value -> signed(value, bits))
                        .toArray();
                assertThat(reduce(kind, Tensor.of(Type.mlir("i" + bits), x)).toLong())
                        .as("%s of %d", kind, n)
                        .isEqualTo(signed(integerReference(kind, bits, x), bits));
            }
        }
    }

    @Test
    void reduce_booleans_giveAllAndAny() {
        boolean[] x = new boolean[777];
        assertThat(reduce("ori", Tensor.of(x)).toLong()).isZero();
        x[500] = true;
        assertThat(reduce("ori", Tensor.of(x)).toLong()).isOne();
        assertThat(reduce("andi", Tensor.of(x)).toLong()).isZero();
        Arrays.fill(x, true);
        assertThat(reduce("andi", Tensor.of(x)).toLong()).isOne();
    }

    @Test
    void reduce_unsignedType_asMlirsOwnVerifierWants() {
        long[] x = random.longs(999, 0, 1L << 32).toArray();
        assertThat(reduce("maxu", Tensor.of(Type.ui32, x)).toLong())
                .isEqualTo(Arrays.stream(x).max().orElseThrow());
        assertThat(reduce("minu", Tensor.of(Type.ui32, x)).toLong())
                .isEqualTo(Arrays.stream(x).min().orElseThrow());
    }

    @Test
    void reduce_sumThatRounds_givesTheSameBitsOnEveryRun() {
        Tensor x = reals(random, "f32", 1_000_003);
        Tensor first = reduce("addf", x);
        assertThat(first.toDouble()).isCloseTo(Arrays.stream(elements(x)).sum(), within(0.05));
        for (int again = 0; again < 4; again++) {
            assertThat(reduce("addf", x)).isEqualTo(first);
        }
    }

    @Test
    void reduce_severalResultsWithStepsAndAStore_givesThemAll() {
        Program program = mlir("""
            func.func @main(%x: memref<50x70xf64>, %y: memref<50x70xf64>) -> (f64, i32, f64) {
              %one = arith.constant 1 : i32
              %r:3 = affine.parallel (%i, %j) = (1, 0) to (50, 70) step (2, 1)
                  reduce ("addf", "addi", "minimumf") -> (f64, i32, f64) {
                %v = affine.load %x[%i, %j] : memref<50x70xf64>
                affine.store %v, %y[%i, %j] : memref<50x70xf64>
                affine.yield %v, %one, %v : f64, i32, f64
              }
              return %r#0, %r#1, %r#2 : f64, i32, f64
            }""");
        Tensor x = whole(random, 1_000_000, "f64", 50, 70);
        double[] in = elements(x);
        double[] oddRows = table(in.length, i -> i / 70 % 2 == 1 ? in[i] : Double.NaN);
        var visited = Arrays.stream(oddRows).filter(Double::isFinite).summaryStatistics();

        RunResult run = runOffloaded(program, x, poisoned("f64", 50, 70));

        assertValues(run.result(0), visited.getSum());
        assertValues(run.result(1), 25 * 70);
        assertValues(run.result(2), visited.getMin());
        assertValues(run.argument(1), oddRows);
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "70, 45", "3, 3000", "0, 4", "4, 0"})
    void reduce_nestedWithDependentBounds_givesRowSumsAndTheirTotal(int rows, int columns) {
        Program program = mlir("""
            func.func @main(%x: memref<?x?xi64>, %sums: memref<?xi64>, %n: index, %m: index) -> i64 {
              %total = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addi") -> i64 {
                %sum = affine.parallel (%j) = (%i) to (symbol(%m)) reduce ("addi") -> i64 {
                  %v = affine.load %x[%i, %j] : memref<?x?xi64>
                  affine.yield %v : i64
                }
                affine.store %sum, %sums[%i] : memref<?xi64>
                affine.yield %sum : i64
              }
              return %total : i64
            }""");
        Tensor x = whole(random, 1_000_000, "i64", rows, columns);
        double[] in = elements(x);
        double[] sums = table(
                rows,
                i -> IntStream.range(i, columns)
                        .mapToDouble(j -> in[i * columns + j])
                        .sum());

        RunResult run = runOffloaded(program, x, poisoned("i64", rows), size(rows), size(columns));

        assertValues(run.argument(1), sums);
        assertValues(run.result(0), Arrays.stream(sums).sum());
    }

    @Test
    void reduce_inAHostLoop_feedsTheNextKernelAndStartsAfreshEachTurn() {
        Program program = mlir("""
            func.func @main(%x: memref<300xi64>) {
              affine.for %turn = 0 to 3 {
                %sum = affine.parallel (%i) = (0) to (300) reduce ("addi") -> i64 {
                  %v = affine.load %x[%i] : memref<300xi64>
                  affine.yield %v : i64
                }
                affine.parallel (%i) = (0) to (300) {
                  %v = affine.load %x[%i] : memref<300xi64>
                  %less = arith.subi %v, %sum : i64
                  affine.store %less, %x[%i] : memref<300xi64>
                }
              }
              return
            }""");
        Tensor x = whole(random, 100, "i64", 300);
        double[] expected = elements(x);
        for (int turn = 0; turn < 3; turn++) {
            double sum = Arrays.stream(expected).sum();
            Arrays.setAll(expected, i -> expected[i] - sum);
        }
        assertValues(runOffloaded(program, x).argument(0), expected);
    }

    @Test
    void reduce_assign_isRefusedAtTheOp() {
        Program program = mlir(REDUCE, "KIND", "assign", "T", "f32");
        assertPointsAt(
                refused("UNSUPPORTED_PROGRAM", () -> Kiln.CLIENT.compile(program), "assign"),
                program,
                "affine.parallel");
    }

    @Test
    void reduce_kindThatDoesNotFitTheType_isRefusedAtTheOp() {
        Program program = mlir(REDUCE, "KIND", "maxs", "T", "f32");
        assertPointsAt(refused("INVALID_PROGRAM", () -> Kiln.CLIENT.compile(program)), program, "affine.parallel");
    }

    private Tensor reduce(String kind, Tensor x) {
        return runOffloaded(mlir(REDUCE, "KIND", kind, "T", x.elementType()), x).result(0);
    }

    /** Maxima are of negative numbers and minima of positive ones, so that a start at 0 shows. */
    private double[] floatInput(String kind, String type, int n) {
        boolean narrow = type.endsWith("16");
        return table(n, i -> switch (kind) {
            case "addf" -> narrow && random.nextInt(n) >= 20 ? 0 : random.nextInt(-3, 4);
            case "mulf" -> (random.nextBoolean() ? 1 : -1) * (i % (n / 5 + 1) == 0 ? 2 : 1);
            default -> (kind.startsWith("max") ? -1 : 1) * random.nextDouble(1, 1000);
        });
    }

    private static double floatReference(String kind, double[] x) {
        DoubleStream numbers = Arrays.stream(x);
        return switch (kind) {
            case "addf" -> numbers.sum();
            case "mulf" -> numbers.reduce(1, (a, b) -> a * b);
            case "maximumf" -> numbers.reduce(Double.NEGATIVE_INFINITY, Math::max);
            case "minimumf" -> numbers.reduce(Double.POSITIVE_INFINITY, Math::min);
            case "maxnumf" -> numbers.filter(v -> !Double.isNaN(v)).max().orElse(Double.NaN);
            default -> numbers.filter(v -> !Double.isNaN(v)).min().orElse(Double.NaN);
        };
    }

    /** Most inputs would drive a product, an "and" or an "or" to a value that no further element changes. */
    private long[] integerInput(String kind, int bits, int n) {
        return LongStream.range(0, n)
                .map(i -> switch (kind) {
                    case "muli" -> random.nextLong() | 1;
                    case "andi" -> random.nextInt(n) < 4 ? ~(1L << random.nextInt(bits)) : -1;
                    case "ori" -> random.nextInt(n) < 4 ? 1L << random.nextInt(bits) : 0;
                    default -> random.nextLong();
                })
                .toArray();
    }

    /** Sign extension keeps the unsigned order, so the values need no mask. */
    private static long integerReference(String kind, int bits, long[] x) {
        LongStream numbers = Arrays.stream(x);
        return switch (kind) {
            case "addi" -> numbers.sum();
            case "muli" -> numbers.reduce(1, (a, b) -> a * b);
            case "andi" -> numbers.reduce(-1, (a, b) -> a & b);
            case "ori" -> numbers.reduce(0, (a, b) -> a | b);
            case "xori" -> numbers.reduce(0, (a, b) -> a ^ b);
            case "maxs" -> numbers.reduce(-1L << (bits - 1), Math::max);
            case "mins" -> numbers.reduce(~(-1L << (bits - 1)), Math::min);
            case "maxu" -> numbers.reduce(0, (a, b) -> Long.compareUnsigned(a, b) > 0 ? a : b);
            default -> numbers.reduce(-1, (a, b) -> Long.compareUnsigned(a, b) < 0 ? a : b);
        };
    }

    private static long signed(long value, int bits) {
        return value << (Long.SIZE - bits) >> (Long.SIZE - bits);
    }
}
