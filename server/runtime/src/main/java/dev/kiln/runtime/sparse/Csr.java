package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import java.util.Arrays;
import java.util.function.LongConsumer;

/** A real matrix on the heap, sorted by row and then by column, with no entry twice. */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares these, and copies would double the memory.
public record Csr(int width, int[] positions, int[] columns, double[] values) {
    /** The longest array that a JVM is sure to have. */
    private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    static final int ENTRY_BYTES = Integer.BYTES + Double.BYTES;

    public int height() {
        return positions.length - 1;
    }

    /** Sorts a matrix of any format, and adds up its repeats. {@code reserve} hears of all bytes before they are taken. */
    static Csr of(Matrix matrix, Mode mode, Machine machine, LongConsumer reserve) {
        Shape shape = matrix.shape(mode);
        int height = limited(shape.rows());
        reserve.accept((long) height * Integer.BYTES + (long) limited(matrix.valueCount()) * ENTRY_BYTES);
        int[] starts = new int[height + 2];
        int[] columns = new int[limited(matrix.valueCount())];
        double[] values = new double[columns.length];
        boolean swaps = mode.transposes();
        matrix.forEach(machine, (row, column, _) -> starts[(int) (swaps ? column : row) + 2]++);
        Arrays.parallelPrefix(starts, Integer::sum);
        Array stored = matrix.values();
        machine.hostAccess(stored.address(), false);
        matrix.forEach(machine, (row, column, value) -> {
            int place = starts[(int) (swaps ? column : row) + 1]++;
            columns[place] = (int) (swaps ? row : column);
            values[place] = stored.real(value);
        });
        var sorted = new Builder(height, limited(shape.columns()), reserve);
        for (int row = 0; row < height; row++) {
            for (int i = starts[row]; i < starts[row + 1]; i++) {
                sorted.add(columns[i], values[i]);
            }
            sorted.endRow(row);
        }
        return sorted.build();
    }

    /** Has an entry wherever a term falls, even if the terms cancel. */
    Csr times(Csr other, LongConsumer reserve) {
        var product = new Builder(height(), other.width, reserve);
        for (int row = 0; row < height(); row++) {
            for (int i = positions[row]; i < positions[row + 1]; i++) {
                for (int j = other.positions[columns[i]]; j < other.positions[columns[i] + 1]; j++) {
                    product.add(other.columns[j], values[i] * other.values[j]);
                }
            }
            product.endRow(row);
        }
        return product.build();
    }

    private static int limited(long count) {
        if (count >= MAX_LENGTH) {
            throw new RunError(
                    Reason.OUT_OF_MEMORY,
                    "has a matrix with " + count + " rows, columns or entries, and takes fewer than " + MAX_LENGTH);
        }
        return (int) count;
    }

    /** Takes each row's terms in any order. Its memory does not grow with the width. */
    private static final class Builder {
        private final LongConsumer reserve;
        private final int width;
        private final int[] positions;
        private int[] columns = new int[0];
        private double[] values = new double[0];
        private int entries;

        /** For each term of the current row, its column and then its place in {@link #terms}. */
        private long[] keys = new long[0];

        private double[] terms = new double[0];
        private int pending;

        Builder(int height, int width, LongConsumer reserve) {
            reserve.accept((long) height * Integer.BYTES);
            this.reserve = reserve;
            this.width = width;
            positions = new int[height + 1];
        }

        void add(int column, double term) {
            if (pending == keys.length) {
                keys = Arrays.copyOf(keys, grown(pending));
                terms = Arrays.copyOf(terms, keys.length);
            }
            keys[pending] = (long) column << Integer.SIZE | pending;
            terms[pending++] = term;
        }

        void endRow(int row) {
            Arrays.sort(keys, 0, pending);
            for (int i = 0; i < pending; i++) {
                int column = (int) (keys[i] >> Integer.SIZE);
                double term = terms[(int) keys[i]];
                if (i > 0 && columns[entries - 1] == column) {
                    values[entries - 1] += term;
                    continue;
                }
                if (entries == columns.length) {
                    columns = Arrays.copyOf(columns, grown(entries));
                    values = Arrays.copyOf(values, columns.length);
                }
                columns[entries] = column;
                values[entries++] = term;
            }
            pending = 0;
            positions[row + 1] = entries;
        }

        private int grown(int length) {
            int grown = Math.clamp(2L * length, limited(length + 1L), MAX_LENGTH);
            reserve.accept((long) (grown - length) * ENTRY_BYTES);
            return grown;
        }

        Csr build() {
            return new Csr(width, positions, Arrays.copyOf(columns, entries), Arrays.copyOf(values, entries));
        }
    }
}
