package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Clocks;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Launch;
import dev.kiln.compiler.ir.Printing;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.SparseOps;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Nvgpu;
import dev.kiln.internal.Failure;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Optional;
import java.util.Set;

/** Refuses what Kiln cannot lower. A compile for PTX never lowers host code, so it would not find out otherwise. */
public final class CheckSupport {
    /** The dialects that Kiln lowers to LLVM. */
    public static final Set<String> DIALECTS = Set.of(
            "builtin", "func", "arith", "math", "index", "cf", "scf", "affine", "memref", "vector", "gpu", "llvm", "ub",
            "complex", "kiln");

    private static final Set<String> HIGH_LEVEL =
            Set.of("async", "bufferization", "linalg", "ml_program", "sparse_tensor", "tensor", "tosa");

    private static final Set<String> HOST_GPU_OPS = Set.of(
            Gpu.LAUNCH_FUNC,
            Gpu.WAIT,
            Gpu.PRINTF,
            Gpu.ALLOC,
            Gpu.DEALLOC,
            Gpu.MEMCPY,
            Gpu.MEMSET,
            Gpu.HOST_REGISTER,
            Gpu.HOST_UNREGISTER);

    private static final Set<String> TOP_LEVEL =
            Set.of(Gpu.MODULE, Func.FUNC, Memref.GLOBAL, Llvm.FUNC, Llvm.MLIR_GLOBAL);

    private static final int TF32_BITS = 19;

    private CheckSupport() {}

    /** Checks the program as it came, since MLIR's passes would not name an op of a dialect that they cannot handle. */
    public static void ofSource(Unit unit) {
        for (Operation op : unit.module().walk()) {
            if (!isKnown(op)) {
                throw cannotLower(unit, op);
            }
        }
    }

    /** Whether a function, with all that it calls, has only dialects that Kiln takes, and calls nothing undefined. */
    public static boolean isSelfContained(Operation function) {
        return Symbols.isFunction(function)
                && !function.blocks().isEmpty()
                && Symbols.reachableOps(function).stream()
                        .allMatch(op -> isKnown(op) && undefinedCallee(op).isEmpty());
    }

    private static boolean isKnown(Operation op) {
        String dialect = Catalog.dialectOf(op.name());
        return DIALECTS.contains(dialect) || HIGH_LEVEL.contains(dialect) || isForKernels(op);
    }

    private static Optional<Operation> undefinedCallee(Operation op) {
        return (op.is(Func.CALL) || op.is(Llvm.CALL))
                        && !Printing.prints(op)
                        && !Printing.printsMemref(op)
                        && !Clocks.reads(op)
                ? Symbols.callee(op).filter(callee -> callee.blocks().isEmpty())
                : Optional.empty();
    }

    /** Checks what is left once the high-level dialects are lowered. */
    public static void run(Unit unit) {
        for (Operation op : unit.module().body().operations()) {
            if (!TOP_LEVEL.contains(op.name())) {
                throw unit.unsupported(
                        op, "cannot stand at the top of a program, which holds functions, globals and gpu.modules");
            }
            if (op.symbol().equals(RuntimeCalls.FUNCTION)) {
                throw unit.unsupported(op, "has a name that Kiln's runtime needs for itself");
            }
        }
        CheckHostCode.ofModule(unit);
        unit.hostOps().forEach(op -> checkHost(unit, op));
        for (Operation module : unit.deviceModules()) {
            module.walk().stream().filter(op -> !isForKernels(op)).forEach(op -> checkAnywhere(unit, op));
        }
    }

    private static boolean isForKernels(Operation op) {
        return op.name().startsWith("nvvm.") || op.name().startsWith("nvgpu.");
    }

    private static void checkHost(Unit unit, Operation op) {
        if (op.is(Nvgpu.TMA_CREATE_DESCRIPTOR)) {
            return;
        }
        checkAnywhere(unit, op);
        CheckHostCode.ofOp(unit, op);
        if (op.name().startsWith("gpu.") && !HOST_GPU_OPS.contains(op.name()) && !SparseOps.isSparse(op)) {
            throw unit.unsupported(op, "is not supported in host code");
        }
        if (op.is(Gpu.LAUNCH_FUNC)) {
            Operation kernel =
                    Symbols.callee(op).orElseThrow(() -> unit.unsupported(op, "must name a kernel in a gpu.module"));
            if (kernel.blocks().isEmpty()) {
                throw unit.invalid(op, "launches @" + kernel.symbol() + ", which has no body");
            }
            Launch launch = Launch.of(op);
            if (kernel.is(Llvm.FUNC)
                    && !launch.arguments().stream()
                            .map(Value::type)
                            .map(type ->
                                    Buffers.isTensorMap(type) ? unit.scope().type("!llvm.ptr") : type)
                            .toList()
                            .equals(Emitter.types(kernel.body().arguments()))) {
                throw unit.invalid(
                        op,
                        "passes " + Emitter.types(launch.arguments()) + ", which @" + kernel.symbol()
                                + " does not take");
            }
        }
        undefinedCallee(op).ifPresent(callee -> {
            throw unit.unsupported(op, "calls @" + callee.symbol() + ", which the program does not define");
        });
    }

    private static void checkAnywhere(Unit unit, Operation op) {
        if (!DIALECTS.contains(Catalog.dialectOf(op.name()))) {
            throw cannotLower(unit, op);
        }
        for (Value result : op.results()) {
            Type element = result.type().element();
            if (element.isInteger() && element.width() == 0) {
                throw unit.unsupported(op, "gives " + result.type() + ", but LLVM has no integer of 0 bits");
            }
            if (element.isFloat() && element.width() == TF32_BITS) {
                throw unit.unsupported(op, "gives " + result.type() + ", but LLVM has no tf32; use f32");
            }
        }
    }

    private static Failure cannotLower(Unit unit, Operation op) {
        return unit.unsupported(
                op,
                "belongs to the " + Catalog.dialectOf(op.name()) + " dialect, which Kiln cannot lower here"
                        + (isKnown(op) ? "" : "; lower it to linalg, scf or arith first, as options.pipeline may"));
    }
}
