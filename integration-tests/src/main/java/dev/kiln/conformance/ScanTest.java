package dev.kiln.conformance;

import static dev.kiln.conformance.Columns.column;
import static dev.kiln.conformance.Columns.function;
import static dev.kiln.conformance.Columns.longs;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Rows;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.Profile;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ScanTest extends OnRows {
    /** Around a warp, a thread's run, the CPU device's tile of 1024, and a GPU's. */
    private static final String SIZES = "0 1 31 33 1023 1024 1025 3839 3840 3841 9000";

    private static final Program SUMS = function(f -> {
        Value x = column(f, i64);
        Rows rows = f.rows(x.size());
        rows.exclusiveScan(Aggregate.sum(x::at)).into(column(f, i64));
        return rows.inclusiveScan(Aggregate.max(x::at)).into(column(f, i64));
    });

    private static final Program FLOATS = function(f -> {
        Value x = column(f, f32);
        return f.rows(x.size()).inclusiveScan(Aggregate.sum(x::at)).into(x);
    });

    private static final Program POSITIVE = function(f -> {
        Value x = column(f, i64);
        return f.rows(x.size())
                .where(i -> x.at(i).greaterThan(0))
                .select(i -> List.of(i, x.at(i).like(1000).dividedByExact(x.at(i))))
                .into(column(f, index), column(f, i64));
    });

    static IntStream sizes() {
        return Arrays.stream(SIZES.split(" ", -1)).mapToInt(Integer::parseInt);
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void scan_exclusiveAndInclusive_matchesJava(int rows) {
        long[] x = Columns.Spread.ANY.keys(random, rows);
        long[] sums = x.clone();
        Arrays.parallelPrefix(sums, Long::sum);
        long[] greatest = x.clone();
        Arrays.parallelPrefix(greatest, Math::max);

        for (RunResult result : runBoth(SUMS, Tensor.of(x), poisoned("i64", rows + 2), poisoned("i64", rows / 2))) {
            assertThat(result.argument(1).toLongArray())
                    .isEqualTo(longs(IntStream.range(0, rows).mapToLong(i -> sums[i] - x[i]), rows + 2));
            assertThat(result.argument(2).toLongArray()).isEqualTo(Arrays.copyOf(greatest, rows / 2));
            assertThat(result.result(0).toLong()).isEqualTo(rows);
        }
    }

    /** Composing the maps x -> a x + b is associative, but not commutative. */
    @ParameterizedTest
    @CsvSource({"exclusive, 7001, 0.002", "'', 7001, 0.002", "exclusive, 300, 0.5", "'', 5000, 0"})
    void scan_segmentedWithACombinerAndInitialValues_keepsTheOrder(String form, int rows, double starts) {
        Program program = mlir("""
                func.func @main(%a: memref<?xi32>, %b: memref<?xi32>, %heads: memref<?xi1>, %p: memref<?xi32>, %q: memref<?xi32>) {
                  %c0 = arith.constant 0 : index
                  %three = arith.constant 3 : i32
                  %five = arith.constant 5 : i32
                  %n = memref.dim %a, %c0 : memref<?xi32>
                  %size = kiln.scan $FORM %n initial(%three, %five : i32, i32) into(%p, %q : memref<?xi32>, memref<?xi32>) starts {
                  ^bb0(%i: index):
                    %head = memref.load %heads[%i] : memref<?xi1>
                    kiln.yield %head : i1
                  } values {
                  ^bb0(%i: index):
                    %x = memref.load %a[%i] : memref<?xi32>
                    %y = memref.load %b[%i] : memref<?xi32>
                    kiln.yield %x, %y : i32, i32
                  } combiner {
                  ^bb0(%a1: i32, %b1: i32, %a2: i32, %b2: i32):
                    %slope = arith.muli %a1, %a2 : i32
                    %moved = arith.muli %b1, %a2 : i32
                    %offset = arith.addi %moved, %b2 : i32
                    kiln.yield %slope, %offset : i32, i32
                  }
                  return
                }""", "FORM", form);
        int[] a = random.ints(rows).map(number -> number | 1).toArray();
        int[] b = random.ints(rows).toArray();
        boolean[] heads = new boolean[rows];
        int[] expected = new int[rows];
        int offset = 5;
        for (int i = 0; i < rows; i++) {
            heads[i] = random.nextDouble() < starts;
            int before = heads[i] ? 5 : offset;
            offset = before * a[i] + b[i];
            expected[i] = form.isEmpty() ? offset : before;
        }

        for (RunResult result : runBoth(
                program, Tensor.of(a), Tensor.of(b), Tensor.of(heads), poisoned("i32", rows), poisoned("i32", rows))) {
            assertThat(result.argument(4).toIntArray()).isEqualTo(expected);
        }
    }

    /** It has more tiles than look back at once. */
    @Test
    void scan_inPlaceOverSeveralGroupsOfTiles_readsOnceAndMatchesJava() {
        int rows = 2_100_000;
        Tensor x = whole(random, 3, "f32", rows);
        double[] sums = elements(x);
        Arrays.parallelPrefix(sums, Double::sum);

        assertValues(runWith(SuiteSettings.inGpuShapes(device), FLOATS, x).argument(0), sums);
        assertThat(bytesUsed(profile(FLOATS, whole(random, 3, "f32", 200_000)))).isLessThan(200_000 * 8 * 102 / 100);
    }

    @Test
    void scan_floatsThatRound_givesTheSameBitsOnEveryRun() {
        Tensor x = reals(random, "f32", device.equals("cpu") ? 20_000 : 5_000_000);

        assertThat(Stream.generate(() -> run(FLOATS, x).argument(0)).limit(3).distinct())
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "0, FEW, 4",
        "1, EXTREME, 4",
        "1279, FEW, 2000",
        "1280, SKEWED, 1280",
        "1281, SKEWED, 1280",
        "5000, EQUAL, 9",
        "9000, ANY, 9000",
        "9000, FEW, 0"
    })
    void compact_anyRowsAndRoom_keepsTheOrderAndGivesTheCount(int rows, Columns.Spread spread, int room) {
        long[] x = spread.keys(random, rows);
        int[] kept = IntStream.range(0, rows).filter(i -> x[i] > 0).toArray();

        for (RunResult result : runBoth(POSITIVE, Tensor.of(x), poisoned("index", room), poisoned("i64", room))) {
            assertThat(result.result(0).toLong()).isEqualTo(kept.length);
            assertThat(result.argument(1).toLongArray())
                    .isEqualTo(longs(Arrays.stream(kept).asLongStream(), room));
            assertThat(result.argument(2).toLongArray())
                    .isEqualTo(longs(Arrays.stream(kept).mapToLong(i -> 1000 / x[i]), room));
        }
    }

    @Test
    void compact_columnThatIsAlsoThePredicate_isReadOnce() {
        Program program = function(f -> {
            Value x = column(f, f32);
            return f.rows(x.size())
                    .where(i -> x.at(i).greaterThan(0))
                    .select(i -> List.of(x.at(i)))
                    .into(column(f, f32));
        });
        Tensor x = reals(random, "f32", 200_000);
        long bytes = Float.BYTES
                * (x.size()
                        + Arrays.stream(elements(x)).filter(each -> each > 0).count());

        Profile profile = profile(program, x, poisoned("f32", x.size()));

        assertThat(bytesUsed(profile)).isBetween(bytes, bytes * 103 / 100);
        assertThat(profile.getKernelsList()).allMatch(kernel -> kernel.getSharedConflicts() == 0);
    }

    @Test
    void compact_wideRows_takesSmallerBlocks() {
        int columns = 30;
        Program program = function(List.of(i64), f -> {
            Value x = column(f, i64);
            List<Value> kept = f.rows(x.size())
                    .where(i -> x.at(i).greaterThan(0))
                    .select(i -> IntStream.range(0, columns)
                            .mapToObj(k -> x.at(i).plus(k))
                            .toList())
                    .collect();
            return List.of(
                    f.rows(kept.getFirst().size()).sum(i -> kept.getLast().at(i).times(i.to(i64))));
        });
        long[] x = Columns.Spread.ANY.keys(random, 700);
        long[] kept = Arrays.stream(x).filter(each -> each > 0).toArray();

        assertThat(runBoth(program, Tensor.of(x)))
                .allMatch(result -> result.result(0).toLong()
                        == IntStream.range(0, kept.length)
                                .mapToLong(i -> (kept[i] + columns - 1) * i)
                                .sum());
    }

    /** The rows come from their numbers, so they need no memory. */
    @Test
    void compact_moreThan2To32Rows_countsAndNumbersThemIn64Bits() {
        assumeTrue(
                !device.equals("cpu") || System.getenv("KILN_LONG_TESTS") != null,
                "it takes the CPU device a minute; KILN_LONG_TESTS asks for it");
        long rows = (1L << 32) + 5000;
        Program program = function(List.of(index, index), f -> {
            Rows all = f.rows(f.addArgument(index));
            Value out = column(f, index);
            return List.of(
                    all.where(i -> i.and(7).notEqualTo(0)).select(List::of).into(out),
                    all.where(i -> i.atLeast(rows - 2)).select(List::of).into(out));
        });

        RunResult result = runUntuned(program, size(rows), poisoned("index", 3));

        assertThat(result.results().stream().map(Tensor::toLong)).containsExactly(rows - rows / 8, 2L);
        assertThat(result.argument(1).toLongArray()).containsExactly(rows - 2, rows - 1, 3);
    }
}
