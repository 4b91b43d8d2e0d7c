package dev.kiln.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static jcuda.cudaDataType.CUDA_R_64F;
import static jcuda.jcusparse.cusparseIndexBase.CUSPARSE_INDEX_BASE_ZERO;
import static jcuda.jcusparse.cusparseIndexType.CUSPARSE_INDEX_32I;
import static jcuda.jcusparse.cusparseOperation.CUSPARSE_OPERATION_NON_TRANSPOSE;
import static jcuda.jcusparse.cusparseSpGEMMAlg.CUSPARSE_SPGEMM_DEFAULT;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.sparse.Csr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import jcuda.Pointer;
import jcuda.jcusparse.JCusparse;
import jcuda.jcusparse.cusparseConstSpMatDescr;
import jcuda.jcusparse.cusparseHandle;
import jcuda.jcusparse.cusparseSpGEMMDescr;
import jcuda.jcusparse.cusparseSpMatDescr;
import jcuda.jcusparse.cusparseStatus;

/**
 * One SpGEMM in cuSPARSE, on the current context's default stream. That takes only CSR with 32-bit indices, and no
 * transposes.
 */
final class CusparseProduct implements AutoCloseable {
    private static final int PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;
    private static final Pointer NULL = new Pointer();
    private static final Pointer ONE = Pointer.to(new double[] {1});
    private static final Pointer ZERO = Pointer.to(new double[] {0});

    private final Device gpu;
    private final Arena arena = Arena.ofConfined();
    private final Deque<Runnable> cleanups = new ArrayDeque<>();

    CusparseProduct(Device gpu) {
        this.gpu = gpu;
    }

    /** Empty if cuSPARSE's algorithm needs more memory than it can have. */
    Optional<Csr> multiply(Csr left, Csr right) throws Cusparse.NotStarted {
        var handle = new cusparseHandle();
        int started = JCusparse.cusparseCreate(handle);
        if (started != cusparseStatus.CUSPARSE_STATUS_SUCCESS) {
            throw new Cusparse.NotStarted(cusparseStatus.stringFor(started));
        }
        cleanups.push(() -> JCusparse.cusparseDestroy(handle));
        var plan = new cusparseSpGEMMDescr();
        check(JCusparse.cusparseSpGEMM_createDescr(plan));
        cleanups.push(() -> JCusparse.cusparseSpGEMM_destroyDescr(plan));
        cusparseConstSpMatDescr a = upload(left);
        cusparseConstSpMatDescr b = upload(right);
        long positionBytes = (left.height() + 1L) * Integer.BYTES;
        long positions = allocate(positionBytes);
        cusparseSpMatDescr c = describe(left.height(), right.width(), 0, pointer(positions), NULL, NULL);

        boolean computed = withBuffer((size, buffer) -> JCusparse.cusparseSpGEMM_workEstimation(
                        handle,
                        PLAIN,
                        PLAIN,
                        ONE,
                        a,
                        b,
                        ZERO,
                        c,
                        CUDA_R_64F,
                        CUSPARSE_SPGEMM_DEFAULT,
                        plan,
                        size,
                        buffer))
                && withBuffer((size, buffer) -> JCusparse.cusparseSpGEMM_compute(
                        handle,
                        PLAIN,
                        PLAIN,
                        ONE,
                        a,
                        b,
                        ZERO,
                        c,
                        CUDA_R_64F,
                        CUSPARSE_SPGEMM_DEFAULT,
                        plan,
                        size,
                        buffer));
        if (!computed) {
            return Optional.empty();
        }

        long[] entries = new long[1];
        check(JCusparse.cusparseSpMatGetSize(c.asConst(), new long[1], new long[1], entries));
        long columns = allocate(entries[0] * Integer.BYTES);
        long values = allocate(entries[0] * Double.BYTES);
        check(JCusparse.cusparseCsrSetPointers(c, pointer(positions), pointer(columns), pointer(values)));
        check(JCusparse.cusparseSpGEMM_copy(
                handle, PLAIN, PLAIN, ONE, a, b, ZERO, c, CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT, plan));
        return Optional.of(new Csr(
                right.width(),
                download(positions, positionBytes).toArray(JAVA_INT),
                download(columns, entries[0] * Integer.BYTES).toArray(JAVA_INT),
                download(values, entries[0] * Double.BYTES).toArray(JAVA_DOUBLE)));
    }

    /** Calls a step for the size of its work buffer, and then with such a buffer. Returns whether it had the memory. */
    private boolean withBuffer(ToIntBiFunction<long[], Pointer> step) {
        long[] size = new long[1];
        try {
            check(step.applyAsInt(size, NULL));
            check(step.applyAsInt(size, pointer(allocate(size[0]))));
            return true;
        } catch (RunError e) {
            if (e.reason() != Reason.OUT_OF_MEMORY) {
                throw e;
            }
            return false;
        }
    }

    private cusparseConstSpMatDescr upload(Csr matrix) {
        return describe(
                        matrix.height(),
                        matrix.width(),
                        matrix.values().length,
                        upload(arena.allocateFrom(JAVA_INT, matrix.positions())),
                        upload(arena.allocateFrom(JAVA_INT, matrix.columns())),
                        upload(arena.allocateFrom(JAVA_DOUBLE, matrix.values())))
                .asConst();
    }

    private cusparseSpMatDescr describe(
            long height, long width, long entries, Pointer positions, Pointer columns, Pointer values) {
        var matrix = new cusparseSpMatDescr();
        check(JCusparse.cusparseCreateCsr(
                matrix,
                height,
                width,
                entries,
                positions,
                columns,
                values,
                CUSPARSE_INDEX_32I,
                CUSPARSE_INDEX_32I,
                CUSPARSE_INDEX_BASE_ZERO,
                CUDA_R_64F));
        cleanups.push(() -> JCusparse.cusparseDestroySpMat(matrix.asConst()));
        return matrix;
    }

    private Pointer upload(MemorySegment data) {
        long address = allocate(data.byteSize());
        gpu.upload(address, data);
        return pointer(address);
    }

    private MemorySegment download(long address, long bytes) {
        MemorySegment data = arena.allocate(bytes, Double.BYTES);
        gpu.download(data, address);
        return data;
    }

    private long allocate(long bytes) {
        long address = gpu.allocate(bytes);
        cleanups.push(() -> gpu.free(address, bytes));
        return address;
    }

    private static Pointer pointer(long address) {
        return NULL.withByteOffset(address);
    }

    private static void check(int status) {
        if (status != cusparseStatus.CUSPARSE_STATUS_SUCCESS) {
            boolean full = status == cusparseStatus.CUSPARSE_STATUS_ALLOC_FAILED
                    || status == cusparseStatus.CUSPARSE_STATUS_INSUFFICIENT_RESOURCES;
            throw new RunError(
                    full ? Reason.OUT_OF_MEMORY : Reason.INTERNAL_ERROR,
                    "failed in cuSPARSE: " + cusparseStatus.stringFor(status));
        }
    }

    @Override
    public void close() {
        cleanups.forEach(Runnable::run);
        arena.close();
    }
}
