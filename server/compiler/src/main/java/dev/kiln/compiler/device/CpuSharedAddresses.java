package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Numbers shared memory from zero, as a GPU does, for kernels that pack its addresses into wgmma's descriptors. Each variable
 * gets a window of numbers, and dynamic shared memory the last.
 */
final class CpuSharedAddresses {
    private static final String SHARED = "!llvm.ptr<3>";
    private static final int ALIGNMENT = 1024;

    /** All three are indices. */
    private record Window(Value address, Value bytes, Value number) {}

    private CpuSharedAddresses() {}

    static void run(Operation module) {
        List<Operation> variables = module.walk(Llvm.MLIR_GLOBAL).stream()
                .filter(global -> global.attribute("addr_space").asLong() == 3)
                .sorted(Comparator.comparing(CpuSharedAddresses::isDynamic))
                .toList();
        List<Operation> functions = module.body().operations().stream()
                .filter(op -> Symbols.isFunction(op) && !op.blocks().isEmpty())
                .toList();
        functions.forEach(function -> renumber(function, seenBy(function, variables)));
    }

    /** A kernel that calls no function of its module numbers only its own, since a descriptor has no room for those of many kernels. */
    private static List<Operation> seenBy(Operation function, List<Operation> variables) {
        List<Operation> ops = function.walk();
        if (!Symbols.isKernel(function)
                || Symbols.reachableOps(function).stream()
                        .anyMatch(op -> op.is(Llvm.RETURN) && !function.contains(op))) {
            return variables;
        }
        Set<String> used = ops.stream()
                .filter(op -> op.is(Llvm.MLIR_ADDRESSOF))
                .map(op -> op.attribute("global_name").asSymbolPath().getFirst())
                .collect(Collectors.toSet());
        return variables.stream()
                .filter(variable -> used.contains(variable.symbol()))
                .toList();
    }

    private static void renumber(Operation function, List<Operation> variables) {
        List<Operation> toPointers = function.walk(Llvm.INTTOPTR);
        for (Operation op : function.walk(Llvm.PTRTOINT)) {
            if (op.operand(0).type().toString().equals(SHARED)) {
                Emitter at = Emitter.before(op);
                Value address = Pointers.base(at, op.operand(0));
                Value number = at.index(0);
                for (Window window : windows(at, variables)) {
                    Value offset = at.subtract(address, window.address);
                    Value inside = at.binary(
                            Arith.ANDI,
                            at.compare(Compare.GREATER_OR_EQUAL, offset, at.index(0)),
                            at.compare(Compare.LESS, offset, window.bytes));
                    number = at.select(inside, at.add(window.number, offset), number);
                }
                op.replaceWith(List.of(at.op(Arith.INDEX_CASTUI, op.result().type(), number)));
            }
        }
        for (Operation op : toPointers) {
            if (op.result().type().toString().equals(SHARED)) {
                Emitter at = Emitter.before(op);
                Value number = at.op(Arith.INDEX_CASTUI, at.type("index"), op.operand(0));
                Value address = at.index(0);
                for (Window window : windows(at, variables)) {
                    Value reached = at.compare(Compare.GREATER_OR_EQUAL, number, window.number);
                    address = at.select(reached, at.add(window.address, at.subtract(number, window.number)), address);
                }
                op.setOperand(0, at.op(Arith.INDEX_CASTUI, at.type("i64"), address));
            }
        }
    }

    private static boolean isDynamic(Operation variable) {
        return variable.attribute("global_type").toString().startsWith("!llvm.array<0 x");
    }

    private static List<Window> windows(Emitter at, List<Operation> variables) {
        var windows = new ArrayList<Window>();
        Value next = at.index(0);
        for (Operation variable : variables) {
            Value pointer = Pointers.global(at, variable.symbol(), SHARED);
            Type type = variable.attribute("global_type").asType();
            Value bytes = isDynamic(variable) ? at.index(CpuPrelude.DYNAMIC_SHARED_BYTES) : Pointers.sizeOf(at, type);
            windows.add(new Window(Pointers.base(at, pointer), bytes, next));
            if (!isDynamic(variable)) {
                next = at.add(next, at.multiply(at.divideUp(bytes, at.index(ALIGNMENT)), at.index(ALIGNMENT)));
            }
        }
        return windows;
    }
}
