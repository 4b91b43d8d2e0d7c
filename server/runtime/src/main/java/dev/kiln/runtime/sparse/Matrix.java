package dev.kiln.runtime.sparse;

import static dev.kiln.internal.v1.SparseFormat.SPARSE_FORMAT_BSR;
import static dev.kiln.internal.v1.SparseFormat.SPARSE_FORMAT_COO;
import static dev.kiln.internal.v1.SparseFormat.SPARSE_FORMAT_COO_AOS;
import static dev.kiln.internal.v1.SparseFormat.SPARSE_FORMAT_CSC;
import static dev.kiln.internal.v1.SparseFormat.SPARSE_FORMAT_CSR;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.SparseFormat;
import dev.kiln.internal.v1.SparseKernel;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * A sparse matrix's handle. It refers to the program's memrefs, and copies nothing. It describes the matrix as stored:
 * CSC is the transpose of a CSR matrix, and every format but BSR has blocks of one element.
 */
final class Matrix {
    /** The part of each memref that the matrix uses. {@code majors} are positions or row indices. */
    record Arrays(Array majors, Array minors, Array values) {}

    /** Gets a value's row and column as the program sees them, and its place among the values. */
    interface Visitor {
        void visit(long row, long column, long value);
    }

    private final SparseFormat format;
    private final Shape blocks;
    private final Shape block;
    private final Map<SparseKernel, Long> kernels = new EnumMap<>(SparseKernel.class);
    private long entries;
    private Arrays memrefs;

    Matrix(LongSupplier words) {
        format = Objects.requireNonNull(SparseFormat.forNumber((int) words.getAsLong()));
        var given = new Shape(size(words, "rows"), size(words, "columns"));
        blocks = given.transposedIf(format == SPARSE_FORMAT_CSC);
        entries = size(words, "entries");
        block = new Shape(words.getAsLong(), words.getAsLong());
        if (block.rows() < 1 || block.columns() < 1) {
            throw new RunError(Reason.PROGRAM_FAILED, "has blocks of " + block);
        }
        for (SparseKernel kernel :
                EnumSet.range(SparseKernel.SPARSE_KERNEL_COO_SPMV, SparseKernel.SPARSE_KERNEL_SAMPLE)) {
            kernels.put(kernel, words.getAsLong());
        }
        Array majors = View.read(words).all(names().getFirst());
        Array minors =
                format == SPARSE_FORMAT_COO_AOS ? majors : View.read(words).all(names().get(1));
        memrefs = new Arrays(majors, minors, View.read(words).all("values"));
        // The result of a sparse-by-sparse product starts with no entries, and may get all its memrefs later.
        if (entries > 0) {
            var _ = arrays();
        }
    }

    private static long size(LongSupplier words, String what) {
        long size = words.getAsLong();
        if (size < 0 || size > Long.MAX_VALUE / 2) {
            throw new RunError(Reason.PROGRAM_FAILED, "has " + size + " " + what);
        }
        return size;
    }

    /** The operands that hold the majors and the minors. */
    private List<String> names() {
        return switch (format) {
            case SPARSE_FORMAT_COO -> List.of("rowIdxs", "colIdxs");
            case SPARSE_FORMAT_COO_AOS -> List.of("idxs", "idxs");
            case SPARSE_FORMAT_CSC -> List.of("colPos", "rowIdxs");
            case SPARSE_FORMAT_BSR -> List.of("bRowPos", "bColIdxs");
            default -> List.of("rowPos", "colIdxs");
        };
    }

    Arrays arrays() {
        long indices = entries * step();
        return new Arrays(
                memrefs.majors.first(isCompressed() ? blocks.rows() + 1 : indices, names().getFirst()),
                memrefs.minors.first(indices, names().getLast()),
                memrefs.values.first(valueCount(), "values"));
    }

    /** Equal from call to call for as long as the same entries lie at the same places. */
    Object pattern(Machine machine) {
        Arrays arrays = arrays();
        return List.of(
                format,
                blocks,
                arrays.majors,
                arrays.minors,
                machine.version(arrays.majors.address()),
                machine.version(arrays.minors.address()));
    }

