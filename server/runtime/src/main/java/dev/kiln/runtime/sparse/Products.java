package dev.kiln.runtime.sparse;

import static dev.kiln.internal.v1.SparseKernel.SPARSE_KERNEL_COO_SPMV;
import static dev.kiln.internal.v1.SparseKernel.SPARSE_KERNEL_COO_SPMV_TRANSPOSED;
import static dev.kiln.internal.v1.SparseKernel.SPARSE_KERNEL_GATHER;
import static dev.kiln.internal.v1.SparseKernel.SPARSE_KERNEL_SAMPLE;
import static dev.kiln.internal.v1.SparseKernel.SPARSE_KERNEL_SCATTER;

import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.LaunchSizes.Extent;
import dev.kiln.internal.plan.RunError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Launches the kernels that multiply sparse by dense matrices. They check the matrix as they go, and the host reads it
 * only to say what is wrong.
 */
final class Products {
    /** As the compiler's templates need. */
    private static final int THREADS = 256;

    private static final int COO_ENTRIES_PER_THREAD = 4;
    private static final int WARP = 32;

    /** A lane should have this many terms, or the shuffles cost more than they share. */
    private static final int TERMS_PER_LANE = 2;

    private static final long SOUND = -1;

    private final Machine machine;

    /** The word that a kernel changes when it meets a wrong position or index. */
    private final Array verdict;

    /** By where its indices lie, each pattern that a kernel has passed. The host need not wait to hear so again. */
    private final Map<Long, Object> checked = new HashMap<>();

    /** The inputs of the current product that had to be copied. */
    private final List<Long> copies = new ArrayList<>();

    Products(Machine machine) {
        this.machine = machine;
        verdict = new Array(Scalar.I64, machine.allocate(Long.BYTES), 1);
        machine.hostAccess(verdict.address(), true);
        verdict.setIndex(0, SOUND);
    }

    /** c += a b, where b and c may be vectors. */
    void multiply(Matrix a, Mode modeA, Dense givenB, Mode modeB, Dense c) {
        Dense b = givenB.in(modeB);
        boolean swaps = a.swaps(modeA);
        OptionalLong coo = a.kernel(swaps ? SPARSE_KERNEL_COO_SPMV_TRANSPOSED : SPARSE_KERNEL_COO_SPMV);
        if (c.rank() == 1 && coo.isPresent()) {
            multiplyCoo(coo.getAsLong(), a, modeA, b.span(), c.span());
            return;
        }
        if (c.columns() == 0) {
            return;
        }
        OptionalLong gather = swaps ? OptionalLong.empty() : a.kernel(SPARSE_KERNEL_GATHER);
        // With many columns, adjacent threads do better to lie along those.
        long lanes = gather.isEmpty() ? 1 : lanes(a.valueCount() / Math.max(1, c.rows()) / c.columns());
        long threads = View.count(List.of(gather.isEmpty() ? a.valueCount() : c.rows(), c.columns(), lanes));
        List<Long> parameters = parameters(a, swaps, c.span(), input(a.arrays().values(), c.span()));
        parameters.addAll(List.of(input(b.span(), c.span()), b.down(), b.across()));
        parameters.addAll(List.of(machine.deviceAccess(c.span().address(), true), c.down(), c.across()));
        parameters.addAll(List.of(c.columns(), lanes, conjugates(modeA, modeB), verdict()));
        launch(gather.orElseGet(() -> a.kernel(SPARSE_KERNEL_SCATTER).orElseThrow()), threads, parameters, a);
    }

    private void multiplyCoo(long kernel, Matrix matrix, Mode mode, Array x, Array y) {
        Matrix.Arrays arrays = matrix.arrays();
        List<Long> parameters = List.of(
                input(mode.transposes() ? arrays.minors() : arrays.majors(), y),
                input(mode.transposes() ? arrays.majors() : arrays.minors(), y),
                input(arrays.values(), y),
                input(x, y),
                machine.deviceAccess(y.address(), true),
                verdict(),
                matrix.entries(),
                y.length(),
                x.length());
        launch(kernel, Math.ceilDiv(matrix.entries(), COO_ENTRIES_PER_THREAD), parameters, matrix);
    }

    /** c += a b, at the entries that c has. */
    void sample(Dense givenA, Mode modeA, Dense givenB, Mode modeB, Matrix c) {
        Dense a = givenA.in(modeA);
        Dense b = givenB.in(modeB);
        Array values = c.arrays().values();
        long lanes = lanes(a.columns());
        List<Long> parameters =
                parameters(c, c.swaps(Mode.PLAIN), values, machine.deviceAccess(values.address(), true));
        parameters.addAll(List.of(input(a.span(), values), a.down(), a.across()));
        parameters.addAll(List.of(input(b.span(), values), b.down(), b.across()));
        parameters.addAll(List.of(a.columns(), lanes, conjugates(modeA, modeB), verdict()));
        launch(c.kernel(SPARSE_KERNEL_SAMPLE).orElseThrow(), c.valueCount() * lanes, parameters, c);
    }

    /** The parameters with which every kernel but the COO one starts. */
    private List<Long> parameters(Matrix matrix, boolean swaps, Array output, long values) {
        Matrix.Arrays arrays = matrix.arrays();
        return new ArrayList<>(List.of(
                input(arrays.majors(), output),
                input(arrays.minors(), output)
                        + (matrix.step() - 1L) * arrays.minors().type().bytes(),
                values,
                (long) matrix.step(),
                matrix.entries(),
                matrix.blocks().rows(),
                matrix.blocks().columns(),
                matrix.block().rows(),
                matrix.block().columns(),
                swaps ? 1L : 0L));
    }

    /** How many threads should share a sum of so many terms. */
    private static long lanes(long terms) {
        return Long.highestOneBit(Math.clamp(terms / TERMS_PER_LANE, 1, WARP));
    }

    private static long conjugates(Mode a, Mode b) {
        return (a == Mode.CONJUGATE_TRANSPOSE ? 1L : 0) + (b == Mode.CONJUGATE_TRANSPOSE ? 2 : 0);
    }

    private long verdict() {
        return machine.deviceAccess(verdict.address(), true);
    }

    /** An array on the device; a copy of it, if the kernel would change it by writing {@code output}. */
    private long input(Array array, Array output) {
        long address = machine.deviceAccess(array.address(), false);
        if (!array.overlaps(output)) {
            return address;
        }
        copies.add(machine.allocate(array.bytes()));
        long copy = machine.deviceAccess(copies.getLast(), true);
        machine.copy(copy, address, array.bytes());
        return copy;
    }

    /** Even with no work there is a block, to check the positions. */
    private void launch(long kernel, long threads, List<Long> parameters, Matrix matrix) {
        var grid = new Extent(Math.max(1, Math.ceilDiv(threads, THREADS)), 1, 1);
        machine.launch(
                kernel,
                new LaunchSizes(grid, new Extent(THREADS, 1, 1), 0),
                parameters.stream().mapToLong(Long::longValue).toArray());
        copies.forEach(machine::free);
        copies.clear();
        Object pattern = matrix.pattern(machine);
        if (pattern.equals(checked.put(matrix.arrays().minors().address(), pattern))) {
            return;
        }
        machine.hostAccess(verdict.address(), false);
        if (verdict.index(0) != SOUND) {
            matrix.forEach(machine, (_, _, _) -> {});
            throw new RunError(Reason.INDEX_OUT_OF_BOUNDS, "found a wrong index, which its result has overwritten");
        }
    }
}
