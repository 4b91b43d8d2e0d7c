package dev.kiln.bench;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.SortKey;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The GPU benchmarks' work that query engines spend their time in. */
final class Queries {
    private static final int GROUPS = 4;

    /** A turn, which takes the arguments as values. */
    private interface Turn {
        void emit(Block block, List<Value> arguments);
    }

    private Queries() {}

    static Workload scan(int rows) {
        int[] x = integers(rows, 1, -3, 4);
        int[] sums = x.clone();
        Arrays.parallelPrefix(sums, Integer::sum);
        return workload(
                List.of(Tensor.of(x), Tensor.of(new int[rows])),
                2.0 * Integer.BYTES * rows,
                i -> sums[i],
                (b, a) -> b.rows(a.getFirst().size())
                        .inclusiveScan(Aggregate.sum(a.getFirst()::at))
                        .into(a.getLast()));
    }

    /** Half of the rows pass. */
    static Workload compaction(int rows) {
        int[] x = integers(rows, 1, -99, 101);
        int[] kept = Arrays.stream(x).filter(each -> each > 0).toArray();
        return workload(
                List.of(Tensor.of(x), Tensor.of(new int[kept.length])),
                (double) Integer.BYTES * (rows + kept.length),
                i -> kept[i],
                (b, a) -> b.rows(a.getFirst().size())
                        .where(i -> a.getFirst().at(i).greaterThan(0))
                        .select(i -> List.of(a.getFirst().at(i)))
                        .into(a.getLast()));
    }

    /** Its check rounds to f32; the conformance suite's is exact. */
    static Workload sort(int rows) {
        int[] x = new SplittableRandom(1).ints(rows).toArray();
        int[] sorted = x.clone();
        Arrays.parallelSort(sorted);
        return workload(
                List.of(Tensor.of(x), Tensor.of(new int[rows])),
                2.0 * Integer.BYTES * rows,
                i -> sorted[i],
                (b, a) -> b.rows(a.getFirst().size())
                        .sort(
                                List.of(SortKey.ascending(a.getFirst()::at)),
                                i -> List.of(a.getFirst().at(i)))
                        .into(a.getLast()));
    }

    /** The shape of TPC-H's query 6, on decimals of 128 bits. Its bytes are those of all four columns. */
    static Workload q6(int rows) {
        var t = new LineItems(rows);
        double revenue = IntStream.range(0, rows)
                .filter(i -> t.day[i] >= 731
                        && t.day[i] <= 1095
                        && t.discount[i] >= 5
                        && t.discount[i] <= 7
                        && t.quantity[i] < 24)
                .mapToDouble(i -> (double) t.price[i] * t.discount[i])
                .sum();
        List<Tensor> arguments = List.of(
                Tensor.of(t.day), decimals(t.discount), decimals(t.quantity), decimals(t.price), Workloads.zeros(1));
        return Workloads.storing(
                program(arguments, (b, a) -> {
                    Value sum = b.rows(a.get(0).size())
                            .where(i -> a.get(0).at(i).between(731, 1095))
                            .where(i -> a.get(1)
                                    .at(i)
                                    .between(5, 7)
                                    .and(a.get(2).at(i).lessThan(24)))
                            .sum(i -> a.get(3).at(i).times(a.get(1).at(i)));
                    a.getLast().set(b.index(0), sum.to(Type.f32));
                }),
                arguments,
                _ -> revenue);
    }

    /** The shape of its query 1. A last kernel puts the groups in order, for the check. */
    static Workload q1(int rows) {
        var t = new LineItems(rows);
        int[] tax = integers(rows, 5, 0, 9);
        int[] group = integers(rows, 6, 0, GROUPS);
        double[] sums = new double[GROUPS * 6];
        IntStream.range(0, rows).filter(i -> t.day[i] <= 2436).forEach(i -> {
            double discounted = t.price[i] * (100.0 - t.discount[i]);
            double[] terms = {t.quantity[i], t.price[i], t.discount[i], 1, discounted, discounted * (100 + tax[i])};
            IntStream.range(0, terms.length).forEach(k -> sums[group[i] * terms.length + k] += terms[k]);
        });
        List<Tensor> arguments = List.of(
                Tensor.of(t.day),
                decimals(t.quantity),
                decimals(t.price),
                decimals(t.discount),
                decimals(tax),
                Tensor.of(
                        Type.i8,
                        Arrays.stream(group).mapToLong(each -> each / 2).toArray()),
                Tensor.of(
                        Type.i8,
                        Arrays.stream(group).mapToLong(each -> each % 2).toArray()),
                Workloads.zeros(sums.length));
        return Workloads.storing(program(arguments, Queries::q1), arguments, i -> sums[i]);
    }

    private static void q1(Block b, List<Value> a) {
        UnaryOperator<Value> discounted =
                i -> a.get(2).at(i).times(a.get(3).at(i).negated().plus(100));
        List<Value> groups = b.rows(a.get(0).size())
                .where(i -> a.get(0).at(i).atMost(2436))
                .groupBy(
                        i -> List.of(a.get(5).at(i), a.get(6).at(i)),
                        Aggregate.sum(i -> a.get(1).at(i).to(Type.i64)),
                        Aggregate.sum(i -> a.get(2).at(i).to(Type.i64)),
                        Aggregate.sum(i -> a.get(3).at(i).to(Type.i64)),
                        Aggregate.count(),
                        Aggregate.sum(discounted),
                        Aggregate.sum(
                                i -> discounted.apply(i).times(a.get(4).at(i).plus(100))))
                .collect(GROUPS);
        b.parallel(groups.getFirst().size(), (_, i) -> {
            Value first = groups.get(0).at(i).times(2).plus(groups.get(1).at(i)).times(6);
            IntStream.range(0, 6)
                    .forEach(k -> a.getLast()
                            .set(first.plus(k), groups.get(2 + k).at(i).to(Type.f32)));
        });
    }

    /** Columns in TPC-H's ranges. */
    private static final class LineItems {
        final int[] day;
        final int[] quantity;
        final int[] price;
        final int[] discount;

        LineItems(int rows) {
            day = integers(rows, 1, 0, 2526);
            quantity = integers(rows, 2, 1, 51);
            price = integers(rows, 3, 90_000, 10_500_000);
            discount = integers(rows, 4, 0, 11);
        }
    }

    private static int[] integers(int count, long seed, int from, int to) {
        return new SplittableRandom(seed).ints(count, from, to).toArray();
    }

    private static Tensor decimals(int[] values) {
        return Tensor.of(Type.i128, Arrays.stream(values).asLongStream().toArray());
    }

    private static Workload workload(List<Tensor> arguments, double bytes, IntToDoubleFunction expected, Turn turn) {
        return new Workload(program(arguments, turn), arguments, bytes, expected, false, 1);
    }

    private static Program program(List<Tensor> arguments, Turn turn) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            List<Value> columns = arguments.stream()
                    .map(tensor -> f.addArgument(Type.memref(tensor.elementType(), Type.DYNAMIC)))
                    .toList();
            f.forLoop(f.index(0), f.addArgument(Type.index), f.index(1), (body, _) -> turn.emit(body, columns));
        });
        return module.build();
    }
}
