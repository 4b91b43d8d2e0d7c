package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Clocks;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Printing;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;

/** Turns the host's printing and clocks into runtime calls, whose sites hold what is known of it beforehand. */
final class HostOutput {
    private HostOutput() {}

    static void run(Unit unit) {
        for (Operation op : unit.hostOps()) {
            if (Printing.prints(op)) {
                Printing printing = Printing.of(unit, op);
                RuntimeCalls.emit(
                        Emitter.before(op),
                        RuntimeCall.RUNTIME_CALL_PRINT,
                        unit.addSite(op, printing.format()),
                        printing.words());
                op.erase();
            } else if (Printing.printsMemref(op)) {
                printMemref(unit, op);
            } else if (Clocks.reads(op)) {
                Clocks.lower(unit, op);
            }
        }
    }

    private static void printMemref(Unit unit, Operation op) {
        Emitter at = Emitter.before(op);
        String element = op.operand(0).type().element().toString();
        if (Scalar.named(element).isEmpty()) {
            throw unit.unsupported(op, "cannot print elements of " + element);
        }
        Value rankAndDescriptor = at.retype(op.operand(0), at.type("!llvm.struct<(i64, ptr)>"));
        RuntimeCalls.emit(
                at,
                RuntimeCall.RUNTIME_CALL_PRINT_MEMREF,
                unit.addSite(op, element),
                List.of(rankAndDescriptor),
                List.of(2));
        op.erase();
    }
}
