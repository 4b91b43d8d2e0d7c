package dev.kiln.compiler.sparse;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What the gpu dialect's sparse ops are, and what they do to their operands. */
public final class SparseOps {
    /** In the order of the runtime's numbers for them. */
    enum Mode {
        NON_TRANSPOSE,
        TRANSPOSE,
        CONJUGATE_TRANSPOSE
    }

    static final String SPMV = "gpu.spmv";
    static final String SPMM = "gpu.spmm";
    static final String SDDMM = "gpu.sddmm";
    static final String SPGEMM = "gpu.spgemm_work_estimation_or_compute";
    static final String SPGEMM_COPY = "gpu.spgemm_copy";
    static final String DENSE = "gpu.create_dn_tensor";
    static final String SET_POINTERS = "gpu.set_csr_pointers";
    static final String TWO_OF_FOUR = "gpu.create_2to4_spmat";

    private static final Set<String> WRITERS = Set.of(SPMV, SPMM, SDDMM, SPGEMM_COPY);
    private static final Set<String> OTHERS = Set.of(
            SPGEMM,
            DENSE,
            SET_POINTERS,
            TWO_OF_FOUR,
            "gpu.spmv_buffer_size",
            "gpu.spmm_buffer_size",
            "gpu.sddmm_buffer_size",
            "gpu.spmat_get_size",
            "gpu.spgemm_create_descr",
            "gpu.spgemm_destroy_descr",
            "gpu.destroy_sp_mat",
            "gpu.destroy_dn_tensor");

    private SparseOps() {}

    public static boolean isSparse(Operation op) {
        return WRITERS.contains(op.name())
                || OTHERS.contains(op.name())
                || Format.of(op).isPresent();
    }

    /** Whether a sparse op may change the memory behind this operand, or lets a later op do so unseen. */
    public static boolean mayWrite(Operation op, Value operand) {
        return op.is(SET_POINTERS)
                || (WRITERS.contains(op.name()) && handles(op).getLast().equals(operand));
    }

    static List<Operation> in(Unit unit) {
        return unit.hostOpsPrefixed("gpu.").stream().filter(SparseOps::isSparse).toList();
    }

    static List<Value> handles(Operation op) {
        return op.operands().stream()
                .filter(value -> value.type().toString().startsWith("!gpu.sparse."))
                .toList();
    }

    static List<Value> memrefs(Operation op) {
        return op.operands().stream().filter(value -> value.type().isMemRef()).toList();
    }

    static List<Value> sizes(Operation op) {
        return op.operands().stream().filter(value -> value.type().isIndex()).toList();
    }

    /** The op that made a handle, unless it came through a call or a branch. */
    static Optional<Operation> maker(Value handle) {
        return handle.definition().filter(op -> op.name().startsWith("gpu.create_"));
    }

    static Mode mode(Operation op, String attribute) {
        return op.findAttribute(attribute)
                .map(mode -> Mode.valueOf(mode.toString().replaceAll("[^A-Z]*([A-Z_]+).*", "$1")))
                .orElse(Mode.NON_TRANSPOSE);
    }
}
