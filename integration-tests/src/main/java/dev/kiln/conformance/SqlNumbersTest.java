package dev.kiln.conformance;

import static dev.kiln.conformance.Columns.column;
import static dev.kiln.conformance.Columns.function;
import static dev.kiln.conformance.Columns.longs;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.i128;
import static dev.kiln.sdk.Type.i16;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.i8;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.SuiteSettings;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** i128, checked arithmetic, reductions of several values, and bitmaps. */
class SqlNumbersTest extends OnRows {
    private static final Map<String, BinaryOperator<Value>> CHECKED = Map.of(
            "add", Value::plusExact,
            "sub", Value::minusExact,
            "mul", Value::timesExact,
            "div", Value::dividedByExact,
            "rem", Value::remainderExact);
    private static final Map<String, BinaryOperator<BigInteger>> EXACT = Map.of(
            "add", BigInteger::add,
            "sub", BigInteger::subtract,
            "mul", BigInteger::multiply,
            "div", BigInteger::divide,
            "rem", BigInteger::remainder);

    private BigInteger[] integers(int count, int bits) {
        return Stream.generate(() -> new BigInteger(1 + random.nextInt(bits - 1), random))
                .map(number -> random.nextBoolean() ? number.not() : number.or(BigInteger.ONE))
                .limit(count)
                .toArray(BigInteger[]::new);
    }

    @Test
    void i128_inLoopsAndReductions_runsInKernels() {
        Program program = function(List.of(i128, i128), f -> {
            Value x = column(f, i128);
            Value y = column(f, i128);
            Value scale = f.addArgument(i128);
            Value quotients = column(f, i128);
            Value reals = column(f, f64);
            f.parallel(x.size(), (_, i) -> {
                quotients.set(
                        i,
                        x.at(i)
                                .dividedBy(y.at(i))
                                .plus(x.at(i).remainder(scale))
                                .plus(x.at(i).dividedBy(100))
                                .plus(i.to(i128).times(scale).dividedBy(16)));
                reals.set(i, x.at(i).to(f64));
            });
            return f.rows(x.size()).reduce(Aggregate.sum(x::at), Aggregate.min(y::at));
        });
        int rows = 3001;
        BigInteger[] x = integers(rows, 114);
        BigInteger[] y = integers(rows, 128);
        BigInteger scale = BigInteger.TEN.pow(21);

        for (RunResult result : runBoth(
                program,
                Tensor.of(i128, x),
                Tensor.of(i128, y),
                Tensor.of(i128, new BigInteger[] {scale}).withShape(),
                poisoned("i128", rows),
                poisoned("f64", rows))) {
            assertThat(result.result(0).toBigInteger())
                    .isEqualTo(Arrays.stream(x).reduce(BigInteger.ZERO, BigInteger::add));
            assertThat(result.result(1).toBigInteger()).isEqualTo(Collections.min(List.of(y)));
            assertThat(result.argument(3).toBigIntegerArray())
                    .isEqualTo(IntStream.range(0, rows)
                            .mapToObj(i -> x[i].divide(y[i])
                                    .add(x[i].remainder(scale))
                                    .add(x[i].divide(BigInteger.valueOf(100)))
                                    .add(scale.multiply(BigInteger.valueOf(i)).shiftRight(4)))
                            .toArray());
            assertValues(result.argument(4), table(rows, i -> x[i].doubleValue()));
        }
    }

    @Test
    void i128_inTensors_isSummedAlongRows() {
        Program program = mlir("""
                func.func @main(%x: tensor<?x?xi128>, %start: tensor<?xi128>) -> tensor<?xi128> {
                  %sums = linalg.reduce { arith.addi } ins(%x : tensor<?x?xi128>) outs(%start : tensor<?xi128>) dimensions = [1]
                  return %sums : tensor<?xi128>
                }""");
        BigInteger[] x = integers(5 * 700, 110);

        assertThat(runOffloaded(program, Tensor.of(i128, x).withShape(5, 700), Tensor.of(i128, new long[5]))
                        .result(0)
                        .toBigIntegerArray())
                .isEqualTo(IntStream.range(0, 5)
                        .mapToObj(row ->
                                Arrays.stream(x, row * 700, row * 700 + 700).reduce(BigInteger.ZERO, BigInteger::add))
                        .toArray());
    }

