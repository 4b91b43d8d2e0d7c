package dev.kiln.conformance;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A nest of parallel loops over up to three indices, as MLIR and as Java. Each turn reads x and writes y, each in some
 * order of the indices, and the loops sum what is written. The outermost loop may also read and write an array of rows,
 * before and after the loop within it.
 */
final class RandomNest {
    private static final int[] SIZES = {0, 1, 4, 7, 16, 20, 33, 64};

    /** Past the point where a team of threads is a warp, and not a block. */
    private static final int MANY_ROWS = 7000;

    /**
     * One index: from {@code start}, and below its size. If {@code follows} is an index, it also stays within {@code
     * reach} of that one.
     */
    private record Index(int start, int step, boolean opensLoop, int follows, int reach) {}

    private final List<Index> indices = new ArrayList<>();
    private final List<Integer> inputOrder;
    private final List<Integer> outputOrder;
    private final boolean usesRows;

    RandomNest(Random random) {
        int rank = List.of(1, 2, 2, 2, 3, 3).get(random.nextInt(6));
        int outer = 0;
        for (int i = 0; i < rank; i++) {
            boolean opensLoop = i == 0 || random.nextInt(3) > 0;
            outer = opensLoop ? i : outer;
            int follows = outer > 0 && random.nextBoolean() ? random.nextInt(outer) : -1;
            int start = List.of(0, 0, 0, 1, 4).get(random.nextInt(5));
            indices.add(new Index(
                    start, List.of(1, 1, 1, 2, 3).get(random.nextInt(5)), opensLoop, follows, 4 + random.nextInt(40)));
        }
        inputOrder = order(rank, random);
        outputOrder = random.nextBoolean() ? inputOrder : order(rank, random);
        usesRows = rank > 1 && indices.get(1).opensLoop && random.nextBoolean();
    }

    private static List<Integer> order(int rank, Random random) {
        var order = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
        if (random.nextInt(3) == 0) {
            Collections.shuffle(order, random);
        }
        return order;
    }

    int[] randomSizes(Random random) {
        int[] sizes = indices.stream()
                .mapToInt(_ -> SIZES[random.nextInt(SIZES.length)])
                .toArray();
        if (sizes.length < 3 && random.nextInt(4) == 0) {
            sizes[0] = MANY_ROWS;
        }
        return sizes;
    }

    long[] inputShape(int[] sizes) {
        return inputOrder.stream().mapToLong(i -> sizes[i]).toArray();
    }

    long[] outputShape(int[] sizes) {
        return outputOrder.stream().mapToLong(i -> sizes[i]).toArray();
    }

    /** Runs the nest on the arrays, and returns the sum. */
    int run(int[] sizes, int[] x, int[] y, int[] rows) {
        return run(new int[sizes.length], 0, sizes, x, y, rows);
    }

    private int run(int[] at, int depth, int[] sizes, int[] x, int[] y, int[] rows) {
        if (depth == at.length) {
            int value = x[offset(inputOrder, at, sizes)] * (usesRows ? rows[at[0]] : 3) + at[depth - 1];
            y[offset(outputOrder, at, sizes)] = value;
            return value;
        }
        Index index = indices.get(depth);
        int from = index.follows < 0 ? index.start : Math.max(index.start, at[index.follows] - index.reach);
        int to = index.follows < 0 ? sizes[depth] : Math.min(sizes[depth], at[index.follows] + index.reach);
        int total = 0;
        for (at[depth] = from; at[depth] < to; at[depth] += index.step) {
            int sum = run(at, depth + 1, sizes, x, y, rows);
            if (depth == 0 && usesRows) {
                rows[at[0]] += sum;
            }
            total += sum;
        }
        return total;
    }

    private static int offset(List<Integer> order, int[] at, int[] sizes) {
        return order.stream().reduce(0, (offset, i) -> offset * sizes[i] + at[i]);
    }

    String toMlir() {
        String sizes = IntStream.range(0, indices.size())
                .mapToObj(i -> Kiln.fill("""
                        %c$D = arith.constant $D : index
                        %n$I = memref.dim %x, %c$D : $CUBE
                        """, "D", i, "I", inputOrder.get(i)))
                .collect(Collectors.joining());
        return Kiln.fill(
                """
                func.func @main(%x: $CUBE, %y: $CUBE, %rows: memref<?xi32>) -> i32 {
                $SIZES%three = arith.constant 3 : i32
                $LOOPS
                return %sum0 : i32
                }
                """, "SIZES", sizes, "LOOPS", loops(0), "CUBE", "memref<" + "?x".repeat(indices.size()) + "i32>");
    }

    /** The loop that starts at this index, or past the last index the body. Either defines {@code %sum} and that number. */
    private String loops(int first) {
        if (first == indices.size()) {
            return Kiln.fill(
                    """
                    %v = affine.load %x[$IN] : $CUBE
                    %scaled = arith.muli %v, $SCALE : i32
                    %last = arith.index_cast %i$LAST : index to i32
                    %sum$END = arith.addi %scaled, %last : i32
                    affine.store %sum$END, %y[$OUT] : $CUBE""",
                    "IN",
                    names(inputOrder),
                    "OUT",
                    names(outputOrder),
                    "SCALE",
                    usesRows ? "%row" : "%three",
                    "LAST",
                    first - 1,
                    "END",
                    first);
        }
        int end = IntStream.range(first + 1, indices.size())
                .filter(i -> indices.get(i).opensLoop)
                .findFirst()
                .orElse(indices.size());
        boolean rows = first == 0 && usesRows;
        return Kiln.fill(
                """
                %sum$FIRST = affine.parallel ($NAMES) = ($LOWER) to ($UPPER) step ($STEPS) reduce ("addi") -> i32 {
                $BEFORE
                $INNER
                $AFTER
                affine.yield %sum$END : i32
                }""",
                "FIRST",
                first,
                "NAMES",
                list(first, end, i -> "%i" + i),
                "LOWER",
                list(first, end, i -> bound(i, "max", Integer.toString(indices.get(i).start), " - ")),
                "UPPER",
                list(first, end, i -> bound(i, "min", "symbol(%n" + i + ")", " + ")),
                "STEPS",
                list(first, end, i -> Integer.toString(indices.get(i).step)),
                "BEFORE",
                rows ? "%row = affine.load %rows[%i0] : memref<?xi32>" : "",
                "AFTER",
                rows ? "%new = arith.addi %row, %sum1 : i32\naffine.store %new, %rows[%i0] : memref<?xi32>" : "",
                "END",
                end,
                "INNER",
                loops(end));
    }

    private String bound(int position, String extreme, String own, String sign) {
        Index index = indices.get(position);
        return index.follows < 0 ? own : extreme + "(" + own + ", %i" + index.follows + sign + index.reach + ")";
    }

    private static String list(int from, int to, IntFunction<String> element) {
        return IntStream.range(from, to).mapToObj(element).collect(Collectors.joining(", "));
    }

    private static String names(List<Integer> order) {
        return list(0, order.size(), i -> "%i" + order.get(i));
    }
}
