package dev.kiln.compiler.attention;

import dev.kiln.compiler.contraction.Mma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A lane's state of an online softmax, for its two queries.
 *
 * @param maxima of each query's scores so far
 * @param totals this lane's part of the sum of their powers, which are relative to the maximum
 * @param sums those of the powers times the values, as tensor cores deal them out
 */
record Running(List<Value> maxima, List<Value> totals, List<Value> sums) {
    private static final int ROWS = 2;

    static Running start(Emitter at, int sums) {
        Value zero = Floats.of(at, 0);
        return new Running(
                Collections.nCopies(ROWS, Floats.lowest(at)),
                Collections.nCopies(ROWS, zero),
                Collections.nCopies(sums, zero));
    }

    static Running of(List<Value> carried) {
        return new Running(
                carried.subList(0, ROWS), carried.subList(ROWS, 2 * ROWS), carried.subList(2 * ROWS, carried.size()));
    }

    List<Value> carried() {
        return Stream.of(maxima, totals, sums).flatMap(List::stream).toList();
    }

    /** Which of its queries a lane's score or sum belongs to. */
    static int row(int position) {
        return position / 2 % ROWS;
    }

    /** Takes in a tile's scores. {@code weigh} adds the product of its first argument and the values to its second. */
    Running add(Emitter at, List<Value> scores, BinaryOperator<List<Value>> weigh) {
        // A NaN need not reach the maximum, since its own power is one.
        List<Value> higher =
                eachRow(row -> Mma.overRow(at, Arith.MAXNUMF, fold(at, Arith.MAXNUMF, maxima.get(row), scores, row)));
        List<Value> bases = eachRow(row -> Floats.base(at, higher.get(row)));
        List<Value> factors = eachRow(row -> Floats.power(at, maxima.get(row), bases.get(row)));
        List<Value> powers = IntStream.range(0, scores.size())
                .mapToObj(i -> Floats.power(at, scores.get(i), bases.get(row(i))))
                .toList();
        return new Running(
                higher,
                eachRow(row -> fold(at, Arith.ADDF, Arith.mulf(at, totals.get(row), factors.get(row)), powers, row)),
                weigh.apply(powers, scaled(at, factors)));
    }

    /** With each query's whole total, in all of its lanes. */
    Running gathered(Emitter at) {
        return new Running(maxima, eachRow(row -> Mma.overRow(at, Arith.ADDF, totals.get(row))), sums);
    }

    /** The results, once it is {@link #gathered}. */
    List<Value> quotients(Emitter at) {
        return scaled(at, eachRow(row -> Arith.divf(at, Floats.of(at, 1), totals.get(row))));
    }

    private List<Value> scaled(Emitter at, List<Value> factors) {
        return IntStream.range(0, sums.size())
                .mapToObj(i -> Arith.mulf(at, sums.get(i), factors.get(row(i))))
                .toList();
    }

    private static List<Value> eachRow(IntFunction<Value> value) {
        return IntStream.range(0, ROWS).mapToObj(value).toList();
    }

    private static Value fold(Emitter at, String op, Value start, List<Value> values, int row) {
        return IntStream.range(0, values.size())
                .filter(i -> row(i) == row)
                .mapToObj(values::get)
                .reduce(start, (a, b) -> at.binary(op, a, b));
    }
}
