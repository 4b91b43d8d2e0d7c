package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.sdk.Type.i32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.Diagnostic;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Which iterations an {@code affine.parallel} runs: each of its range exactly once, and no other. */
class ParallelBoundsTest extends OnEachDevice {
    /** Elements on each side of the range, which negative indices use and stray writes show in. */
    private static final int MARGIN = 2;

    private static final List<String> INDICES = List.of("%i", "%j", "%k", "%l", "%p");
    private static final List<Integer> WEIGHTS = List.of(3, 131, 1009, 7919, 65537);

    interface Range {
        boolean holds(long[] at, long n, long m);
    }

    /**
     * Nested loops over indices from {@link #INDICES}, with the symbols %n and %m.
     *
     * @param loops their headers, outermost first, separated by ";"
     * @param shape a box that holds the range, with -1 for n and -2 for m
     */
    record Nest(String loops, List<Integer> shape, Range range) {
        @Override
        public String toString() {
            return loops;
        }
    }

    private static final Nest LINE =
            new Nest("parallel (%i) = (0) to (symbol(%n))", List.of(-1), (at, n, m) -> in(at[0], 0, n));
    private static final Nest PLANE = new Nest(
            "parallel (%i, %j) = (0, 0) to (symbol(%n), symbol(%m))",
            List.of(-1, -2), (at, n, m) -> in(at[0], 0, n) && in(at[1], 0, m));
    private static final Nest BOX = new Nest(
            "parallel (%i, %j, %k) = (0, 0, 0) to (symbol(%n), symbol(%m), 2)",
            List.of(-1, -2, 2), (at, n, m) -> PLANE.range().holds(at, n, m) && in(at[2], 0, 2));

    static Stream<Nest> nests() {
        return Stream.of(
                LINE,
                PLANE,
                BOX,
                new Nest(
                        "parallel (%i, %j, %k, %l, %p) = (0, 0, 0, 0, 0) to (2, symbol(%m), 1, 2, 3)",
                        List.of(2, -2, 1, 2, 3),
                        (at, n, m) ->
                                in(at[0], 0, 2) && in(at[1], 0, m) && at[2] == 0 && in(at[3], 0, 2) && in(at[4], 0, 3)),
                new Nest(
                        "parallel (%i, %j) = (1, 0) to (7, 16)",
                        List.of(7, 16), (at, n, m) -> in(at[0], 1, 7) && in(at[1], 0, 16)),
                new Nest("parallel (%i) = (5) to (5)", List.of(5), (at, n, m) -> false),
                new Nest(
                        "parallel (%i, %j) = (-2, 1) to (symbol(%n), symbol(%m)) step (3, 4)",
                        List.of(-1, -2),
                        (at, n, m) -> in(at[0], -2, n) && (at[0] + 2) % 3 == 0 && in(at[1], 1, m) && at[1] % 4 == 1),
                new Nest(
                        "parallel (%i) = (symbol(%m)) to (symbol(%n)) step (2)",
                        List.of(-1), (at, n, m) -> in(at[0], m, n) && (at[0] - m) % 2 == 0),
                new Nest(
                        "parallel (%i, %j) = (max(1, symbol(%m) - 9), 0) to (min(symbol(%n), 30), min(symbol(%m), symbol(%n)))",
                        List.of(-1, -2),
                        (at, n, m) -> in(at[0], Math.max(1, m - 9), Math.min(n, 30)) && in(at[1], 0, Math.min(m, n))),
                new Nest(
                        "parallel (%i) = ((symbol(%m) - 3) floordiv 4) to (symbol(%n) ceildiv 2)",
                        List.of(-1), (at, n, m) -> in(at[0], Math.floorDiv(m - 3, 4), Math.ceilDiv(n, 2))),
                new Nest(
                        "parallel (%i) = (0) to (symbol(%n)); parallel (%j) = (0) to (symbol(%m))",
                        PLANE.shape(), PLANE.range()),
                new Nest(
                        "parallel (%j) = (0) to (symbol(%m)); parallel (%i) = (0) to (symbol(%n))",
                        PLANE.shape(), PLANE.range()),
                new Nest(
                        "parallel (%i) = (0) to (symbol(%n)); for %j = 0 to %m; parallel (%k) = (0) to (2)",
                        BOX.shape(), BOX.range()),
                new Nest(
                        "for %i = 0 to %n; parallel (%j) = (%i) to (symbol(%m))",
                        PLANE.shape(), (at, n, m) -> in(at[0], 0, n) && in(at[1], at[0], m)),
                new Nest(
                        "parallel (%i) = (0) to (symbol(%n)); parallel (%j) = (0) to (%i + 1)",
                        List.of(-1, -1), (at, n, m) -> in(at[0], 0, n) && in(at[1], 0, at[0] + 1)),
                new Nest(
                        "parallel (%i) = (0) to (symbol(%n)); parallel (%j) = (max(0, %i - 2)) to (min(%i + 3, symbol(%m))) step (2)",
                        PLANE.shape(),
                        (at, n, m) -> in(at[0], 0, n)
                                && in(at[1], Math.max(0, at[0] - 2), Math.min(at[0] + 3, m))
                                && (at[1] - Math.max(0, at[0] - 2)) % 2 == 0));
    }

