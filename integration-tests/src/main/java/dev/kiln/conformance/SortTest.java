package dev.kiln.conformance;

import static dev.kiln.conformance.Columns.column;
import static dev.kiln.conformance.Columns.function;
import static dev.kiln.conformance.Columns.longs;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.sdk.Type.i128;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.i8;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.SortKey;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.v1.CompileOptions;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SortTest extends OnRows {
    private static final double[] SPECIAL = {
        Double.NaN,
        -0.0,
        0.0,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY,
        Double.longBitsToDouble(-1),
        Float.MIN_VALUE,
        -Float.MAX_VALUE
    };

    private static final Program PAIRS = function(f -> {
        Value x = column(f, i32);
        return f.rows(x.size())
                .sort(List.of(SortKey.ascending(x::at)), i -> List.of(x.at(i), i))
                .into(column(f, i32), column(f, index));
    });

    /** Its keys take two words, and its values are too wide to travel with them. */
    private static final Program WIDE = function(f -> {
        Value x = column(f, i64);
        Value y = column(f, i8);
        return f.rows(x.size())
                .where(i -> y.at(i).notEqualTo(0))
                .top(
                        f.addArgument(index),
                        List.of(SortKey.descending(x::at), SortKey.ascending(y::at)),
                        i -> List.of(i, x.at(i).to(i128).times(3)))
                .into(column(f, index), column(f, i128));
    });

    @ParameterizedTest
    @CsvSource({
        "0, ANY, 3",
        "1, ANY, 1",
        "3071, SKEWED, 3071",
        "3072, EXTREME, 3080",
        "3073, ANY, 3073",
        "6500, EQUAL, 6500",
        "700, FEW, 40"
    })
    void sort_anyKeysAndRoom_isStable(int rows, Columns.Spread spread, int room) {
        int[] x = Arrays.stream(spread.keys(random, rows))
                .mapToInt(key -> (int) key)
                .toArray();

        runBoth(PAIRS, Tensor.of(x), poisoned("i32", room), poisoned("index", room))
                .forEach(result -> assertSorted(x, result, room));
    }

    /** Blocks then take several tiles each. */
    @Test
    void sort_manyRows_isStable() {
        int[] x = random.ints(device.equals("cpu") ? 300_000 : 3_000_000, -100_000, 100_000)
                .toArray();

        assertSorted(
                x, runUntuned(PAIRS, Tensor.of(x), poisoned("i32", x.length), poisoned("index", x.length)), x.length);
    }

    /** A T4 has the fewest multiprocessors, and one digit takes one pass. */
    @Test
    void sort_moreTilesThanBlocks_isStable() {
        Program program = function(f -> {
            Value x = column(f, i8);
            return f.rows(x.size())
                    .sort(List.of(SortKey.ascending(x::at)), i -> List.of(i.to(i32)))
                    .into(column(f, i32));
        });
        byte[] x = new byte[510_000];
        random.nextBytes(x);

        RunResult result = runWith(
                CompileOptions.newBuilder().setTuneForChip("sm_75").build(),
                program,
                Tensor.of(x),
                poisoned("i32", x.length));

        assertThat(Arrays.equals(
                        result.argument(1).toIntArray(),
                        order(x.length, Comparator.comparingInt(i -> x[i])).toArray()))
                .isTrue();
    }

    private static void assertSorted(int[] x, RunResult result, int room) {
        int[] order = order(x.length, Comparator.comparingInt(i -> x[i])).toArray();
        assertThat(result.result(0).toLong()).isEqualTo(x.length);
        assertThat(result.argument(1).toLongArray())
                .isEqualTo(longs(Arrays.stream(order).mapToLong(i -> x[i]), room));
        assertThat(result.argument(2).toLongArray())
                .isEqualTo(longs(Arrays.stream(order).asLongStream(), room));
    }

    @ParameterizedTest
    @CsvSource({"f32, false", "f64, true"})
    void sort_floats_putsNanAboveInfinityAndKeepsEachZero(String type, boolean descends) {
        Program program = function(f -> {
            Value x = column(f, Type.mlir(type));
            return f.rows(x.size())
                    .sort(
                            List.of(descends ? SortKey.descending(x::at) : SortKey.ascending(x::at)),
                            i -> List.of(x.at(i)))
                    .into(column(f, Type.mlir(type)));
        });
        double[] x =
                table(500, i -> i % 3 == 0 ? SPECIAL[random.nextInt(SPECIAL.length)] : (float) random.nextGaussian());
        Comparator<Integer> ascending = Comparator.comparingDouble(i -> x[i] + 0.0);

        for (RunResult result : runBoth(program, tensor(type, x), reals(random, type, x.length))) {
            assertThat(Arrays.toString(elements(result.argument(1))))
                    .isEqualTo(Arrays.toString(order(x.length, descends ? ascending.reversed() : ascending)
                            .mapToDouble(i -> x[i])
                            .toArray()));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0, ANY, 5, 5",
        "300, EXTREME, 1000, 300",
        "300, ANY, 0, 2",
        "300, ANY, -4, 2",
        "7000, ANY, 10, 10",
        "7000, SKEWED, 900, 100",
        "5000, EQUAL, 1000, 1000"
    })
    void topK_twoKeysAndAFilter_isTheStartOfTheSort(int rows, Columns.Spread spread, int limit, int room) {
        long[] x = spread.keys(random, rows);
        long[] y = random.longs(rows, -2, 3).toArray();
        int[] first = order(
                        rows,
                        Comparator.<Integer>comparingLong(i -> x[i]).reversed().thenComparingLong(i -> y[i]))
                .filter(i -> y[i] != 0)
                .limit(Math.max(limit, 0))
                .toArray();

        for (RunResult result : runBoth(
                WIDE, Tensor.of(x), Tensor.of(i8, y), size(limit), poisoned("index", room), poisoned("i128", room))) {
            assertThat(result.result(0).toLong()).isEqualTo(first.length);
            assertThat(result.argument(3).toLongArray())
                    .isEqualTo(longs(Arrays.stream(first).asLongStream(), room));
            assertThat(Arrays.stream(result.argument(4).toBigIntegerArray()).limit(first.length))
                    .isEqualTo(Arrays.stream(first)
                            .limit(room)
                            .mapToObj(i -> BigInteger.valueOf(x[i]).multiply(BigInteger.valueOf(3)))
                            .toList());
        }
    }

    @Test
    void topK_fewOfMany_sortsOnlyThose() {
        Program program = function(f -> {
            Value x = column(f, i32);
            return f.rows(x.size())
                    .top(5, List.of(SortKey.ascending(x::at)), i -> List.of(x.at(i)))
                    .into(column(f, i32));
        });
        int[] x = random.ints(60_000).toArray();

        assertThat(runUntuned(program, Tensor.of(x), poisoned("i32", 5))
                        .argument(1)
                        .toIntArray())
                .isEqualTo(Arrays.stream(x).sorted().limit(5).toArray());
        assertThat(profile(program, Tensor.of(x), poisoned("i32", 5)).getKernelsList())
                .filteredOn(kernel -> kernel.getName().contains("scatter"))
                .singleElement()
                .matches(kernel -> kernel.getBlocks() == 1);
    }

    private static IntStream order(int rows, Comparator<Integer> comparator) {
        return IntStream.range(0, rows).boxed().sorted(comparator).mapToInt(i -> i);
    }
}
