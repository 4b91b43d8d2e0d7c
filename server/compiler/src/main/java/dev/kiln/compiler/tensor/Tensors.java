package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.Generalize;
import dev.kiln.compiler.rewrite.LowerAffine;
import dev.kiln.compiler.rewrite.Sizes;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** Finds tensors, and brings the code that has them into the forms that MLIR's bufferization gets right. */
public final class Tensors {
    private static final List<String> DIALECTS = List.of("tensor.", "bufferization.", "linalg.", "tosa.");

    private Tensors() {}

    public static boolean occurIn(Unit unit) {
        List<Operation> ops = unit.hostOps();
        return ops.stream().anyMatch(Tensors::mayStartOne) && ops.stream().anyMatch(Tensors::defines);
    }

    /** A quick look, which spares most programs one at all their values. */
    private static boolean mayStartOne(Operation op) {
        return op.hasPrefix(DIALECTS)
                || op.name().startsWith("sparse_tensor.")
                || ((op.is("arith.constant") || op.is("ub.poison"))
                        && op.result().type().isTensor())
                || (op.is("func.func") && Symbols.signature(op).toString().contains("tensor<"));
    }

    private static boolean defines(Operation op) {
        return Buffers.valuesOf(op).stream().anyMatch(value -> value.type().isTensor());
    }

    static List<Value> among(List<Value> values) {
        return values.stream().filter(value -> value.type().isTensor()).toList();
    }

    /** Bufferization knows only scf's loops as loops. In any other it would overwrite what the next iteration needs. */
    public static void prepare(Unit unit) {
        unit.scope().load("linalg");
        unit.scope().load("bufferization");
        unit.hostOps().forEach(Tensors::spellOut);
        Tosa.lower(unit);
        LowerAffine.run(unit);
        for (Operation function : unit.hostOps("func.func")) {
            if (function.blocks().size() > 1 && function.walk().stream().anyMatch(Tensors::defines)) {
                function.runPasses("lift-cf-to-scf");
            }
        }
        unit.hostOps("ub.poison").stream().filter(Tensors::defines).forEach(Tensors::replacePoison);
    }

    /** MLIR takes a choice between whole tensors for an elementwise one, and crashes as it folds x - x of a dynamic size. */
    private static void spellOut(Operation op) {
        if (!op.hasPrefix(List.of("arith.", "math."))
                || !defines(op)
                || op.operands().isEmpty()) {
            return;
        }
        Type type = op.result().type();
        if (op.is("arith.select") && !op.operand(0).type().isTensor()) {
            op.replaceWith(Emitter.before(op)
                    .choose(op.operand(0), List.of(type), _ -> List.of(op.operand(1)), _ -> List.of(op.operand(2))));
        } else if (type.hasRank()
                && type.shape().contains(Type.DYNAMIC)
                && !type.toString().contains("#sparse")) {
            Generalize.elementwise(op);
        }
    }

    private static void replacePoison(Operation op) {
        Emitter at = Emitter.before(op);
        if (op.result().type().hasRank()) {
            op.replaceWith(List.of(Sizes.emptyTensor(at, op.result().type(), _ -> at.index(0))));
        }
    }

    /** The same elements in memory of their own. */
    public static Value copy(Emitter at, Value tensor) {
        return at.create(at.state("bufferization.alloc_tensor")
                        .operandGroups(List.of(List.of(), List.of(tensor), List.of()))
                        .results(tensor.type()))
                .result();
    }

    public static Value fill(Emitter at, Value element, Value tensor) {
        Operation fill = at.create(at.state("linalg.fill")
                .operandGroups(List.of(List.of(element), List.of(tensor)))
                .results(tensor.type())
                .regions(1));
        fill.addImpliedBody();
        return fill.result();
    }
}
