package dev.kiln.sdk;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Lists the entries of one sparse matrix of SciPy's. What is unsound is an IllegalArgumentException. */
final class ScipyMatrix {
    private final Npz arrays;
    private final long rows;
    private final long columns;
    private final Tensor data;
    private final LongStream.Builder down = LongStream.builder();
    private final LongStream.Builder across = LongStream.builder();

    /** Where each entry's value is in {@code data}. */
    private final IntStream.Builder sources = IntStream.builder();

    ScipyMatrix(Npz arrays) throws IOException {
        this.arrays = arrays;
        long[] shape = integers("shape");
        require(shape.length == 2 && shape[0] >= 0 && shape[1] >= 0, "its shape is " + Arrays.toString(shape));
        rows = shape[0];
        columns = shape[1];
        Tensor stored = arrays.array("data");
        Scalar type = Tensor.scalarOf(stored.elementType());
        data = type == Scalar.UI64
                ? stored
                : stored.as(
                        Elements.parts(type) == 2
                                ? Type.complex(Type.f64)
                                : Elements.isFloating(type) ? Type.f64 : Type.i64);
    }

    MatrixMarket read(String format) throws IOException {
        switch (format) {
            case "coo" -> coordinates();
            case "csr", "csc", "bsr" -> compressed(format.equals("csc"));
            case "dia" -> diagonals();
            default -> throw new IllegalArgumentException("its format is not coo, csr, csc, bsr or dia");
        }
        int width = Tensor.scalarOf(data.elementType()).bytes();
        int[] positions = sources.build().toArray();
        ByteBuffer stored = data.bytes();
        ByteBuffer values = ByteBuffer.allocate(positions.length * width);
        for (int position : positions) {
            values.put(stored.slice(position * width, width));
        }
        return new MatrixMarket(
                rows,
                columns,
                Tensor.of(down.build().toArray()),
                Tensor.of(across.build().toArray()),
                Tensor.ofBytes(data.elementType(), values.flip()));
    }

    private void coordinates() throws IOException {
        long[] both = arrays.names().contains("coords")
                ? integers("coords")
                : LongStream.concat(LongStream.of(integers("row")), LongStream.of(integers("col")))
                        .toArray();
        require(both.length == 2L * data.size(), "it has " + both.length + " indices for " + data.size() + " values");
        for (int i = 0; i < data.size(); i++) {
            add(both[i], both[data.size() + i], i);
        }
    }

    /** CSR and CSC are BSR with blocks of one element. */
    private void compressed(boolean byColumns) throws IOException {
        long[] starts = integers("indptr");
        long[] indices = integers("indices");
        long[] shape = data.shape();
        int height = shape.length == 3 ? (int) shape[1] : 1;
        int width = shape.length == 3 ? (int) shape[2] : 1;
        require(
                (starts.length - 1L) * height == (byColumns ? columns : rows)
                        && (long) indices.length * height * width == data.size(),
                "its arrays' lengths disagree with its shape");
        for (int major = 0; major + 1 < starts.length; major++) {
            require(
                    starts[major] >= 0 && starts[major] <= starts[major + 1] && starts[major + 1] <= indices.length,
                    "indptr is out of order at " + major);
            for (int block = (int) starts[major]; block < starts[major + 1]; block++) {
                for (int i = 0; i < height * width; i++) {
                    long first = (long) major * height + i / width;
                    long second = indices[block] * width + i % width;
                    add(byColumns ? second : first, byColumns ? first : second, block * height * width + i);
                }
            }
        }
    }

    /** A diagonal has its values by column, and padding where it lies outside the matrix. */
    private void diagonals() throws IOException {
        long[] offsets = integers("offsets");
        require(data.shape().length == 2 && data.shape()[0] == offsets.length, "its offsets disagree with its data");
        int length = (int) data.shape()[1];
        for (int i = 0; i < data.size(); i++) {
            long row = i % length - offsets[i / length];
            if (row >= 0 && row < rows && i % length < columns) {
                add(row, i % length, i);
            }
        }
    }

    private void add(long row, long column, int source) {
        if (row < 0 || row >= rows || column < 0 || column >= columns) {
            throw new IllegalArgumentException(
                    "the entry (" + row + ", " + column + ") lies outside its " + rows + " x " + columns);
        }
        down.add(row);
        across.add(column);
        sources.add(source);
    }

    private long[] integers(String name) throws IOException {
        return arrays.array(name).as(Type.i64).toLongArray();
    }

    private static void require(boolean holds, String problem) {
        if (!holds) {
            throw new IllegalArgumentException(problem);
        }
    }
}
