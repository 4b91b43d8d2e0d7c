package dev.kiln.sdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kiln.internal.Scalar;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.LineNumberReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * A matrix from a Matrix Market file, as a list of entries whose indices start at 0. Of a symmetric, skew-symmetric or
 * Hermitian matrix it has both halves, and of an array every element. Entries at one place add up.
 */
public final class MatrixMarket {
    private final long rows;
    private final long columns;
    private final Tensor rowIndices;
    private final Tensor columnIndices;
    private final Tensor values;

    MatrixMarket(long rows, long columns, Tensor rowIndices, Tensor columnIndices, Tensor values) {
        this.rows = rows;
        this.columns = columns;
        this.rowIndices = rowIndices;
        this.columnIndices = columnIndices;
        this.values = values;
    }

    /**
     * Reads a file in the coordinate or the array format, through gzip if its name ends in {@code .gz}.
     *
     * @throws IOException that names the file and the line, if it is malformed or truncated
     */
    public static MatrixMarket read(Path file) throws IOException {
        // Numbers are ASCII, and this lets a comment be in any encoding.
        try (InputStream stored = Files.newInputStream(file);
                InputStream in = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz")
                        ? new GZIPInputStream(stored)
                        : stored) {
            return new MatrixMarketReader(new LineNumberReader(new InputStreamReader(in, ISO_8859_1)), file.toString())
                    .read();
        } catch (ZipException | EOFException e) {
            throw new IOException(file + ": is not a whole gzip file: " + e.getMessage(), e);
        }
    }

    /** The matrix's height. */
    public long rows() {
        return rows;
    }

    /** The matrix's width. */
    public long columns() {
        return columns;
    }

    /** Each entry's row, as {@code i64}. {@link Tensor#as} gives another type. */
    public Tensor rowIndices() {
        return rowIndices;
    }

    /** Each entry's column, as {@code i64}. */
    public Tensor columnIndices() {
        return columnIndices;
    }

    /** Each entry's value: {@code f64}, {@code i64}, {@code ui64} or {@code complex<f64>}. A pattern's are 1.0. */
    public Tensor values() {
        return values;
    }

    /**
     * Every element, in the type of {@link #values}.
     *
     * @throws IllegalStateException if they need 2 GiB or more
     */
    public Tensor toDense() {
        if ((double) rows * columns * Tensor.scalarOf(values.elementType()).bytes() > Tensor.MAX_BYTES) {
            throw new IllegalStateException(this + " needs 2 GiB or more as a dense tensor");
        }
        long[] down = rowIndices.toLongArray();
        long[] across = columnIndices.toLongArray();
        boolean unsigned = Tensor.scalarOf(values.elementType()) == Scalar.UI64;
        if (unsigned || values.elementType().equals(Type.i64)) {
            long[] entries = values.toLongArray();
            long[] dense = new long[(int) (rows * columns)];
            for (int i = 0; i < entries.length; i++) {
                int place = (int) (down[i] * columns + across[i]);
                if (unsigned && Long.compareUnsigned(dense[place] + entries[i], entries[i]) < 0) {
                    throw new ArithmeticException("long overflow");
                }
                dense[place] = unsigned ? dense[place] + entries[i] : Math.addExact(dense[place], entries[i]);
            }
            return Tensor.of(values.elementType(), dense).withShape(rows, columns);
        }
        int parts = values.elementType().equals(Type.f64) ? 1 : 2;
        double[] entries = values.toDoubleArray();
        double[] dense = new double[(int) (rows * columns * parts)];
        for (int i = 0; i < entries.length; i++) {
            dense[(int) (down[i / parts] * columns + across[i / parts]) * parts + i % parts] += entries[i];
        }
        return Tensor.of(values.elementType(), dense).withShape(rows, columns);
    }

    @Override
    public String toString() {
        return "a " + rows + " x " + columns + " matrix of " + values.size() + " entries";
    }
}
