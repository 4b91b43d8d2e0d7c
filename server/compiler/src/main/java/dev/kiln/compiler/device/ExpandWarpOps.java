package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Printing;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Vector;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/** Expands what MLIR's lowering to NVVM lacks: subgroup ids, shuffles of anything but 32-bit scalars, vector.print. */
final class ExpandWarpOps {

    private ExpandWarpOps() {}

    static void run(Unit unit, List<Operation> ops) {
        for (Operation op : ops) {
            switch (op.name()) {
                case Gpu.SUBGROUP_SIZE ->
                    op.replaceWith(List.of(Emitter.before(op).index(Threads.WARP)));
                case Gpu.NUM_SUBGROUPS -> op.replaceWith(List.of(Threads.warps(Emitter.before(op))));
                case Gpu.SUBGROUP_ID -> op.replaceWith(List.of(Threads.warp(Emitter.before(op))));
                case Gpu.SHUFFLE -> expandShuffle(unit, op);
                case Vector.PRINT -> toPrintf(unit, op);
                default -> {}
            }
        }
    }

    private static void toPrintf(Unit unit, Operation op) {
        Printing printing = Printing.of(unit, op);
        Gpu.printf(Emitter.before(op), printing.format(), printing.words());
        op.erase();
    }

    private static void expandShuffle(Unit unit, Operation op) {
        Value value = Gpu.Shuffle.of(op).value();
        Type type = value.type();
        if (type.toString().equals("i32") || type.toString().equals("f32")) {
            return;
        }
        if ((type.element().isFloat() && type.element().width() > Double.SIZE)
                || (type.isVector() && type.rank() != 1)) {
            throw unit.unsupported(op, "cannot move " + type);
        }
        Emitter at = Emitter.before(op);
        var pieces = new ArrayList<Operation>();
        Value moved;
        if (type.isVector()) {
            var elements = new ArrayList<Value>();
            for (long i = 0; i < type.elementCount(); i++) {
                elements.add(shuffle(at, op, at.extract(value, i), pieces));
            }
            moved = at.vector(elements);
        } else {
            moved = shuffle(at, op, value, pieces);
        }
        op.replaceWith(List.of(moved, pieces.getFirst().results().getLast()));
    }

    /** Moves a scalar as words, each by a copy of {@code model}, which goes into {@code pieces}. */
    private static Value shuffle(Emitter at, Operation model, Value scalar, List<Operation> pieces) {
        Type type = scalar.type();
        Type word = at.type("i32");
        int words = Math.ceilDiv(type.width(), Integer.SIZE);
        Value padded = Bits.resize(at, Bits.of(at, scalar), words * Integer.SIZE);
        Value split = Llvm.bitcast(at, word.vector(words), padded);
        var moved = new ArrayList<Value>();
        for (int i = 0; i < words; i++) {
            Value part = at.extract(split, i);
            Operation piece = at.copy(model);
            Gpu.Shuffle.of(piece).valueUse().set(part);
            piece.result().setType(word);
            pieces.add(piece);
            moved.add(piece.result());
        }
        return Bits.as(at, Llvm.bitcast(at, padded.type(), at.vector(moved)), type);
    }
}
