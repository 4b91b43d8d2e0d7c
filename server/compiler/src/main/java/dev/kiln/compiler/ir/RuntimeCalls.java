package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Emits calls of the runtime's one function. {@link RuntimeCall} lists what each call takes. */
public final class RuntimeCalls {
    public static final String FUNCTION = "kiln_runtime";

    /** Marks the allocation that holds a call's words. */
    public static final String WORDS = "kiln.words";

    private RuntimeCalls() {}

    /** A call whose words are integers or indices. */
    public static Value emit(Emitter at, RuntimeCall call, int site, List<Value> words) {
        return emit(at, call, site, words, Collections.nCopies(words.size(), 1));
    }

    /** A call with values of any type, each of which takes as many words as {@code lengths} says. */
    public static Value emit(Emitter at, RuntimeCall call, int site, List<Value> values, List<Integer> lengths) {
        // On the function's own frame, so that a call in a loop does not grow the stack.
        Emitter start = at.atFunctionStart();
        Value length = start.integer(
                "i64", lengths.stream().mapToInt(Integer::intValue).sum());
        Llvm.Alloca alloca = Llvm.Alloca.create(start, at.type("!llvm.ptr"), at.type("i64"), length);
        alloca.operation().setAttribute(WORDS, Attribute.unit(at.scope()));
        Value words = alloca.result();
        int position = 0;
        for (int i = 0; i < values.size(); i++) {
            Pointers.store(at, widen(at, values.get(i)), Pointers.word(at, words, position), Long.BYTES);
            position += lengths.get(i);
        }
        List<Value> arguments = List.of(at.integer("i64", call.getNumber()), at.integer("i64", site), words);
        return Func.Call.create(at, List.of(at.type("i64")), List.of(FUNCTION), arguments)
                .result()
                .getFirst();
    }

    private static Value widen(Emitter at, Value value) {
        Type type = value.type();
        if (!type.isSignless() || type.width() >= Long.SIZE) {
            return value;
        }
        return at.op(type.width() == 1 ? Arith.EXTUI : Arith.EXTSI, at.type("i64"), value);
    }

    /** Passes call the function, but only the host's lowering declares it. This makes the module valid until the caller erases the declaration. */
    public static Optional<Operation> declareIfMissing(Operation module) {
        boolean isMissing = Symbols.find(module, List.of(FUNCTION)).isEmpty()
                && module.walk(Func.CALL).stream()
                        .anyMatch(call -> Symbols.callee(call).isEmpty());
        return isMissing ? Optional.of(declare(module)) : Optional.empty();
    }

    public static Operation declare(Operation module) {
        Emitter at = Emitter.atEnd(module.body(), module.location());
        return Func.FuncOp.create(at, FUNCTION, at.type("(i64, i64, !llvm.ptr) -> i64"))
                .setSymVisibility("private")
                .operation();
    }
}
