package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Turns fills and strided copies into loops: parallel ones for the gpu dialect's, which so run on the device. It also
 * makes device allocations plain ones, since the runtime moves every buffer to where it is used.
 */
public final class ExpandMemoryOps {
    private ExpandMemoryOps() {}

    public static void run(Unit unit) {

        for (Operation op : unit.module().walk()) {

            switch (op.name()) {
                case "gpu.alloc" -> allocate(op);
                case "gpu.dealloc" -> {
                    Emitter.before(op)
                            .statement("memref.dealloc", List.of(op.operands().getLast()));
                    AsyncOps.replace(op, List.of());
                }
                case "gpu.memset" -> fill(op);
                case "gpu.memcpy" ->
                    copy(
                            unit,
                            op,
                            AsyncOps.operands(op).get(1),
                            AsyncOps.operands(op).get(0));
                case "memref.copy" -> copy(unit, op, op.operand(0), op.operand(1));
                default -> {}
            }
        }
    }

    private static void allocate(Operation op) {
        List<List<Value>> groups = op.operandGroups();
        Value memref = Emitter.before(op).allocate("memref.alloc", op.result().type(), groups.get(1), groups.get(2));
        AsyncOps.replace(op, List.of(memref));
    }

    private static void fill(Operation op) {
        Value target = AsyncOps.operands(op).get(0);
        Emitter at = Emitter.before(op);
        ParallelLoop.emit(at, ranges(at, target), List.of(), List.of(), (body, indices) -> {
            body.store(
                    AsyncOps.operands(op).get(1),
                    target,
                    indices.subList(0, target.type().rank()));
            return List.of();
        });
        AsyncOps.replace(op, List.of());
    }

    private static void copy(Unit unit, Operation op, Value source, Value target) {
        if (!source.type().isMemRef() || !target.type().isMemRef()) {
            throw unit.unsupported(op, "cannot copy a memref that has no rank");
        }
        if (source.type().hasIdentityLayout() && target.type().hasIdentityLayout()) {
            return;
        }
        Emitter at = Emitter.before(op);
        if (op.is("memref.copy")) {
            copyInOrder(at, source, target, List.of());
        } else {
            ParallelLoop.emit(at, ranges(at, source), List.of(), List.of(), (body, indices) -> {
                copyInOrder(
                        body, source, target, indices.subList(0, source.type().rank()));
                return List.of();
            });
        }
        AsyncOps.replace(op, List.of());
    }

    /** Copies all elements whose indices start with {@code outer}. */
    private static void copyInOrder(Emitter at, Value source, Value target, List<Value> outer) {
        if (outer.size() == source.type().rank()) {
            at.store(at.load(source, outer), target, outer);
            return;
        }
        at.repeat(at.size(source, outer.size()), (body, index) -> {
            var indices = new ArrayList<>(outer);
            indices.add(index);
            copyInOrder(body, source, target, indices);
        });
    }

    /** A parallel loop needs a range, so a memref of rank 0 gets one of one turn. */
    private static List<Range> ranges(Emitter at, Value memref) {
        int rank = memref.type().rank();
        return rank == 0
                ? List.of(Range.upTo(at, at.index(1)))
                : IntStream.range(0, rank)
                        .mapToObj(i -> Range.upTo(at, at.size(memref, i)))
                        .toList();
    }
}
