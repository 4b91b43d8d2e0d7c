package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;

/** Replaces the NVVM ops that come in too many forms for {@code cpu_kernel.ll} to have a function for each. */
final class CpuStandIns {
    private static final String COPY = "nvvm.cp.async.shared.global";

    private CpuStandIns() {}

    static boolean covers(Operation op) {
        return switch (op.name()) {
            case COPY, "nvvm.cp.async.commit.group", "nvvm.cp.async.wait.group", "nvvm.memory.barrier" -> true;
            case "nvvm.barrier" -> op.operands().isEmpty();
            default -> CpuMatrices.covers(op);
        };
    }

    /** Says whether it replaced any. */
    static boolean run(Operation module, List<Operation> ops) {
        List<Operation> covered = ops.stream().filter(CpuStandIns::covers).toList();
        if (covered.stream().anyMatch(op -> op.name().startsWith("nvvm.cp.async."))) {
            module.body().operations().stream()
                    .filter(op -> Symbols.isKernel(op) && !op.blocks().isEmpty())
                    .forEach(kernel -> CpuCalls.call(Emitter.atStart(kernel.body(), kernel.location()), "copy.reset"));
        }
        covered.forEach(op -> op.replaceWith(standIn(Emitter.before(op), op)));
        return !covered.isEmpty();
    }

    private static List<Value> standIn(Emitter at, Operation op) {
        switch (op.name()) {
            case COPY -> {
                Value bytes = at.constant(op.attribute("size"));
                CpuCalls.call(
                        at,
                        "copy.start",
                        op.operand(0),
                        op.operand(1),
                        bytes,
                        op.operands().size() > 2 ? op.operand(2) : bytes);
            }
            case "nvvm.cp.async.commit.group" -> CpuCalls.call(at, "copy.commit");
            case "nvvm.cp.async.wait.group" -> CpuCalls.call(at, "copy.wait", at.constant(op.attribute("n")));
            case "nvvm.barrier" -> at.statement("nvvm.barrier0", List.of());
            // One thread runs them all, and sees its own writes in order.
            case "nvvm.memory.barrier" -> {}
            default -> {
                return CpuMatrices.standIn(at, op);
            }
        }
        return List.of();
    }
}
