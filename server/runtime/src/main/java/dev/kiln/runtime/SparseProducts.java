package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.Reason;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.LaunchSizes.Extent;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.RunError;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One run's sparse handles, and the products that use them. A handle refers to its memrefs; it copies nothing. */
final class SparseProducts {
    /** As the compiler's coo_spmv.mlir needs. */
    private static final int THREADS = 256;

    private static final int ENTRIES_PER_BLOCK = 4 * THREADS;

    /** The first {@code length} elements of a memref. */
    private record Array(long address, long length, long elementBytes) {
        long bytes() {
            return length * elementBytes;
        }

        boolean overlaps(Array other) {
            return address < other.address + other.bytes() && other.address < address + bytes();
        }
    }

    private record Matrix(
            long height, long width, Array rows, Array columns, Array values, long kernel, long transposedKernel) {
        Matrix transposed() {
            return new Matrix(width, height, columns, rows, values, transposedKernel, kernel);
        }
    }

    private final LoadedProgram program;
    private final Device device;
    private final Memory memory;
    private final Map<Long, Matrix> matrices = new HashMap<>();
    private final Map<Long, Array> vectors = new HashMap<>();
    private long lastHandle;

    SparseProducts(LoadedProgram program, Device device, Memory memory) {
        this.program = program;
        this.device = device;
        this.memory = memory;
    }

    long createMatrix(Words words) {
        long height = size("rows", words.next());
        long width = size("cols", words.next());
        long entries = size("nnz", words.next());
        long kernel = words.next();
        long transposedKernel = words.next();
        Array rows = array("rowIdxs", entries, words);
        Array columns = array("colIdxs", entries, words);
        matrices.put(
                ++lastHandle,
                new Matrix(height, width, rows, columns, array("values", entries, words), kernel, transposedKernel));
        return lastHandle;
    }

    long createVector(Words words) {
        vectors.put(++lastHandle, array("memref", size("its size", words.next()), words));
        return lastHandle;
    }

    void destroy(long handle) {
        if (matrices.remove(handle) == null && vectors.remove(handle) == null) {
            throw destroyed();
        }
    }

    void multiply(Words words) {
        Matrix matrix = find(matrices, words.next());
        Array x = find(vectors, words.next());
        Array y = find(vectors, words.next());
        Matrix used = words.nextFlag() ? matrix.transposed() : matrix;
        long computeBytes = words.next();
        if (List.of(matrix.values, x, y).stream().anyMatch(array -> array.elementBytes != computeBytes)) {
            throw new RunError(
                    Reason.PROGRAM_FAILED,
                    "computes in f" + computeBytes * Byte.SIZE
                            + ", so its matrix and both vectors must hold that type");
        }
        if (x.length != used.width || y.length != used.height) {
            throw new RunError(
                    Reason.PROGRAM_FAILED,
                    "multiplies by a %1$d x %2$d matrix, so x needs %2$d elements and y %1$d, not %3$d and %4$d"
                            .formatted(used.height, used.width, x.length, y.length));
        }
        long bad = matrix.values.length == 0 ? -1 : launch(used, x, y);
        if (bad != -1) {
            throw new RunError(
                    Reason.INDEX_OUT_OF_BOUNDS,
                    "found entry %d of its matrix at row %d, column %d, outside the %d x %d matrix"
                            .formatted(
                                    bad,
                                    index(matrix.rows, bad),
                                    index(matrix.columns, bad),
                                    matrix.height,
                                    matrix.width));
        }
    }

    /** Returns the position of the first entry outside the matrix, or -1. */
    private long launch(Matrix matrix, Array x, Array y) {
        var scratch = new ArrayList<Array>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bad = arena.allocateFrom(JAVA_LONG, -1L);
            long slot = borrow(Long.BYTES, scratch);
            device.upload(slot, bad);
            long entries = matrix.values.length;
            long[] parameters = {
                input(matrix.rows, y, scratch),
                input(matrix.columns, y, scratch),
                input(matrix.values, y, scratch),
                input(x, y, scratch),
                memory.deviceAccess(y.address, true),
                slot,
                entries,
                matrix.height,
                matrix.width
            };
            var sizes = new LaunchSizes(
                    new Extent(Math.ceilDiv(entries, ENTRIES_PER_BLOCK), 1, 1), new Extent(THREADS, 1, 1), 0);
            program.launch(matrix.kernel, sizes, parameters);
            device.download(bad, slot);
            return bad.get(JAVA_LONG, 0);
        } finally {
            scratch.forEach(block -> device.free(block.address, block.bytes()));
        }
    }

    /** An array on the device; a copy of it, if the kernel would change it by writing {@code y}. */
    private long input(Array array, Array y, List<Array> scratch) {
        long address = memory.deviceAccess(array.address, false);
        if (!array.overlaps(y)) {
            return address;
        }
        long copy = borrow(array.bytes(), scratch);
        device.copy(copy, address, array.bytes());
        return copy;
    }

    private long borrow(long bytes, List<Array> scratch) {
        scratch.add(new Array(device.allocate(bytes), bytes, 1));
        return scratch.getLast().address;
    }

    private long index(Array indices, long position) {
        memory.hostAccess(indices.address, false);
        MemorySegment all = NativeCalls.memory(indices.address, indices.bytes());
        return indices.elementBytes == Long.BYTES
                ? all.getAtIndex(JAVA_LONG, position)
                : all.getAtIndex(JAVA_INT, position);
    }

    private static Array array(String operand, long needed, Words words) {
        long address = words.next();
        long length = words.next();
        long stride = words.next();
        if (length < needed) {
            throw new RunError(
                    Reason.INDEX_OUT_OF_BOUNDS,
                    "needs " + needed + " elements in '" + operand + "', which has " + length);
        }
        if (stride != 1 && needed > 1) {
            throw new RunError(
                    Reason.PROGRAM_FAILED, "needs adjacent elements in '" + operand + "', whose stride is " + stride);
        }
        return new Array(address, needed, words.next());
    }

    private static long size(String operand, long size) {
        if (size < 0) {
            throw new RunError(Reason.PROGRAM_FAILED, "has " + size + " for " + operand);
        }
        return size;
    }

    private static <T> T find(Map<Long, T> handles, long handle) {
        T found = handles.get(handle);
        if (found == null) {
            throw destroyed();
        }
        return found;
    }

    private static RunError destroyed() {
        return new RunError(Reason.PROGRAM_FAILED, "uses a handle that has been destroyed");
    }
}
