package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The descriptor of a product of two sparse matrices. It keeps the result until the program has made room for it. */
final class Spgemm {
    /** The descriptor needs none, but a program tells a query from a computation by the size of its work buffer. */
    static final long BUFFER_BYTES = 1;

    /** C = A B. */
    record Operands(Matrix a, Mode modeA, Matrix b, Mode modeB, Matrix c) {}

    private record Result(Operands operands, Csr product) {}

    private final Machine machine;
    private final List<Long> reservations = new ArrayList<>();
    private @Nullable Result result;

    Spgemm(Machine machine) {
        this.machine = machine;
    }

    void compute(Operands operands) {
        Matrix c = operands.c;
        c.requireCsr();
        if (c.entries() > 0 && (result == null || !result.operands.c.equals(c))) {
            throw new RunError(
                    Reason.PROGRAM_FAILED, "needs a result matrix with no entries, not one with " + c.entries());
        }
        try {
            Csr a = Csr.of(operands.a, operands.modeA, machine, this::reserve);
            Csr b = Csr.of(operands.b, operands.modeB, machine, this::reserve);
            Csr product = machine.multiply(a, b).orElseGet(() -> a.times(b, this::reserve));
            release();
            reserve((long) product.values().length * Csr.ENTRY_BYTES);
            result = new Result(operands, product);
            c.setEntries(product.values().length);
        } catch (OutOfMemoryError _) {
            throw new RunError(
                    Reason.OUT_OF_MEMORY, "has matrices, or a product, for which kiln.max-host-memory leaves no room");
        }
    }

    /** Counts memory of the heap against the caller's limit, by a buffer of that size whose pages are never touched. */
    private void reserve(long bytes) {
        reservations.add(machine.allocate(bytes));
    }

    void release() {
        reservations.forEach(machine::free);
        reservations.clear();
    }

    void copy(Operands operands) {
        if (result == null || !result.operands.equals(operands)) {
            throw new RunError(
                    Reason.PROGRAM_FAILED,
                    "has no product to copy: its descriptor needs a COMPUTE of the same matrices and modes,"
                            + " with a buffer of the size that an earlier COMPUTE returned");
        }
        Csr product = result.product;
        operands.c.setEntries(product.values().length);
        Matrix.Arrays to = operands.c.arrays();
        List.of(to.majors(), to.minors(), to.values()).forEach(array -> machine.hostAccess(array.address(), true));
        for (int i = 0; i < product.positions().length; i++) {
            to.majors().setIndex(i, product.positions()[i]);
        }
        for (int i = 0; i < product.values().length; i++) {
            to.minors().setIndex(i, product.columns()[i]);
            to.values().setReal(i, product.values()[i]);
        }
    }
}