    @ParameterizedTest
    @MethodSource("nests")
    void parallel_anyBounds_runsEachIterationOnce(Nest nest) {
        for (long[] sizes : new long[][] {{37, 13}, {1, 1}, {4, 64}, {300, 5}, {0, 6}, {6, 0}}) {
            check(nest, sizes[0], sizes[1]);
        }
    }

    @Test
    void parallel_negativeUpperBounds_runsNothing() {
        check(LINE, -1, 0);
        check(PLANE, -2, -2);
    }

    @Test
    void parallel_extentAbove65535InAnyDimension_runsEachIterationOnce() {
        check(LINE, 1_100_001, 0);
        for (Nest nest : List.of(PLANE, BOX)) {
            check(nest, 70_001, 1);
            check(nest, 1, 70_001);
        }
    }

    @Test
    void parallel_rankZero_runsOnce() {
        Program program = mlir("""
            func.func @main(%y: memref<i32>) {
              affine.parallel () = () to () {
                %v = affine.load %y[] : memref<i32>
                %twice = arith.addi %v, %v : i32
                affine.store %twice, %y[] : memref<i32>
              }
              return
            }""");
        assertValues(run(program, Tensor.scalar(i32, 21)).argument(0), 42);
    }

    /** Each iteration adds a number made of its indices to its own element. */
    private void check(Nest nest, long n, long m) {
        long[] shape = nest.shape().stream()
                .mapToLong(size -> 2 * MARGIN + Math.max(0, size == -1 ? n : size == -2 ? m : size))
                .toArray();
        Tensor y = whole(random, 1000, "i32", shape);
        double[] before = elements(y);
        Program program = program(nest);

        RunResult run = run(program, y, size(n), size(m));

        assertThat(run.diagnostics()).noneMatch(each -> each.getSeverity() == Diagnostic.Severity.SEVERITY_WARNING);
        assertValues(run.argument(0), table(before.length, element -> {
            long[] at = new long[shape.length];
            long rest = element;
            long mark = 1;
            for (int d = shape.length - 1; d >= 0; d--) {
                at[d] = rest % shape[d] - MARGIN;
                rest /= shape[d];
                mark += at[d] * WEIGHTS.get(d);
            }
            return before[element] + (nest.range().holds(at, n, m) ? (int) mark : 0);
        }));
    }

    private static Program program(Nest nest) {
        int rank = nest.shape().size();
        List<String> indices = INDICES.subList(0, rank);
        List<String> loops = List.of(nest.loops().split("; ", -1));
        return mlir(
                """
            func.func @main(%y: $Y, %n: index, %m: index) {
              $OPEN
                %mark = affine.apply affine_map<($DIMS) -> (1 + $MARK)>($INDICES)
                %added = arith.index_cast %mark : index to i32
                %old = affine.load %y[$AT] : $Y
                %new = arith.addi %old, %added : i32
                affine.store %new, %y[$AT] : $Y
              $CLOSE
              return
            }""",
                "Y",
                "memref<" + "?x".repeat(rank) + "i32>",
                "OPEN",
                loops.stream().map(loop -> "affine." + loop + " {\n").collect(Collectors.joining()),
                "CLOSE",
                "}".repeat(loops.size()),
                "DIMS",
                String.join(", ", indices).replace("%", ""),
                "MARK",
                IntStream.range(0, rank)
                        .mapToObj(d -> indices.get(d).substring(1) + " * " + WEIGHTS.get(d))
                        .collect(Collectors.joining(" + ")),
                "INDICES",
                String.join(", ", indices),
                "AT",
                indices.stream().map(name -> name + " + " + MARGIN).collect(Collectors.joining(", ")));
    }

    private static boolean in(long value, long from, long to) {
        return from <= value && value < to;
    }
}
