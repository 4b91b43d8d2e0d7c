package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.AsyncOps;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/** Turns the sparse ops into runtime calls. A handle is a number that the runtime gives out. */
public final class SparseCalls {
    /** The attribute of a {@code gpu.create_coo} that names the kernel for its product. */
    public static final String PRODUCT = "kiln.product";

    /** The same for the product with the transposed matrix. */
    public static final String TRANSPOSED_PRODUCT = "kiln.transposed_product";

    private SparseCalls() {}

    public static boolean isTransposed(Operation spmv) {
        return spmv.findAttribute("modeA")
                .filter(mode -> !mode.toString().contains("NON_TRANSPOSE"))
                .isPresent();
    }

    static void lower(Unit unit, Operation op, KernelTable kernels) {
        Emitter at = Emitter.before(op);
        List<Value> operands = AsyncOps.operands(op);
        var words = new ArrayList<Value>();
        RuntimeCall call;
        switch (op.name()) {
            case "gpu.create_coo" -> {
                call = RuntimeCall.RUNTIME_CALL_CREATE_COO;
                words.addAll(operands.subList(0, 3));
                for (String product : List.of(PRODUCT, TRANSPOSED_PRODUCT)) {
                    words.add(at.index(kernels.number(op.attribute(product).asSymbolPath())));
                }
                operands.subList(3, 6).forEach(memref -> words.addAll(array(at, memref)));
            }
            case "gpu.create_dn_tensor" -> {
                call = RuntimeCall.RUNTIME_CALL_CREATE_VECTOR;
                words.add(operands.get(1));
                words.addAll(array(at, operands.get(0)));
            }
            case "gpu.spmv" -> {
                call = RuntimeCall.RUNTIME_CALL_SPMV;
                operands.subList(0, 3).forEach(handle -> words.add(at.retype(handle, at.type("i64"))));
                words.add(at.index(isTransposed(op) ? 1 : 0));
                words.add(at.index(op.attribute("computeType").asType().width() / Byte.SIZE));
            }
            case "gpu.destroy_sp_mat", "gpu.destroy_dn_tensor" -> {
                call = RuntimeCall.RUNTIME_CALL_DESTROY_HANDLE;
                words.add(at.retype(operands.getFirst(), at.type("i64")));
            }
            case "gpu.spmv_buffer_size" -> {
                AsyncOps.replace(op, List.of(at.index(0)));
                return;
            }
            default -> throw new IllegalArgumentException(op.name() + " is not a sparse op");
        }
        Value handle = RuntimeCalls.emit(at, call, unit.addSite(op, ""), words);
        AsyncOps.replace(
                op,
                op.name().startsWith("gpu.create_")
                        ? List.of(at.retype(handle, op.result().type()))
                        : List.of());
    }

    private static List<Value> array(Emitter at, Value memref) {
        return List.of(
                Pointers.address(at, memref, List.of(at.index(0))),
                at.size(memref, 0),
                Pointers.offsetAndStrides(at, memref).get(1),
                Pointers.sizeOf(at, memref.type().element()));
    }
}
