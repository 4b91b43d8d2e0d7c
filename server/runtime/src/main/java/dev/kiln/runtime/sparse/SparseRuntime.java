package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.SparseCall;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Answers one run's {@link SparseCall}s, and keeps its handles. */
public final class SparseRuntime {
    private final Machine machine;
    private final Map<Long, Object> handles = new HashMap<>();
    private long lastHandle;
    private @Nullable Products products;

    public SparseRuntime(Machine machine) {
        this.machine = machine;
    }

    public long serve(LongSupplier words) {
        SparseCall call = Objects.requireNonNull(SparseCall.forNumber((int) words.getAsLong()));
        return switch (call) {
            case SPARSE_CALL_CREATE_MATRIX -> register(new Matrix(words));
            case SPARSE_CALL_CREATE_DENSE -> register(Dense.of(View.list(words, words.getAsLong()), View.read(words)));
            case SPARSE_CALL_CREATE_DESCRIPTOR -> register(new Spgemm(machine));
            case SPARSE_CALL_DESTROY -> destroy(words.getAsLong());
            case SPARSE_CALL_SIZE -> size(find(Matrix.class, words), words.getAsLong());
            case SPARSE_CALL_SET_POINTERS -> setPointers(words);
            case SPARSE_CALL_SPMV -> new Product(words).multiply(1);
            case SPARSE_CALL_SPMM -> new Product(words).multiply(2);
            case SPARSE_CALL_SDDMM -> new Product(words).sample();
            case SPARSE_CALL_SPGEMM_COMPUTE -> compute(new Product(words).ofSparse(), words);
            case SPARSE_CALL_SPGEMM_COPY -> copy(new Product(words).ofSparse(), words);
            case SPARSE_CALL_CHECK_LEVELS -> {
                Levels.check(words, machine);
                yield 0;
            }
            case SPARSE_CALL_UNSPECIFIED, UNRECOGNIZED -> throw new IllegalArgumentException(call.toString());
        };
    }

    private long register(Object object) {
        handles.put(++lastHandle, object);
        return lastHandle;
    }

    private long destroy(long handle) {
        switch (handles.remove(handle)) {
            case null -> throw destroyed();
            case Spgemm descriptor -> descriptor.release();
            default -> {}
        }
        return 0;
    }

    private <T> T find(Class<T> kind, LongSupplier words) {
        Object found = handles.get(words.getAsLong());
        if (!kind.isInstance(found)) {
            throw destroyed();
        }
        return kind.cast(Objects.requireNonNull(found));
    }

    private static RunError destroyed() {
        return new RunError(Reason.PROGRAM_FAILED, "uses a handle that has been destroyed");
    }

    private static long size(Matrix matrix, long which) {
        Shape shape = matrix.shape(Mode.PLAIN);
        return List.of(shape.rows(), shape.columns(), matrix.valueCount()).get((int) which);
    }

    private long setPointers(LongSupplier words) {
        find(Matrix.class, words)
                .setMemrefs(new Matrix.Arrays(
                        View.read(words).all("positions"),
                        View.read(words).all("coordinates"),
                        View.read(words).all("values")));
        return 0;
    }

    private long compute(Spgemm.Operands operands, LongSupplier words) {
        Spgemm descriptor = find(Spgemm.class, words);
        if (words.getAsLong() >= Spgemm.BUFFER_BYTES) {
            descriptor.compute(operands);
        }
        return Spgemm.BUFFER_BYTES;
    }

    private long copy(Spgemm.Operands operands, LongSupplier words) {
        find(Spgemm.class, words).copy(operands);
        return 0;
    }

    private Products products() {
        if (products == null) {
            products = new Products(machine);
        }
        return products;
    }

    /** Reads the words that all products start with, and checks that their operands fit each other. */
    private final class Product {
        private final LongSupplier words;
        private final Scalar type;
        private final Mode modeA;
        private final Mode modeB;

        Product(LongSupplier words) {
            this.words = words;
            type = View.type(words.getAsLong());
            modeA = Mode.of(words.getAsLong());
            modeB = Mode.of(words.getAsLong());
        }

        long multiply(int rank) {
            Matrix a = sparse();
            Dense b = dense(rank);
            Dense c = dense(rank);
            Shape shape = a.shape(modeA);
            if (rank == 1 && (b.rows() != shape.columns() || c.rows() != shape.rows())) {
                throw new RunError(
                        Reason.PROGRAM_FAILED,
                        "multiplies by a %s matrix, so x needs %d elements and y %d, not %d and %d"
                                .formatted(shape, shape.columns(), shape.rows(), b.rows(), c.rows()));
            }
            Shape.checkProduct(shape, b.in(modeB).shape(), c.shape());
            products().multiply(a, modeA, b, modeB, c);
            return 0;
        }

        long sample() {
            Dense a = dense(2);
            Dense b = dense(2);
            Matrix c = sparse();
            Shape.checkProduct(a.in(modeA).shape(), b.in(modeB).shape(), c.shape(Mode.PLAIN));
            products().sample(a, modeA, b, modeB, c);
            return 0;
        }

        Spgemm.Operands ofSparse() {
            var all = new Spgemm.Operands(sparse(), modeA, sparse(), modeB, sparse());
            Shape.checkProduct(
                    all.a().shape(modeA), all.b().shape(modeB), all.c().shape(Mode.PLAIN));
            return all;
        }

        private Matrix sparse() {
            Matrix matrix = find(Matrix.class, words);
            checkType(matrix.values());
            return matrix;
        }

        private Dense dense(int rank) {
            Dense dense = find(Dense.class, words);
            if (dense.rank() != rank) {
                throw new RunError(
                        Reason.PROGRAM_FAILED,
                        "needs dense tensors of " + rank + " dimensions, and has one of " + dense.rank());
            }
            checkType(dense.span());
            return dense;
        }

        private void checkType(Array array) {
            if (array.type() != type) {
                throw new RunError(
                        Reason.PROGRAM_FAILED,
                        "computes in " + type.mlirName() + ", but an operand holds "
                                + array.type().mlirName());
            }
        }
    }
}
