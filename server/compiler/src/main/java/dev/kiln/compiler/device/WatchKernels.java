package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Has a gpu.module tell the CPU device's watcher what its threads do, for the sanitizer and the profiler. It sees the ops
 * that a GPU would get, before LLVM optimizes them and before any has a stand-in.
 */
final class WatchKernels {
    private WatchKernels() {}

    /** For what lowering loses: the shapes of memrefs, and which loops are parallel. */
    static void beforeLowering(Unit unit, Operation module) {
        if (unit.watching().sanitizes()) {
            for (Operation function : definitions(module)) {
                List<Operation> ops = function.walk();
                var calls = new WatchCalls(unit, function);
                ops.forEach(op -> WatchIndices.check(calls, op));
                ops.forEach(op -> WatchIterations.mark(calls, op));
            }
        }
    }

    /** Says whether it has added ops, which must be lowered in turn. */
    static boolean afterLowering(Unit unit, Operation module) {
        if (!unit.watching().isOn()) {
            return false;
        }
        // An atomic orders nothing unless some thread of the launch looks at what an atomic has read.
        Set<Operation> ordering = definitions(module).stream()
                .filter(Symbols::isKernel)
                .map(Symbols::reachableOps)
                .filter(ops -> ops.stream().anyMatch(WatchAccesses::acquires))
                .flatMap(List::stream)
                .collect(Collectors.toSet());
        for (Operation function : definitions(module)) {
            List<Operation> ops = function.walk();
            var calls = new WatchCalls(unit, function);
            var keys = new InstructionKeys(calls, function);
            var accesses = new WatchAccesses(calls, keys, function, ordering.contains(function));
            if (unit.watching().counts()) {
                function.blocks().forEach(CountArithmetic::run);
            }
            if (Symbols.isKernel(function)) {
                WatchAllocations.ofGlobals(calls, function);
            }
            for (Operation op : ops) {
                if (!CpuCalls.isOwn(op)) {
                    keys.passToCallee(op);
                    WatchWaits.beforeAccesses(calls, op);
                    accesses.watch(op);
                    WatchWaits.afterAccesses(calls, op);
                    WatchAllocations.of(calls, op);
                }
            }
        }
        return true;
    }

    private static List<Operation> definitions(Operation module) {
        return module.body().operations().stream()
                .filter(op -> Symbols.isFunction(op) && !op.blocks().isEmpty())
                .toList();
    }
}
