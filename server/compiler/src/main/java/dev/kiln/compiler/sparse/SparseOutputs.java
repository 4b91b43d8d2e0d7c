package dev.kiln.compiler.sparse;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.Generalize;
import dev.kiln.compiler.rewrite.Sizes;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Set;

/** MLIR's sparsifier cannot add a sum to a sparse tensor that has entries, if the sum may have others. */
final class SparseOutputs {
    private static final Set<String> ADDITIONS = Set.of("arith.addf", "arith.addi", "complex.add");

    private SparseOutputs() {}

    /** Has each such sum start from an empty tensor, and adds the first one afterwards. */
    static void startEmpty(Unit unit) {
        unit.module().runPasses("linalg-generalize-named-ops");
        for (Operation op : unit.hostOps("linalg.generic")) {
            Value output = op.operands().getLast();
            if (op.results().size() != 1
                    || !Sparsify.isSparse(output.type())
                    || isEmpty(output)
                    || !op.attribute("iterator_types").toString().contains("reduction")) {
                continue;
            }
            List<Value.Use> uses = op.body().arguments().getLast().uses();
            Operation last = op.body().operations().getLast();
            if (uses.size() == 1
                    && ADDITIONS.contains(uses.getFirst().user().name())
                    && uses.getFirst().user().results().equals(last.operands())) {
                split(op, output, uses.getFirst().user().name());
            }
        }
    }

    private static void split(Operation op, Value output, String addition) {
        Emitter at = Emitter.before(op);
        op.setOperand(op.operands().size() - 1, Sizes.emptyTensor(at, output.type(), i -> Sizes.of(at, output, i)));
        List<Value.Use> uses = op.result().uses();
        Value sum = Emitter.after(op).binary(addition, output, op.result());
        uses.forEach(use -> use.user().setOperand(use.position(), sum));
        Generalize.elementwise(sum.definition().orElseThrow());
    }

    static boolean isEmpty(Value tensor) {
        return tensor.definition()
                .filter(op -> op.is("tensor.empty")
                        || (op.is("bufferization.alloc_tensor")
                                && op.operandGroups().get(1).isEmpty()))
                .isPresent();
    }
}
