package dev.kiln.compiler.parallel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.compiler.host.SparseCalls;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.AsyncOps;
import dev.kiln.internal.Resources;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks the types of the sparse ops, and generates a product kernel for each kind of matrix that the program creates.
 * A matrix's handle carries its kernels, so it may pass through calls and branches on its way to {@code gpu.spmv}.
 */
public final class SparseKernels {
    private static final String TEMPLATE = Resources.text(SparseKernels.class, "coo_spmv.mlir");
    private static final Set<String> INDEX_TYPES = Set.of("i32", "i64", "index");
    private static final Set<String> VALUE_TYPES = Set.of("f32", "f64");
    private static final Unit.Description DESCRIPTION = new Unit.Description(
            "y += A x for a COO matrix. Launch a block for every 1024 entries.",
            List.of(
                    "the row indices",
                    "the column indices",
                    "the values",
                    "x",
                    "y, which must overlap no other array",
                    "an i64 that starts as -1, and gets the position of the first entry outside the matrix",
                    "the number of entries",
                    "the number of rows",
                    "the number of columns"));

    private final Unit unit;
    private final Map<List<String>, Attribute> kernels = new HashMap<>();

    private SparseKernels(Unit unit) {
        this.unit = unit;
    }

    public static void run(Unit unit) {
        var pass = new SparseKernels(unit);
        List<Operation> ops = unit.hostOpsPrefixed("gpu.");
        List<Operation> products = ops.stream().filter(op -> op.is("gpu.spmv")).toList();
        boolean transposes = products.stream().anyMatch(SparseCalls::isTransposed);
        for (Operation op : ops) {
            switch (op.name()) {
                case "gpu.create_coo" -> pass.createCoo(op, transposes);
                case "gpu.create_dn_tensor" -> pass.checkVector(op);
                default -> {}
            }
        }
        products.forEach(pass::checkProduct);
    }

    private void createCoo(Operation op, boolean transposes) {
        List<Value> operands = AsyncOps.operands(op);
        String rows = elementType(op, "rowIdxs", operands.get(3), INDEX_TYPES);
        String columns = elementType(op, "colIdxs", operands.get(4), INDEX_TYPES);
        String values = elementType(op, "values", operands.get(5), VALUE_TYPES);
        op.setAttribute(SparseCalls.PRODUCT, kernel(rows, columns, values));
        op.setAttribute(
                SparseCalls.TRANSPOSED_PRODUCT,
                transposes ? kernel(columns, rows, values) : kernel(rows, columns, values));
    }

    private void checkVector(Operation op) {
        if (AsyncOps.operands(op).size() != 2) {
            throw unit.unsupported(op, "must have one dimension: Kiln has sparse products with vectors only");
        }
        elementType(op, "memref", AsyncOps.operands(op).getFirst(), VALUE_TYPES);
    }

    /** The runtime checks the same for handles that come from afar. */
    private void checkProduct(Operation op) {
        Type compute = op.attribute("computeType").asType();
        if (!VALUE_TYPES.contains(compute.toString())) {
            throw unit.unsupported(op, "computes in f32 or f64, not in " + compute);
        }
        for (Value handle : AsyncOps.operands(op).subList(0, 3)) {
            handle.definition()
                    .filter(maker -> maker.name().startsWith("gpu.create_"))
                    .ifPresent(maker -> {
                        List<Value> parts = AsyncOps.operands(maker);
                        Type element = (maker.is("gpu.create_coo") ? parts.getLast() : parts.getFirst())
                                .type()
                                .element();
                        if (!element.equals(compute)) {
                            throw unit.unsupported(
                                    op, "computes in " + compute + ", but its '" + maker.name() + "' holds " + element);
                        }
                    });
        }
    }

    private String elementType(Operation op, String operand, Value memref, Set<String> allowed) {
        Type type = memref.type();
        if (!allowed.contains(type.element().toString())
                || type.rank() != 1
                || type.layout().isEmpty()) {
            throw unit.unsupported(
                    op,
                    "needs '" + operand + "' to be a memref with one dimension, of "
                            + String.join(" or ", allowed.stream().sorted().toList()) + ", not " + type);
        }
        return type.element().isIndex() ? "i64" : type.element().toString();
    }

    private Attribute kernel(String rows, String columns, String values) {
        return kernels.computeIfAbsent(List.of(rows, columns, values), types -> {
            String aliases = "!row = %s\n!column = %s\n!value = %s\n".formatted(rows, columns, values);
            Operation template = unit.scope().parseModule((aliases + TEMPLATE).getBytes(UTF_8), "coo_spmv.mlir");
            Operation module = unit.generatedModule();
            String name = Symbols.fresh(module, "coo_spmv_" + String.join("_", types));
            Operation kernel = Emitter.atEnd(module.body(), module.location())
                    .copy(template.walk("gpu.func").getFirst());
            kernel.setAttribute("sym_name", Attribute.string(unit.scope(), name));
            unit.describe(kernel, DESCRIPTION);
            return Attribute.symbol(unit.scope(), List.of(module.symbol(), name));
        });
    }
}
