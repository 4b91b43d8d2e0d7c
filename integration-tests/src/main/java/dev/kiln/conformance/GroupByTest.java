package dev.kiln.conformance;

import static dev.kiln.conformance.Columns.column;
import static dev.kiln.conformance.Columns.function;
import static dev.kiln.conformance.Columns.longs;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.i128;
import static dev.kiln.sdk.Type.i16;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.i8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.testing.SuiteSettings;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GroupByTest extends OnRows {
    private static final Program TOTALS = function(f -> {
        Value key = column(f, i64);
        Value x = column(f, i64);
        return f.rows(key.size())
                .where(i -> x.at(i).and(7).notEqualTo(0))
                .groupBy(
                        i -> List.of(key.at(i)),
                        Aggregate.count(),
                        Aggregate.sum(i -> x.at(i).to(i128)),
                        Aggregate.min(i -> x.at(i).to(i32)))
                .into(column(f, i64), column(f, i64), column(f, i128), column(f, i32));
    });

    /** Its aggregates take a lock, a loop of swaps, and an instruction. */
    private static final Program ODD = function(f -> {
        Value a = column(f, i8);
        Value b = column(f, f64);
        Value x = column(f, i64);
        return f.rows(a.size())
                .groupBy(
                        i -> List.of(a.at(i), b.at(i)),
                        Aggregate.max(i -> x.at(i).to(i128).shiftLeft(30)),
                        Aggregate.min(i -> x.at(i).to(i16).to(f32)),
                        Aggregate.of(AtomicRMWKind.MULI, i -> x.at(i).or(1)),
                        Aggregate.sum(i -> x.at(i).to(i8).to(f64)))
                .into(column(f, i8), column(f, f64), column(f, i128), column(f, f32), column(f, i64), column(f, f64));
    });

    @ParameterizedTest
    @CsvSource({
        "0, ANY, 2",
        "1, ANY, 2",
        "4095, EQUAL, 1",
        "4097, FEW, 4",
        "9000, FEW, 2",
        "9000, SKEWED, 9000",
        "700, EXTREME, 8",
        "4096, ANY, 4096",
        "3000, ANY, 10"
    })
    void groupBy_anyKeysAndRoom_matchesJava(int rows, Columns.Spread spread, int room) {
        long[] key = spread.keys(random, rows);
        long[] x = Columns.Spread.ANY.keys(random, rows);

        runBoth(TOTALS, totals(key, x, room)).forEach(result -> assertTotals(key, x, room, result));
    }

    @Test
    void groupBy_manyGroups_matchesJava() {
        int rows = device.equals("cpu") ? 100_000 : 600_000;
        long[] key = random.longs(rows, 0, rows).map(number -> number << 32).toArray();
        long[] x = Columns.Spread.ANY.keys(random, rows);

        assertTotals(key, x, rows, runWith(SuiteSettings.inGpuShapes(device), TOTALS, totals(key, x, rows)));
    }

    private static Tensor[] totals(long[] key, long[] x, int room) {
        return new Tensor[] {
            Tensor.of(key),
            Tensor.of(x),
            poisoned("i64", room),
            poisoned("i64", room),
            poisoned("i128", room),
            poisoned("i32", room)
        };
    }

    private static void assertTotals(long[] key, long[] x, int room, RunResult result) {
        Map<Long, List<Long>> groups = IntStream.range(0, key.length)
                .filter(i -> (x[i] & 7) != 0)
                .boxed()
                .collect(Collectors.groupingBy(i -> key[i], Collectors.mapping(i -> x[i], Collectors.toList())));
        long[] keys = result.argument(2).toLongArray();
        long[] counts = result.argument(3).toLongArray();
        BigInteger[] sums = result.argument(4).toBigIntegerArray();
        int[] least = result.argument(5).toIntArray();
        int written = Math.min(groups.size(), room);

        assertThat(result.result(0).toLong()).isEqualTo(groups.size());
        assertThat(counts).isEqualTo(longs(Arrays.stream(counts).limit(written), room));
        for (int i = 0; i < written; i++) {
            List<Long> values = Objects.requireNonNull(groups.remove(keys[i]), "a key that is repeated or invented");
            assertThat(List.of(counts[i], sums[i], least[i]))
                    .isEqualTo(List.of(
                            (long) values.size(),
                            values.stream().map(BigInteger::valueOf).reduce(BigInteger.ZERO, BigInteger::add),
                            values.stream().mapToInt(Long::intValue).min().orElseThrow()));
        }
    }

    @Test
    void groupBy_severalKeysWithZerosAndNans_joinsThoseThatAreEqual() {
        double[] kinds = {0.0, -0.0, Double.NaN, Double.longBitsToDouble(-1), -2.5};
        int rows = 5000;
        long[] a = random.longs(rows, -2, 2).toArray();
        double[] b = table(rows, _ -> kinds[random.nextInt(kinds.length)]);
        long[] x = Columns.Spread.ANY.keys(random, rows);
        Map<List<Object>, long[]> groups = IntStream.range(0, rows)
                .boxed()
                .collect(Collectors.groupingBy(
                        i -> List.of(a[i], b[i] + 0.0),
                        Collectors.collectingAndThen(
                                Collectors.toList(),
                                members -> members.stream().mapToLong(i -> x[i]).toArray())));

        for (RunResult result : runBoth(
                ODD,
                Tensor.of(i8, a),
                Tensor.of(b),
                Tensor.of(x),
                poisoned("i8", 12),
                poisoned("f64", 12),
                poisoned("i128", 12),
                poisoned("f32", 12),
                poisoned("i64", 12),
                poisoned("f64", 12))) {
            assertThat(result.result(0).toLong()).isEqualTo(12);
            for (int i = 0; i < 12; i++) {
                long[] values = Objects.requireNonNull(groups.get(List.of(
                        result.argument(3).toLongArray()[i], result.argument(4).toDoubleArray()[i])));
                assertThat(result.argument(5).toBigIntegerArray()[i])
                        .isEqualTo(
                                BigInteger.valueOf(Arrays.stream(values).max().orElseThrow())
                                        .shiftLeft(30));
                assertThat(result.argument(6).toDoubleArray()[i])
                        .isEqualTo(Arrays.stream(values)
                                .mapToDouble(value -> (short) value)
                                .min()
                                .orElseThrow());
                assertThat(result.argument(7).toLongArray()[i])
                        .isEqualTo(Arrays.stream(values).reduce(1, (product, value) -> product * (value | 1)));
                assertThat(result.argument(8).toDoubleArray()[i])
                        .isEqualTo(Arrays.stream(values)
                                .mapToDouble(value -> (byte) value)
                                .sum());
            }
        }
    }

    @Test
    void groupBy_noAggregates_givesTheDistinctKeys() {
        Program program = function(List.of(Type.memref(i32, Type.DYNAMIC)), f -> {
            Value x = column(f, i32);
            return f.rows(x.size()).groupBy(i -> List.of(x.at(i))).collect();
        });
        int[] x = random.ints(3000, -900, 900).toArray();

        for (RunResult result : runBoth(program, Tensor.of(x))) {
            assertThat(Arrays.stream(result.result(0).toIntArray()).sorted().toArray())
                    .isEqualTo(Arrays.stream(x).distinct().sorted().toArray());
        }
    }
}
