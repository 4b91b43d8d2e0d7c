package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.OrderedBits;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;

/** Writes keys as words whose unsigned order is the keys' order, and that are equal just where the keys are. */
record Keys(List<Type> types, List<Boolean> descending) {
    /** 2^64 over the golden ratio. Each bit of a factor reaches the product's high bits. */
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    Keys(List<Type> types) {
        this(types, Collections.nCopies(types.size(), false));
    }

    List<Type> words() {
        return Bits.wordsFor(types.getFirst().scope(), types);
    }

    List<Value> encode(Emitter at, List<Value> keys) {
        return Bits.toWords(
                at,
                reverse(at, keys.stream().map(key -> OrderedBits.of(at, key)).toList()));
    }

    /** The same words as i64s, as a hash table stores them. */
    static List<Value> widen(Emitter at, List<Value> words) {
        return words.stream().map(word -> Bits.resize(at, word, Long.SIZE)).toList();
    }

    /** Floats come back with one zero and one NaN. */
    List<Value> decode(Emitter at, List<Value> words) {
        List<Type> bits =
                types.stream().map(type -> at.type("i" + type.width())).toList();
        return Lists.zip(
                reverse(at, Bits.fromWords(at, words, bits)),
                types,
                (key, type) -> OrderedBits.original(at, key, type));
    }

    /** The number of a slot among 2^(64 - {@code shift}). */
    static Value slot(Emitter at, List<Value> words, Value shift) {
        Value hash = at.integer("i64", 0);
        for (Value word : words) {
            hash = times(at, at.xor(Bits.resize(at, word, Long.SIZE), hash), MIXER);
            hash = at.xor(hash, Bits.right(at, hash, Integer.SIZE));
        }
        return Arith.shrui(at, Numbers.widen(at, times(at, hash, MIXER)), shift);
    }

    /** That shift, for the greatest power of two within {@code slots}, which is at least 2. */
    static Value shift(Emitter at, Value slots) {
        return Constants.integer(slots)
                .map(known -> at.index(Long.numberOfLeadingZeros(known) + 1L))
                .orElseGet(() -> plus(at, Numbers.widen(at, MathOps.ctlz(at, Numbers.cast(at, slots, "i64"))), 1));
    }

    private List<Value> reverse(Emitter at, List<Value> keys) {
        return Lists.zip(keys, descending, (key, falls) -> falls ? Bits.not(at, key) : key);
    }
}