    @ParameterizedTest
    @CsvSource({"add, 8", "sub, 64", "mul, 32", "mul, 128", "div, 128", "rem, 32"})
    void checked_numbersNearTheLimits_failAtTheFirstRowThatJavaCannotHold(String op, int bits) {
        Type type = Type.integer(bits);
        Program program = function(List.of(), f -> {
            Value a = column(f, type);
            Value b = column(f, type);
            f.parallel(
                    a.size(),
                    (_, i) -> a.set(i, Objects.requireNonNull(CHECKED.get(op)).apply(a.at(i), b.at(i))));
            return List.of();
        });
        BigInteger least = BigInteger.ONE.shiftLeft(bits - 1).negate();
        List<BigInteger> numbers = Stream.concat(
                        Stream.of(least, least.not(), BigInteger.ZERO, BigInteger.ONE, BigInteger.ONE.negate()),
                        Arrays.stream(integers(7, bits)))
                .toList();
        Map<String, List<List<BigInteger>>> byFault = numbers.stream()
                .flatMap(a -> numbers.stream().map(b -> List.of(a, b)))
                .collect(Collectors.groupingBy(
                        pair -> op.matches("div|rem") && pair.getLast().signum() == 0
                                ? "divides by zero"
                                : exact(op, pair).bitLength() < bits ? "" : "overflows " + type));
        List<List<BigInteger>> right = Objects.requireNonNull(byFault.remove(""));

        assertThat(run(program, operands(type, right)).argument(0).toBigIntegerArray())
                .isEqualTo(right.stream().map(pair -> exact(op, pair)).toArray());
        assertThat(byFault)
                .isNotEmpty()
                .allSatisfy((fault, wrong) -> wrong.forEach(pair -> {
                    var rows = new ArrayList<>(Collections.nCopies(3000, right.getFirst()));
                    int first = random.nextInt(2000);
                    List.of(first, first + 1, 2999).forEach(row -> rows.set(row, pair));
                    KilnException error = refused(
                            "PROGRAM_FAILED", () -> runUntuned(program, operands(type, rows)), "kiln.checked_" + op);
                    assertThat(error.diagnostics().getFirst().getMessage()).endsWith(fault + " at row " + first);
                }));
    }

    private static BigInteger exact(String op, List<BigInteger> pair) {
        return Objects.requireNonNull(EXACT.get(op)).apply(pair.getFirst(), pair.getLast());
    }

    private static Tensor[] operands(Type type, List<List<BigInteger>> pairs) {
        return IntStream.range(0, 2)
                .mapToObj(i ->
                        Tensor.of(type, pairs.stream().map(pair -> pair.get(i)).toArray(BigInteger[]::new)))
                .toArray(Tensor[]::new);
    }

