package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.check.Verify;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** Makes the atomics work that MLIR cannot lower: products, which no processor has, and all loops over floats. */
public final class ExpandAtomics {
    private ExpandAtomics() {}

    public static void run(Unit unit) {
        for (Operation op : unit.module().walk("memref.atomic_rmw")) {
            Reduction.named(Verify.kind(op.attribute("kind")))
                    .filter(kind -> kind == Reduction.MULF || kind == Reduction.MULI)
                    .ifPresent(kind -> toLoop(op, kind));
        }
    }

    private static void toLoop(Operation op, Reduction kind) {
        Emitter at = Emitter.before(op);
        Type type = op.result().type();
        List<Value> place = op.operands().subList(1, op.operands().size());
        Operation loop = at.create(at.state("memref.generic_atomic_rmw")
                .operands(place)
                .results(type)
                .regions(1));
        Emitter body = at.inNewBlock(loop, 0, List.of(type));
        body.statement(
                "memref.atomic_yield",
                List.of(kind.combine(body, loop.body().arguments().getFirst(), op.operand(0))));
        op.replaceWith(loop.results());
    }

    /** For a lowered module. MLIR has such a loop compare and swap floats, and LLVM does that only with their bits. */
    static void swapBits(Operation module) {
        for (Operation swap : module.walk("llvm.cmpxchg")) {
            Type type = swap.operand(1).type();
            if (!type.isFloat()) {
                continue;
            }
            Emitter before = Emitter.before(swap);
            Type bits = before.type("i" + type.width());
            for (int i = 1; i <= 2; i++) {
                swap.setOperand(i, before.op("llvm.bitcast", bits, swap.operand(i)));
            }
            swap.result().setType(before.type("!llvm.struct<(" + bits + ", i1)>"));
            for (Value.Use use : swap.result().uses()) {
                Operation old = use.user();
                if (old.attribute("position").equals(Attribute.denseI64(module.scope(), 0))) {
                    List<Value.Use> readers = old.result().uses();
                    old.result().setType(bits);
                    Value number = Emitter.after(old).op("llvm.bitcast", type, old.result());
                    readers.forEach(reader -> reader.user().setOperand(reader.position(), number));
                }
            }
        }
    }
}
