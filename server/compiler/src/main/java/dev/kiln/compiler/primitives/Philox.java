package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;

/** Expands {@code kiln.random}. Philox4x32-10 is from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3", 2011. */
final class Philox {
    private static final int ROUNDS = 10;
    private static final long[] MULTIPLIERS = {0xD2511F53L, 0xCD9E8D57L};
    private static final int[] KEY_STEPS = {0x9E3779B9, 0xBB67AE85};

    private Philox() {}

    static void lower(Kiln.Random op) {
        Emitter at = Emitter.before(op.operation());
        Type type = op.result().type();
        Type element = type.element();
        List<Value> counter =
                Lists.concat(halves(at, op.counter()), halves(at, op.stream().orElseGet(() -> at.index(0))));
        List<Value> words = block(at, counter, halves(at, op.seed()));
        IntFunction<Value> bits = i -> element.width() == Integer.SIZE
                ? words.get(i)
                : Bits.join(at, List.of(words.get(2 * i + 1), words.get(2 * i)));
        var numbers = new ArrayList<Value>();
        int count = type.isVector() ? (int) type.elementCount() : 1;
        while (numbers.size() < count) {
            Value next = bits.apply(numbers.size());
            if (op.distribution() == Kiln.Distribution.NORMAL) {
                Value radius = radius(at, uniform(at, next, element));
                Value angle = Arith.mulf(
                        at, uniform(at, bits.apply(numbers.size() + 1), element), real(at, element, Math.TAU));
                numbers.add(Arith.mulf(at, radius, MathOps.cos(at, angle)));
                if (numbers.size() < count) {
                    numbers.add(Arith.mulf(at, radius, MathOps.sin(at, angle)));
                }
            } else {
                numbers.add(element.isFloat() ? uniform(at, next, element) : next);
            }
        }
        op.operation().replaceWith(List.of(type.isVector() ? at.vector(numbers) : numbers.getFirst()));
    }

    /** The low half comes first. */
    private static List<Value> halves(Emitter at, Value number) {
        return Bits.unpack(at, Bits.of(at, number), Collections.nCopies(2, at.type("i32")))
                .reversed();
    }

    private static List<Value> block(Emitter at, List<Value> counter, List<Value> key) {
        List<Value> words = counter;
        for (int round = 0; round < ROUNDS; round++) {
            List<Value> first = halves(at, times(at, Bits.resize(at, words.get(0), Long.SIZE), MULTIPLIERS[0]));
            List<Value> second = halves(at, times(at, Bits.resize(at, words.get(2), Long.SIZE), MULTIPLIERS[1]));
            int firstStep = round * KEY_STEPS[0];
            int secondStep = round * KEY_STEPS[1];
            words = List.of(
                    at.xor(at.xor(second.getLast(), words.get(1)), plus(at, key.getFirst(), firstStep)),
                    second.getFirst(),
                    at.xor(at.xor(first.getLast(), words.get(3)), plus(at, key.getLast(), secondStep)),
                    first.getFirst());
        }
        return words;
    }

    /** Takes only as many bits as the type holds, so that nothing is rounded. */
    private static Value uniform(Emitter at, Value bits, Type type) {
        int precision = type.width() == Float.SIZE ? Float.PRECISION : Double.PRECISION;
        Value whole = Arith.sitofp(at, type, Bits.right(at, bits, type.width() - precision));
        return Arith.mulf(at, whole, real(at, type, Math.scalb(1.0, -precision)));
    }

    private static Value radius(Emitter at, Value uniform) {
        Type type = uniform.type();
        return MathOps.sqrt(
                at, Arith.mulf(at, real(at, type, -2), MathOps.log(at, Arith.subf(at, real(at, type, 1), uniform))));
    }

    private static Value real(Emitter at, Type type, double number) {
        return at.constant(Attribute.floating(type, number));
    }
}
