package dev.kiln.compiler.plan;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Inlines the calls in the host's parallel loops and kiln ops, and no others: MLIR's inliner would let callees' frames pile up in loops. */
public final class InlineCalls {
    /** Calls that nest can double a loop at each level. */
    private static final int MAX_OPS = 100_000;

    private InlineCalls() {}

    public static void run(Unit unit) {
        List<Operation> outermost = unit.hostOps(Func.CALL).stream()
                .flatMap(call -> loopsAround(call).reduce((_, outer) -> outer).stream())
                .distinct()
                .toList();
        outermost.forEach(InlineCalls::within);
    }

    /** From the innermost. */
    private static Stream<Operation> loopsAround(Operation op) {
        return op.ancestors().filter(KilnOps::isLoop);
    }

    private static void within(Operation loop) {
        boolean changed = true;
        while (changed && loop.walk().size() < MAX_OPS) {
            changed = false;
            for (Operation call : loop.walk(Func.CALL)) {
                Optional<Operation> callee = Symbols.callee(call).filter(function -> canInline(call, function));
                callee.ifPresent(function -> inline(call, function));
                changed |= callee.isPresent();
            }
        }
    }

    private static boolean canInline(Operation call, Operation function) {
        return function.blocks().size() == 1
                && !function.hasAttribute("no_inline")
                && !call.hasAttribute("no_inline")
                && function.walk(Llvm.ALLOCA).isEmpty()
                && function.walk(Memref.ALLOCA).stream()
                        .allMatch(alloca -> alloca.operands().isEmpty())
                && Symbols.reachableOps(function).stream()
                        .filter(op -> op.is(Func.CALL))
                        .noneMatch(inner -> Symbols.callee(inner).equals(Optional.of(function)));
    }

    /** The callee's frame becomes part of the iteration's. */
    private static void inline(Operation call, Operation function) {
        Block iteration = Stream.iterate(call.block(), block -> block.owner().block())
                .filter(block -> KilnOps.isLoop(block.owner()))
                .findFirst()
                .orElseThrow();
        var values = new Mapping().putAll(function.body().arguments(), call.operands());
        List<Operation> ops = function.body().operations();
        for (Operation op : ops.subList(0, ops.size() - 1)) {
            Operation copy = values.copy(op, Emitter.before(call));
            copy.walk(Memref.ALLOCA).stream()
                    .filter(alloca -> loopsAround(alloca).noneMatch(copy::contains))
                    .toList()
                    .forEach(alloca ->
                            Emitter.atStart(iteration, alloca.location()).move(alloca));
        }
        call.replaceWith(values.get(ops.getLast().operands()));
    }
}
