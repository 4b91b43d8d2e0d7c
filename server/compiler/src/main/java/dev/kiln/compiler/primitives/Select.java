package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * Radix select: finds a bound that the least keys do not pass, a digit at a time from the most significant. The bound starts
 * with all bits set, and stays on the device. Once few enough keys lie within it, the passes that are left read nothing.
 */
final class Select {
    /** Sorting this many rows more costs less than another pass over all. */
    private static final int SPARE_ROWS = 2048;

    private final Job job;
    private final List<Value> keys;
    private final Value limit;
    /** A cell for each word of a key. */
    private final List<Value> bound;
    /** A cell that says whether the bound is close enough. */
    private final Value isDone;

    private Select(Job job, List<Value> keys, Value limit) {
        this.job = job;
        this.keys = keys;
        this.limit = limit;
        Emitter host = job.host();
        bound = Lists.allocate(host, Lists.elements(keys), host.index(1));
        isDone = host.allocate(List.of(host.index(1)), host.type("i1"));
    }

    /**
     * Copies the first {@code limit} rows by their keys and some more, in their present order, and returns their number.
     *
     * @param from the words of the keys, which have {@code bits} bits, and then other columns
     */
    static Value candidates(
            Job job, List<Value> from, List<Value> to, int keyWords, int bits, Value count, Value limit) {
        var select = new Select(job, from.subList(0, keyWords), limit);
        select.findBound(bits, count);
        Value kept = new Compact(
                        (at, row) -> {
                            List<Value> values = Lists.load(at, from, row);
                            Value isPast = at.compare(
                                    Emitter.Compare.BELOW,
                                    select.bound(at),
                                    Bits.join(at, values.subList(0, keyWords)));
                            return Lists.prepend(Bits.not(at, isPast), values);
                        },
                        to,
                        count)
                .launch(job, count);
        Lists.prepend(select.isDone, select.bound).forEach(job.host()::free);
        return kept;
    }

    private void findBound(int bits, Value count) {
        Emitter host = job.host();
        int passes = Math.ceilDiv(bits, Digits.BITS);
        job.forEach(host.index(1), (at, cell) -> {
            Value widest =
                    Bits.resize(at, at.integer("i" + passes * Digits.BITS, -1), Bits.width(Lists.elements(keys)));
            Lists.store(at, Bits.unpack(at, widest, Lists.elements(keys)), bound, cell);
            at.store(isFewEnough(at, count), isDone, List.of(cell));
        });
        var digits = new Digits(job, count);
        host.repeat(host.index(passes), (pass, number) -> {
            Value position = times(pass, pass.subtract(pass.index(passes - 1L), number), Digits.BITS);
            digits.count(pass, this::isOpen, (at, row) -> digit(at, Lists.load(at, keys, row), position));
            tighten(job.at(pass), digits, position);
        });
        digits.free();
    }

    /** Keys whose higher digits are below the bound's all count as 0, and those above it not at all. */
    private Value digit(Emitter at, List<Value> key, Value position) {
        var raised = new ArrayList<Value>();
        Value digit = at.index(0);
        for (int i = 0; i < key.size(); i++) {
            Value word = key.get(i);
            Value shift = shift(at, position, i);
            Value all = Numbers.like(at, word, -1);
            Value lower = Arith.shrui(
                    at,
                    all,
                    Arith.indexCast(
                            at, word.type(), at.subtract(at.index(word.type().width() - Digits.BITS), shift)));
            raised.add(at.select(less(at, position, lowestBit(i)), word, Arith.ori(at, word, lower)));
            digit = at.select(isIn(at, position, i), Digits.of(at, word, shift), digit);
        }
        Value highest = Bits.join(at, raised);
        Value limitKey = bound(at);
        return at.select(
                at.compare(Emitter.Compare.BELOW, highest, limitKey),
                at.index(0),
                at.select(at.compare(Emitter.Compare.EQUAL, highest, limitKey), digit, at.index(Digits.RADIX)));
    }

    /** Sets the bound's digit to the one that the last wanted key has. */
    private void tighten(Job pass, Digits digits, Value position) {
        var kernel = new NewKernel(pass.unit(), pass.op(), "_select", 1);
        kernel.body().when(isOpen(kernel.body()), at -> {
            Value digit = at.index(0);
            for (int step = Digits.RADIX / 2; step > 0; step /= 2) {
                Value higher = plus(at, digit, step);
                digit = at.select(less(at, digits.start(at, higher), limit), higher, digit);
            }
            List<Value> cell = List.of(at.index(0));
            for (int i = 0; i < bound.size(); i++) {
                Value word = at.load(bound.get(i), cell);
                Value cleared = Arith.shli(at, at.subtract(at.index(Digits.RADIX - 1), digit), shift(at, position, i));
                at.store(
                        at.select(isIn(at, position, i), at.xor(word, Arith.indexCast(at, word.type(), cleared)), word),
                        bound.get(i),
                        cell);
            }
            at.store(isFewEnough(at, digits.start(at, plus(at, digit, 1))), isDone, cell);
        });
        kernel.launchOneBlock(pass.host(), "Picks the next digit of a radix select.");
    }

    /** The position of a digit within word {@code i}, or of that word's digit nearest to it. */
    private Value shift(Emitter at, Value position, int i) {
        return at.min(at.max(plus(at, position, -lowestBit(i)), at.index(0)), at.index(wordBits() - Digits.BITS));
    }

    private Value isIn(Emitter at, Value position, int i) {
        return at.compare(Emitter.Compare.BELOW, plus(at, position, -lowestBit(i)), at.index(wordBits()));
    }

    private long lowestBit(int word) {
        return (keys.size() - 1L - word) * wordBits();
    }

    private int wordBits() {
        return keys.getFirst().type().element().width();
    }

    private Value bound(Emitter at) {
        return Bits.join(at, Lists.load(at, bound, at.index(0)));
    }

    private Value isOpen(Emitter at) {
        return Bits.not(at, at.load(isDone, List.of(at.index(0))));
    }

    private Value isFewEnough(Emitter at, Value rows) {
        return less(at, at.subtract(rows, limit), SPARE_ROWS);
    }
}