    Array values() {
        return memrefs.values;
    }

    /** Whether the majors are positions. */
    boolean isCompressed() {
        return format != SPARSE_FORMAT_COO && format != SPARSE_FORMAT_COO_AOS;
    }

    /** The distance between the indices of neighbouring entries. At 2, the minors are the odd elements. */
    int step() {
        return format == SPARSE_FORMAT_COO_AOS ? 2 : 1;
    }

    /** Whether a product in this mode uses the transpose of what is stored. */
    boolean swaps(Mode mode) {
        return mode.transposes() != (format == SPARSE_FORMAT_CSC);
    }

    Shape blocks() {
        return blocks;
    }

    Shape block() {
        return block;
    }

    Shape shape(Mode mode) {
        return new Shape(
                        View.count(List.of(blocks.rows(), block.rows())),
                        View.count(List.of(blocks.columns(), block.columns())))
                .transposedIf(swaps(mode));
    }

    long entries() {
        return entries;
    }

    long valueCount() {
        return View.count(List.of(entries, block.rows(), block.columns()));
    }

    OptionalLong kernel(SparseKernel kind) {
        long number = kernels.getOrDefault(kind, -1L);
        return number < 0 ? OptionalLong.empty() : OptionalLong.of(number);
    }

    void requireCsr() {
        if (format != SPARSE_FORMAT_CSR) {
            throw new RunError(Reason.PROGRAM_FAILED, "needs a matrix from 'gpu.create_csr' as its result");
        }
    }

    void setEntries(long count) {
        entries = count;
    }

    /** The kernels were made for the old memrefs' types, so the new ones must have the same. */
    void setMemrefs(Arrays replacement) {
        requireCsr();
        if (!types(replacement).equals(types(memrefs))) {
            throw new RunError(
                    Reason.PROGRAM_FAILED,
                    "gives memrefs of " + types(replacement) + " to a matrix that was created with " + types(memrefs));
        }
        memrefs = replacement;
    }

    private static List<String> types(Arrays arrays) {
        return Stream.of(arrays.majors, arrays.minors, arrays.values)
                .map(array -> array.type().mlirName().replace("index", "i64"))
                .toList();
    }

    /** Reads the matrix on the host, and throws at the first position or index that is wrong. */
    void forEach(Machine machine, Visitor visitor) {
        Arrays arrays = arrays();
        machine.hostAccess(arrays.majors.address(), false);
        machine.hostAccess(arrays.minors.address(), false);
        if (isCompressed()) {
            Positions.check(arrays.majors, "'" + names().getFirst() + "'", entries, true);
        }
        boolean swaps = swaps(Mode.PLAIN);
        long major = 0;
        long value = 0;
        for (long entry = 0; entry < entries; entry++) {
            if (isCompressed()) {
                while (arrays.majors.index(major + 1) <= entry) {
                    major++;
                }
            } else {
                major = arrays.majors.index(entry * step());
            }
            long minor = arrays.minors.index((entry + 1) * step() - 1);
            if (major < 0 || major >= blocks.rows() || minor < 0 || minor >= blocks.columns()) {
                throw outside(entry, swaps ? minor : major, swaps ? major : minor);
            }
            for (long row = major * block.rows(); row < (major + 1) * block.rows(); row++) {
                for (long column = minor * block.columns(); column < (minor + 1) * block.columns(); column++) {
                    visitor.visit(swaps ? column : row, swaps ? row : column, value++);
                }
            }
        }
    }

    private RunError outside(long entry, long row, long column) {
        return new RunError(
                Reason.INDEX_OUT_OF_BOUNDS,
                "found entry %d of its matrix at row %d, column %d, outside the %s %s"
                        .formatted(
                                entry,
                                row,
                                column,
                                blocks.transposedIf(swaps(Mode.PLAIN)),
                                format == SPARSE_FORMAT_BSR ? "blocks" : "matrix"));
    }
}
