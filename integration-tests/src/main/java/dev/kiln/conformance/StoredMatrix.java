package dev.kiln.conformance;

import static dev.kiln.conformance.Data.size;

import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A random sparse matrix in one of the gpu dialect's formats, with empty rows, a long row, and repeats in any order. */
final class StoredMatrix {
    /** A format and its types, with the MLIR that makes such a matrix of a function's arguments. */
    record Kind(String format, String major, String minor, String value) {
        /** Blocks are not square, so that a swap of their sides shows. */
        int blockHeight() {
            return format.equals("bsr") ? 2 : 1;
        }

        int blockWidth() {
            return format.equals("bsr") ? 3 : 1;
        }

        /** Six parameters, whose names start with the matrix's. */
        String parameters(String name) {
            return fill(
                    "%$N_majors: memref<?x$I>, %$N_minors: memref<?x$J>, %$N_values: memref<?x$V>,"
                            + " %$N_rows: index, %$N_columns: index, %$N_entries: index",
                    name);
        }

        /** The arrays are views that leave out each argument's first element. */
        String create(String name) {
            String view = """
                %$N_$A_size = memref.dim %$N_$A, %$N_zero : memref<?x$T>
                %$N_$A_rest = arith.subi %$N_$A_size, %$N_one : index
                %$N_$A_view = memref.subview %$N_$A[1] [%$N_$A_rest] [1] : memref<?x$T> to memref<?x$T, $L>
                """;
            boolean pairs = format.equals("coo_aos");
            return fill(
                    """
                    %$N_zero = arith.constant 0 : index
                    %$N_one = arith.constant 1 : index
                    %$N_height = arith.constant 2 : index
                    %$N_width = arith.constant 3 : index
                    """
                            + Kiln.fill(view, "A", "majors", "T", major)
                            + Kiln.fill(view, "A", "minors", "T", minor)
                            + Kiln.fill(view, "A", "values", "T", value)
                            + "%$N = gpu.create_" + format + " %$N_rows, %$N_columns, %$N_entries, "
                            + (format.equals("bsr") ? "%$N_height, %$N_width, " : "")
                            + "%$N_majors_view, " + (pairs ? "" : "%$N_minors_view, ") + "%$N_values_view"
                            + " : memref<?x$I, $L>, " + (pairs ? "" : "memref<?x$J, $L>, ") + "memref<?x$V, $L>",
                    name);
        }

        private String fill(String text, String name) {
            return Kiln.fill(text, "N", name, "I", major, "J", minor, "V", value, "L", "strided<[1], offset: 1>");
        }

        @Override
        public String toString() {
            return String.join(" ", format, major, minor, value);
        }
    }

    private record Entry(int row, int column) {}

    /** What stands in front of each array. No matrix here has such an index. */
    private static final long PADDING = 30_000;

    /** Positions, row indices or pairs. Tests may spoil these and the minors. */
    final long[] majors;

    final long[] minors;
    private final Kind kind;
    private final int rows;
    private final int columns;
    private final List<Entry> entries;

    /** One column, whose first element is padding. */
    private final Reference values;

    /** The sizes count blocks. */
    StoredMatrix(Random random, Kind kind, int rows, int columns, int count) {
        this.kind = kind;
        this.rows = rows;
        this.columns = columns;
        boolean byColumn = kind.format.equals("csc");
        boolean compressed = !kind.format.startsWith("coo");
        entries = IntStream.range(0, count)
                .mapToObj(i -> new Entry(i % 3 == 0 ? rows / 2 : random.nextInt(rows) / 2 * 2, random.nextInt(columns)))
                .sorted(Comparator.comparingInt(entry -> !compressed ? 0 : byColumn ? entry.column : entry.row))
                .toList();
        long[] rowIndices = entries.stream().mapToLong(Entry::row).toArray();
        long[] columnIndices = entries.stream().mapToLong(Entry::column).toArray();
        minors = byColumn ? rowIndices : columnIndices;
        if (compressed) {
            majors = IntStream.rangeClosed(0, byColumn ? columns : rows)
                    .mapToLong(major -> Arrays.stream(byColumn ? columnIndices : rowIndices)
                            .filter(index -> index < major)
                            .count())
                    .toArray();
        } else if (kind.format.equals("coo")) {
            majors = rowIndices;
        } else {
            majors = entries.stream()
                    .flatMapToLong(entry -> LongStream.of(entry.row, entry.column))
                    .toArray();
        }
        values = Reference.random(random, kind.value, 1 + count * kind.blockHeight() * kind.blockWidth(), 1);
    }

    /** For {@link Kind#parameters}. */
    List<Tensor> arguments() {
        return List.of(
                padded(kind.major, majors),
                padded(kind.minor, minors),
                values.flat(),
                size(rows),
                size(columns),
                size(entries.size()));
    }

    private static Tensor padded(String type, long[] indices) {
        return Tensor.of(
                Type.mlir(type),
                LongStream.concat(LongStream.of(PADDING), Arrays.stream(indices))
                        .toArray());
    }

    Reference dense() {
        Reference dense = new Reference(kind.value, rows * kind.blockHeight(), columns * kind.blockWidth());
        for (int i = 1; i < values.rows; i++) {
            dense.add(place(i).row, place(i).column, values, i, 0);
        }
        return dense;
    }

    /** The values argument, once each value has gained the element of {@code dense} at its place. */
    Reference valuesPlus(Reference dense) {
        Reference sums = new Reference(kind.value, values.rows, 1);
        sums.add(0, 0, values, 0, 0);
        for (int i = 1; i < values.rows; i++) {
            sums.add(i, 0, values, i, 0);
            sums.add(i, 0, dense, place(i).row, place(i).column);
        }
        return sums;
    }

    private Entry place(int value) {
        int width = kind.blockWidth();
        int area = kind.blockHeight() * width;
        Entry block = entries.get((value - 1) / area);
        return new Entry(
                block.row * kind.blockHeight() + (value - 1) % area / width,
                block.column * width + (value - 1) % width);
    }
}
