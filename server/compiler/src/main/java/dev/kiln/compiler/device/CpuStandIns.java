package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Replaces the NVVM ops that come in too many forms for {@code cpu_kernel.ll} to have a function for each. */
final class CpuStandIns {
    static final String COPY = Nvvm.CP_ASYNC_SHARED_GLOBAL;

    private CpuStandIns() {}

    static boolean covers(Operation op) {
        return switch (op.name()) {
            case COPY, Nvvm.CP_ASYNC_COMMIT_GROUP, Nvvm.CP_ASYNC_WAIT_GROUP, Nvvm.DOT_ACCUMULATE_4WAY -> true;
            default -> isHighHalf(op) || CpuMatrices.covers(op) || CpuHopper.covers(op);
        };
    }

    private static boolean isHighHalf(Operation op) {
        return Llvm.CallIntrinsic.match(op)
                .filter(call -> call.intrin().equals("llvm.nvvm.mulhi.ull"))
                .isPresent();
    }

    /** Says whether it replaced any. */
    static boolean run(Unit unit, Operation module, List<Operation> ops) {
        List<Operation> covered = ops.stream().filter(CpuStandIns::covers).toList();
        Set<String> names = covered.stream().map(Operation::name).collect(Collectors.toSet());
        if (names.contains(COPY) || names.contains(Nvvm.CP_ASYNC_WAIT_GROUP)) {
            startKernelsWith(module, "copy.reset");
        }
        if (names.contains(Nvvm.BARRIER) || names.contains(Nvvm.BARRIER_ARRIVE)) {
            startKernelsWith(module, "barrier.reset");
        }
        covered.forEach(op -> CpuAlignment.check(unit, op));
        covered.forEach(op -> op.replaceWith(standIn(Emitter.before(op), op)));
        if (names.contains(CpuHopper.PRODUCT)) {
            CpuSharedAddresses.run(module);
        }
        return !covered.isEmpty();
    }

    private static void startKernelsWith(Operation module, String function) {
        module.body().operations().stream()
                .filter(op -> Symbols.isKernel(op) && !op.blocks().isEmpty())
                .forEach(kernel -> CpuCalls.call(Emitter.atStart(kernel.body(), kernel.location()), function));
    }

    private static List<Value> standIn(Emitter at, Operation op) {
        if (isHighHalf(op)) {
            Type wide = at.type("i128");
            Value product = Arith.muli(at, Arith.extui(at, wide, op.operand(0)), Arith.extui(at, wide, op.operand(1)));
            return List.of(
                    Arith.trunci(at, op.result().type(), Arith.shrui(at, product, at.integer("i128", Long.SIZE))));
        }
        switch (op.name()) {
            case COPY -> {
                Value bytes = at.constant(op.attribute("size"));
                CpuCalls.call(
                        at,
                        "copy.start",
                        Nvvm.CpAsyncSharedGlobal.of(op).dst(),
                        Nvvm.CpAsyncSharedGlobal.of(op).src(),
                        bytes,
                        Nvvm.CpAsyncSharedGlobal.of(op).cpSize().orElse(bytes));
            }
            case Nvvm.CP_ASYNC_COMMIT_GROUP -> CpuCalls.call(at, "copy.commit");
            case Nvvm.CP_ASYNC_WAIT_GROUP -> CpuCalls.call(at, "copy.wait", at.constant(op.attribute("n")));
            case Nvvm.DOT_ACCUMULATE_4WAY -> {
                return List.of(dot(at, Nvvm.DotAccumulate4way.of(op)));
            }
            default -> {
                return CpuMatrices.covers(op) ? CpuMatrices.standIn(at, op) : CpuHopper.standIn(at, op);
            }
        }
        return List.of();
    }

    private static Value dot(Emitter at, Nvvm.DotAccumulate4way dot) {
        Value products = Arith.muli(at, widen(at, dot.a(), dot.aType()), widen(at, dot.b(), dot.bType()));
        return at.elements(products).stream().reduce(dot.c(), at::add);
    }

    private static Value widen(Emitter at, Value bytes, Nvvm.DotAccumulateType sign) {
        return at.op(
                sign == Nvvm.DotAccumulateType.SIGNED ? Arith.EXTSI : Arith.EXTUI, at.type("vector<4xi32>"), bytes);
    }
}
