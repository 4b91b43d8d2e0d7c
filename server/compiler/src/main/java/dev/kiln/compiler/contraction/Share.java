package dev.kiln.compiler.contraction;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Where a thread's sums belong, from the place of its first.
 *
 * @param width how many follow each other along a row, as a run
 * @param runs those of the first round
 * @param step how far each round lies from the one before
 */
public record Share(int width, List<Offset> runs, Offset step) {
    /** A distance within the result. */
    public record Offset(int rows, int columns) {}

    /** As both mma.sync and wgmma deal out 16 rows to a warp, in rounds of so many columns. */
    public static Share ofTensorCores(int columns) {
        return ofTensorCores(2, 8, columns, new Offset(0, columns));
    }

    /** A lane has runs in two rows that lie {@code gap} apart, and the next three lanes have those beside them. */
    public static Share ofTensorCores(int width, int gap, int columns, Offset step) {
        List<Offset> runs = IntStream.range(0, columns / (2 * width))
                .mapToObj(run -> new Offset(run % 2 * gap, run / 2 * 4 * width))
                .toList();
        return new Share(width, runs, step);
    }

    /** The same sums, in runs of one unless the result {@code isAligned}. */
    public Share narrowedUnless(boolean isAligned) {
        List<Offset> singles = runs.stream()
                .flatMap(run -> IntStream.range(0, width).mapToObj(i -> new Offset(run.rows, run.columns + i)))
                .toList();
        return isAligned ? this : new Share(1, singles, step);
    }
}
