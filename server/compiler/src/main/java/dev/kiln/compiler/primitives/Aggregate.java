package dev.kiln.compiler.primitives;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * One aggregate of a grouping, and its place in a hash table's entry, whose words are i64s. There an integer has 64 or 128 bits, and
 * a float is an f64.
 */
record Aggregate(Reduction kind, Type type) {
    private static final Set<Reduction> BITWISE = Set.of(Reduction.ANDI, Reduction.ORI, Reduction.XORI);

    /** What a thread accumulates in its registers. */
    Value term(Emitter at, Value value) {
        return type.isFloat() ? at.convert(Arith.EXTF, value, at.type("f64")) : Bits.of(at, value);
    }

    Value identity(Emitter at) {
        return kind.identity(at, at.type(type.isFloat() ? "f64" : "i" + type.width()));
    }

    /** What a table takes of such a term. */
    Value widen(Emitter at, Value term) {
        boolean isSigned = kind == Reduction.MAXS || kind == Reduction.MINS;
        return at.convert(isSigned ? Arith.EXTSI : Arith.EXTUI, term, stored(at));
    }

    Value result(Emitter at, Value stored) {
        return type.isFloat() ? at.convert(Arith.TRUNCF, stored, type) : Bits.as(at, stored, type);
    }

    int words() {
        return !isWide() ? 1 : needsLock() ? 3 : 2;
    }

    /** The words of a new entry. */
    List<Value> toWords(Emitter at, Value stored) {
        List<Value> words = Bits.toWords(at, List.of(stored));
        return needsLock() ? Lists.concat(words, List.of(at.integer("i64", 0))) : words;
    }

    Value fromWords(Emitter at, IntFunction<Value> word) {
        List<Value> words = IntStream.range(0, isWide() ? 2 : 1).mapToObj(word).toList();
        return Bits.fromWords(at, words, List.of(stored(at))).getFirst();
    }

    /** Combines a value into the words at these addresses. A sum's two words are right only once all updates have ended. */
    void update(Emitter at, Atomics atomics, List<Value> addresses, Value stored) {
        List<Value> words = toWords(at, stored);
        if (atomics == Atomics.NONE) {
            updateAlone(at, addresses, stored);
        } else if (needsLock()) {
            updateLocked(at, atomics, addresses, stored);
        } else if (isWide()) {
            Value low = atomics.update(at, kind, addresses.getLast(), words.getLast());
            Value carries = kind == Reduction.ADDI
                    ? at.compare(Emitter.Compare.BELOW, at.add(low, words.getLast()), low)
                    : Numbers.truth(at, false);
            Value high = at.add(words.getFirst(), Bits.resize(at, carries, Long.SIZE));
            at.when(
                    at.compare(Emitter.Compare.NOT_EQUAL, high, kind.identity(at, high.type())),
                    then -> atomics.update(then, kind, addresses.getFirst(), high));
        } else if (Atomics.hasInstruction(kind)) {
            atomics.update(at, kind, addresses.getFirst(), stored);
        } else {
            swapUntilDone(at, atomics, addresses.getFirst(), stored);
        }
    }

    private void updateAlone(Emitter at, List<Value> addresses, Value stored) {
        Value old = fromWords(at, i -> Atomics.NONE.load(at, addresses.get(i), at.type("i64")));
        List<Value> words = Bits.toWords(at, List.of(kind.combine(at, old, stored)));
        IntStream.range(0, words.size()).forEach(i -> Atomics.NONE.release(at, addresses.get(i), words.get(i)));
    }

    /** The holder finishes within the loop's body, so it never waits for the lanes that spin. */
    private void updateLocked(Emitter at, Atomics atomics, List<Value> addresses, Value stored) {
        Value lock = addresses.getLast();
        Value free = at.integer("i64", 0);
        at.doWhile(List.of(), (body, _) -> {
            Value holds = Numbers.is(body, atomics.swap(body, lock, free, body.integer("i64", 1), true), 0);
            body.when(holds, then -> {
                updateAlone(then, addresses, stored);
                atomics.release(then, lock, free);
            });
            return List.of(Bits.not(body, holds));
        });
    }

    private void swapUntilDone(Emitter at, Atomics atomics, Value address, Value stored) {
        at.doWhile(List.of(atomics.load(at, address, at.type("i64"))), (body, carried) -> {
            Value old = carried.getFirst();
            Value wanted = Bits.of(body, kind.combine(body, Bits.as(body, old, stored.type()), stored));
            Value seen = Lists.replaceIf(
                            body,
                            body.compare(Emitter.Compare.NOT_EQUAL, wanted, old),
                            carried,
                            then -> List.of(atomics.swap(then, address, old, wanted, false)))
                    .getFirst();
            return List.of(body.compare(Emitter.Compare.NOT_EQUAL, seen, old), seen);
        });
    }

    private Type stored(Emitter at) {
        return at.type(type.isFloat() ? "f64" : isWide() ? "i128" : "i64");
    }

    private boolean isWide() {
        return type.width() > Long.SIZE;
    }

    private boolean needsLock() {
        return isWide() && kind != Reduction.ADDI && !BITWISE.contains(kind);
    }
}