    @Test
    void checkedCast_inAGroupingAndOnTheHost_failsAndLeavesTheBuffers() {
        Program program = function(List.of(i8), f -> {
            Value x = column(f, f64);
            Value groups =
                    f.rows(x.size()).groupBy(i -> List.of(x.at(i).toExact(i16))).into(column(f, i16));
            return List.of(groups.toExact(i8));
        });
        double[] x = table(9000, i -> i % 100 - 32768.9);
        try (Workspace workspace = Kiln.CLIENT.open(device)) {
            DeviceBuffer input = workspace.upload(Tensor.of(x));
            Call call = Call.forProgram(program)
                    .withOptions(SuiteSettings.inGpuShapes(device))
                    .withArguments(input, workspace.allocate(i16, 300));
            assertThat(workspace.run(call).result(0).toLong()).isEqualTo(100);

            for (double wrong : new double[] {32768, -32769, Double.NaN}) {
                x[8000] = wrong;
                x[4321] = wrong;
                input.upload(Tensor.of(x));
                refused("PROGRAM_FAILED", () -> workspace.run(call), "overflows i16 at row 4321");
                assertThat(input.download()).isEqualTo(Tensor.of(x));
            }
            input.upload(Tensor.of(table(9000, i -> i % 128)));
            assertThat(refused("PROGRAM_FAILED", () -> workspace.run(call), "overflows i8"))
                    .hasMessageNotContaining("at row");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 257, 20_000})
    void reduce_argmaxOfTheRowsThatPass_findsTheFirstGreatest(int rows) {
        Program program = function(List.of(f64, index), f -> {
            Value x = column(f, f64);
            return f.rows(x.size())
                    .where(i -> x.at(i).lessThan(40))
                    .reduce(
                            List.of(f.constant(f64, Double.NEGATIVE_INFINITY), f.index(-1)),
                            i -> List.of(x.at(i), i),
                            (a, b) -> {
                                Value keeps = a.get(0)
                                        .greaterThan(b.get(0))
                                        .or(a.get(0)
                                                .equalTo(b.get(0))
                                                .and(a.get(1).lessThan(b.get(1))));
                                return List.of(keeps.select(a.get(0), b.get(0)), keeps.select(a.get(1), b.get(1)));
                            });
        });
        double[] x = elements(whole(random, 50, "f64", rows));
        int best = IntStream.range(0, rows)
                .filter(i -> x[i] < 40)
                .reduce((a, b) -> x[b] > x[a] ? b : a)
                .orElse(-1);

        for (RunResult result : runBoth(program, Tensor.of(x))) {
            assertThat(result.result(1).toLong()).isEqualTo(best);
            assertThat(result.result(0).toDouble()).isEqualTo(best < 0 ? Double.NEGATIVE_INFINITY : x[best]);
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 1", "8, 2", "2051, 257", "2051, 100"})
    void bitmap_readAndWritten_isInArrowsOrder(int rows, int room) {
        Program program = function(f -> {
            Value valid = column(f, i8);
            Value x = column(f, i64);
            return f.rows(x.size())
                    .where(i -> valid.bit(i).and(x.at(i).lessThan(0)))
                    .bitmapInto(column(f, i8));
        });
        byte[] valid = new byte[Math.ceilDiv(rows, 8)];
        random.nextBytes(valid);
        long[] x = Columns.Spread.ANY.keys(random, rows);
        var expected = new BitSet();
        IntStream.range(0, rows)
                .filter(i -> BitSet.valueOf(valid).get(i) && x[i] < 0)
                .forEach(expected::set);
        byte[] bytes = Arrays.copyOf(expected.toByteArray(), valid.length);

        for (RunResult result : runBoth(program, Tensor.of(valid), Tensor.of(x), poisoned("i8", room))) {
            assertThat(result.result(0).toLong()).isEqualTo(bytes.length);
            assertThat(result.argument(2).toLongArray())
                    .isEqualTo(longs(IntStream.range(0, bytes.length).mapToLong(i -> bytes[i]), room));
        }
    }

    /** The last two forms are TOSA's, in which the first NaN wins. */
    @ParameterizedTest
    @CsvSource({
        "f32, cmpf ogt, 1, 30000",
        "f64, cmpf olt, 7, 300",
        "i16, cmpi ult, 3, 5000",
        "i64, cmpi sgt, 2, 0",
        "f16, cmpf ugt, 40, 70",
        "f32, cmpf ult, 3, 900"
    })
    void linalgArgmax_withTiesAndNans_isSharedAndAgreesWithALoop(String type, String test, int rows, int columns) {
        boolean nanWins = test.startsWith("cmpf u");
        Program program = mlir(
                """
                #row = affine_map<(i, j) -> (i)>
                func.func @main(%x: memref<?x$Nx$T>, %best: memref<?x$T>, %where: memref<?xindex>) {
                  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, #row, #row], iterator_types = ["parallel", "reduction"]}
                      ins(%x : memref<?x$Nx$T>) outs(%best, %where : memref<?x$T>, memref<?xindex>) {
                  ^bb0(%term: $T, %so_far: $T, %place: index):
                    %j = linalg.index 1 : index
                    $WINS
                    %value = arith.select %wins, %term, %so_far : $T
                    %position = arith.select %wins, %j, %place : index
                    linalg.yield %value, %position : $T, index
                  }
                  return
                }""",
                "WINS",
                nanWins ? """
                    %better = arith.$COMPARE, %term, %so_far : $T
                    %open = arith.cmpf ord, %so_far, %so_far : $T
                    %wins = arith.andi %better, %open : i1""" : "%wins = arith.$COMPARE, %term, %so_far : $T",
                "COMPARE",
                test,
                "N",
                columns > 1000 ? columns : "?",
                "T",
                type);
        double[] x = table(
                rows * columns,
                _ -> Data.isFloat(type) && random.nextInt(columns) == 0 ? Double.NaN : random.nextInt(-99, 99));
        double[] first = table(rows, row -> row == 1 ? 98 : random.nextInt(1, 50));
        DoubleUnaryOperator merit = number -> Double.isNaN(number)
                ? (nanWins ? 1e9 : -1e9)
                : (test.endsWith("gt") ? 1 : -1) * (test.equals("cmpi ult") ? (int) number & 0xFFFF : number);
        double[] expected = table(
                rows,
                row -> IntStream.range(0, columns)
                        .reduce(
                                -1,
                                (best, j) -> merit.applyAsDouble(x[row * columns + j])
                                                > merit.applyAsDouble(best < 0 ? first[row] : x[row * columns + best])
                                        ? j
                                        : best));
        Tensor[] arguments = {tensor(type, x, rows, columns), tensor(type, first), tensor("index", table(rows, _ -> -1))
        };

        runBoth(program, arguments).forEach(result -> assertValues(result.argument(2), expected));
        assertThat(Kiln.ptx(program, "sm_80")).contains("shfl.sync");
    }

    @Test
    void tosaArgmax_ofOneLongRow_isSpreadAndHasAPlan() {
        Program program = mlir("""
                func.func @main(%x: tensor<50000xf32>) -> tensor<i32> {
                  %best = tosa.argmax %x {axis = 0 : i32} : (tensor<50000xf32>) -> tensor<i32>
                  return %best : tensor<i32>
                }""");
        Tensor x = reals(random, "f32", 50000);
        double[] values = elements(x);

        assertValues(
                runOffloaded(program, x).result(0),
                IntStream.range(0, x.size())
                        .reduce((a, b) -> values[b] > values[a] ? b : a)
                        .orElseThrow());
        assertThat(profile(program, x).getKernels(0).getBlocks()).isGreaterThan(1);
        assertThat(Kiln.CLIENT.compile(program).getPlansList()).hasSize(1);
    }
}
