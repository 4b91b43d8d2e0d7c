package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Assertions;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.GeneratedKernels;
import dev.kiln.compiler.ir.Launch;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Printing;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Cf;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.compiler.ops.Vector;
import dev.kiln.internal.KernelLog;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * For a run, has kernels write what they print and what they fail to assert into a {@link KernelLog}. The driver would
 * print to the executor's own output, and after an assertion would refuse all further work. A kernel that needs the log
 * gets its address as a last argument, and puts that in a global for the functions that it calls.
 */
public final class KernelOutput {
    /** The global with the log's address. */
    static final String GLOBAL = "kiln.log";

    private KernelOutput() {}

    public static void run(Unit unit) {
        for (Operation module : unit.deviceModules()) {
            List<Operation> writers =
                    module.walk().stream().filter(KernelOutput::writes).toList();
            if (writers.isEmpty()) {
                continue;
            }
            declareGlobal(module);
            module.body().operations().stream()
                    .filter(op -> Symbols.isKernel(op)
                            && Symbols.reachableOps(op).stream().anyMatch(KernelOutput::writes))
                    .forEach(kernel -> passLog(unit, kernel));
            for (Operation op : writers) {
                if (op.is(Cf.ASSERT)) {
                    check(unit, op);
                } else if (op.is(Kiln.FAIL)) {
                    fail(unit, Kiln.Fail.of(op));
                } else {
                    print(unit, op);
                }
                op.erase();
            }
        }
        unit.hostOps(Gpu.LAUNCH_FUNC).stream()
                .filter(launch -> unit.isLogging(Launch.of(launch).kernel()))
                .forEach(Launch::reserveLog);
    }

    private static boolean writes(Operation op) {
        return op.is(Cf.ASSERT) || op.is(Kiln.FAIL) || op.is(Gpu.PRINTF) || op.is(Vector.PRINT);
    }

    private static void declareGlobal(Operation module) {
        Emitter at = Emitter.atStart(module.body(), module.location());
        at.create(at.state(Llvm.MLIR_GLOBAL)
                .attribute("sym_name", at.string(GLOBAL))
                .attribute("global_type", Attribute.of(at.type("i64")))
                .attribute("linkage", at.scope().attribute("#llvm.linkage<internal>"))
                .attribute("value", at.i64(0))
                .regions(1));
    }

    private static Value global(Emitter at) {
        return own(Pointers.global(at, GLOBAL, "!llvm.ptr"));
    }

    private static Value own(Value pointer) {
        pointer.definition().orElseThrow().setAttribute(WatchCalls.OWN, Attribute.unit(pointer.scope()));
        return pointer;
    }

    private static void passLog(Unit unit, Operation kernel) {
        if (!kernel.is(Gpu.FUNC)) {
            throw unit.unsupported(kernel, "must be a gpu.func to print or to assert in a run");
        }
        Emitter start = Emitter.atStart(kernel.body(), kernel.location());
        var inputs = new ArrayList<>(Symbols.signature(kernel).inputs());
        Value log = kernel.body().insertArgument(inputs.size(), start.type("i64"));
        inputs.add(log.type());
        kernel.setAttribute("function_type", Attribute.of(Type.function(unit.scope(), inputs, List.of())));
        kernel.findAttribute("arg_attrs").ifPresent(attributes -> {
            var longer = new ArrayList<>(attributes.asArray());
            longer.add(unit.scope().attribute("{}"));
            kernel.setAttribute("arg_attrs", Attribute.array(unit.scope(), longer));
        });
        Pointers.store(start, log, global(start), Long.BYTES);
        unit.noteLogging(List.of(kernel.block().owner().symbol(), kernel.symbol()));
    }

    private static void print(Unit unit, Operation op) {
        Printing printing = Printing.of(unit, op);
        Emitter at = Emitter.before(op);
        var words = new ArrayList<>(printing.words());
        words.addFirst(at.integer("i64", unit.addSite(op, printing.format())));
        Value log = log(at);
        Value start = atomic(
                at, Llvm.AtomicBinOp.ADD, Pointers.word(at, log, KernelLog.USED), at.integer("i64", words.size()));
        at.when(at.compare(Compare.LESS, start, at.integer("i64", KernelLog.CAPACITY - words.size() + 1)), fits -> {
            Value record = Pointers.element(fits, log, start.type(), start);
            for (int i = 0; i < words.size(); i++) {
                Pointers.store(fits, words.get(i), Pointers.word(fits, record, KernelLog.RECORDS + i), Long.BYTES);
            }
        });
    }

    private static void check(Unit unit, Operation op) {
        Assertions.onFailure(unit, op, (failing, site) -> {
            atomic(
                    failing,
                    Llvm.AtomicBinOp.MAX,
                    Pointers.word(failing, log(failing), KernelLog.FAILED),
                    failing.integer("i64", site + 1L));
            failing.create(failing.state(Nvvm.EXIT).attribute(WatchCalls.OWN, Attribute.unit(unit.scope())));
        });
    }

    private static void fail(Unit unit, Kiln.Fail fail) {
        Emitter at = Emitter.before(fail.operation());
        Value none = at.index(KernelLog.NO_ROW);
        Value row = fail.row().map(given -> Arith.minui(at, given, none)).orElse(none);
        Value word = Numbers.join(
                at, row, 1L << KernelLog.SITE_BITS, at.index(unit.addSite(fail.operation(), fail.message())));
        atomic(
                        at,
                        Llvm.AtomicBinOp.UMAX,
                        Pointers.word(at, log(at), KernelLog.FAILED_ROW),
                        Numbers.cast(at, at.xor(word, at.index(-1)), "i64"))
                .definition()
                .orElseThrow()
                .setAttribute(GeneratedKernels.ANY_ORDER, Attribute.unit(at.scope()));
    }

    private static Value log(Emitter at) {
        Value address = Pointers.load(at, global(at), at.type("i64"), Long.BYTES);
        return own(at.op(Llvm.INTTOPTR, at.type("!llvm.ptr<1>"), address));
    }

    private static Value atomic(Emitter at, Llvm.AtomicBinOp kind, Value pointer, Value number) {
        return Llvm.atomicrmw(at, kind, Llvm.AtomicOrdering.MONOTONIC, pointer, number);
    }
}
