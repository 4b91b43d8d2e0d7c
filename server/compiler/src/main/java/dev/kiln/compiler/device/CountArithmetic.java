package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.ByteFloatMma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Has each basic block of a lowered function add its arithmetic to the profile. */
final class CountArithmetic {
    private static final Pattern MULTIPLY_ADD = Pattern.compile("llvm\\.intr\\.(fma|fmuladd)|@__nv_fmaf?");
    private static final Pattern SINGLE = Pattern.compile("llvm\\.f(add|sub|mul|div|rem|neg)"
            + "|llvm\\.intr\\.(\\w+|vector\\.reduce\\.\\w+)|@__nv_(?!isnan|isinf|isfinite|finite)\\w+");
    private static final int WARPGROUP = 4 * Threads.WARP;

    private CountArithmetic() {}

    static void run(Block block) {
        List<Operation> ops = block.operations();
        long scalar = ops.stream().mapToLong(CountArithmetic::scalar).sum();
        long tensorCore = ops.stream().mapToLong(CountArithmetic::onTensorCores).sum();
        if (scalar + tensorCore > 0) {
            WatchCalls.call(Emitter.atStart(block, ops.getFirst().location()), "arithmetic", scalar, tensorCore);
        }
    }

    private static long scalar(Operation op) {
        String name = op.findAttribute(Llvm.Call.CALLEE).map(Object::toString).orElse(op.name());
        if (op.is(Llvm.ATOMICRMW)) {
            return WatchAccesses.isExchange(op) ? 0 : floats(op.result().type());
        }
        int each =
                MULTIPLY_ADD.matcher(name).matches() ? 2 : SINGLE.matcher(name).matches() ? 1 : 0;
        return each
                * op.operands().stream()
                        .mapToLong(operand -> floats(operand.type()))
                        .max()
                        .orElse(0);
    }

    private static long floats(Type type) {
        return !type.element().isFloat() ? 0 : type.isVector() ? type.elementCount() : 1;
    }

    /** One thread's share. */
    private static long onTensorCores(Operation op) {
        int threads = switch (op.name()) {
            case Nvvm.MMA_SYNC, Nvvm.WMMA_MMA -> Threads.WARP;
            case CpuHopper.PRODUCT -> WARPGROUP;
            default -> ByteFloatMma.of(op).isPresent() ? Threads.WARP : 0;
        };
        return threads == 0 ? 0 : Arrays.stream(CpuMatrices.shape(op)).reduce(2, (a, b) -> a * b) / threads;
    }
}
