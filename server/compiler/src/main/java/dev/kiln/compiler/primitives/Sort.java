package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * {@code kiln.sort} and {@code kiln.top_k}: a radix sort from the least significant digit, between two sets of columns of words.
 * The keys' words come first. An integer value that is also a key is read back from those. Other values travel along if they
 * are narrow; otherwise the row's number does, and they are computed at the end.
 */
final class Sort {
    private static final int MAX_CARRIED_BITS = 128;

    private final Job job;
    private final Keys keys;
    private final int keyWords;
    /** For each value, the position of the key that it is, or -1. */
    private final List<Integer> twins;

    private final boolean gathers;
    private final List<Type> carried;

    private Sort(Job job) {
        this.job = job;
        keys = new Keys(job.types(KilnOps.KEYS), KilnOps.descending(job.op()));
        keyWords = keys.words().size();
        List<Value> yielded = KilnOps.yielded(job.op(), KilnOps.KEYS);
        twins = KilnOps.yielded(job.op(), KilnOps.VALUES).stream()
                .map(value -> IntStream.range(0, yielded.size())
                        .filter(i -> areSameInteger(value, yielded.get(i)))
                        .findFirst()
                        .orElse(-1))
                .toList();
        List<Type> others = withoutTwins(job.types(KilnOps.VALUES));
        gathers = Bits.width(others) > MAX_CARRIED_BITS;
        carried = gathers ? List.of(job.host().type("index")) : others;
    }

    /** Returns the size of the result. */
    static Value generate(Job job) {
        return new Sort(job).generate();
    }

    private Value generate() {
        Emitter host = job.host();
        List<Type> words = Lists.concat(keys.words(), Bits.wordsFor(host.scope(), carried));
        List<Value> first = Lists.allocate(host, words, job.rows());
        List<Value> second = Lists.allocate(host, words, job.rows());
        Value count = encode(first);
        Optional<Value> limit =
                Kiln.TopK.match(job.op()).map(top -> host.min(host.max(top.limit(), host.index(0)), count));
        List<Value> sorted = limit.map(wanted -> sort(
                        second,
                        first,
                        Select.candidates(job, first, second, keyWords, Bits.width(keys.types()), count, wanted)))
                .orElseGet(() -> sort(first, second, count));
        Value size = limit.orElse(count);
        job.forEach(
                host.min(size, job.capacity()),
                (at, row) -> Lists.store(at, decode(at, Lists.load(at, sorted, row)), job.outputs(), row));
        Lists.concat(first, second).forEach(host::free);
        return size;
    }

    /** Returns how many rows pass. */
    private Value encode(List<Value> columns) {
        if (job.isFiltered()) {
            return Compact.ofPassing(job, columns, job.rows(), this::encode);
        }
        job.forEach(job.rows(), (at, row) -> Lists.store(at, encode(at, job.row(row)), columns, row));
        return job.rows();
    }

    private List<Value> encode(Emitter at, Row row) {
        List<Value> key = keys.encode(at, row.keys(at));
        return Lists.concat(key, Bits.toWords(at, gathers ? List.of(row.number()) : withoutTwins(row.values(at))));
    }

    private List<Value> decode(Emitter at, List<Value> words) {
        Iterator<Value> payload =
                Bits.fromWords(at, Lists.from(words, keyWords), carried).iterator();
        if (gathers) {
            return job.row(payload.next()).values(at);
        }
        List<Value> key = keys.decode(at, words.subList(0, keyWords));
        return twins.stream()
                .map(twin -> twin < 0 ? payload.next() : key.get(twin))
                .toList();
    }

    /** Returns the columns that end up with the rows. */
    private List<Value> sort(List<Value> unsorted, List<Value> spare, Value count) {
        Emitter host = job.host();
        var digits = new Digits(job, count);
        List<Value> from = unsorted;
        List<Value> to = spare;
        for (int word = keyWords - 1; word >= 0; word--) {
            int passes = Math.ceilDiv(
                    Math.min(Bits.width(keys.types()) - (keyWords - 1 - word) * Long.SIZE, Long.SIZE), Digits.BITS);
            List<Value> both = Lists.concat(inFront(from, word), inFront(to, word));
            Numbers.loop(host, host.index(passes), both, (pass, number, columns) -> {
                List<Value> source = columns.subList(0, unsorted.size());
                List<Value> target = Lists.from(columns, unsorted.size());
                Value shift = times(pass, number, Digits.BITS);
                digits.count(
                        pass,
                        at -> Numbers.truth(at, true),
                        (at, row) -> Digits.of(at, at.load(source.getFirst(), List.of(row)), shift));
                Scatter.launch(job.at(pass), digits, shift, source, target);
                return Lists.concat(target, source);
            });
            if (passes % 2 == 1) {
                List<Value> emptied = from;
                from = to;
                to = emptied;
            }
        }
        digits.free();
        return from;
    }

    /** So that all words' passes share their kernels. */
    private static List<Value> inFront(List<Value> columns, int word) {
        var moved = new ArrayList<>(columns);
        Collections.swap(moved, 0, word);
        return moved;
    }

    private <T> List<T> withoutTwins(List<T> values) {
        return IntStream.range(0, values.size())
                .filter(i -> twins.get(i) < 0)
                .mapToObj(values::get)
                .toList();
    }

    /** Whether both are a column's element at their regions' row. A float key has lost the sign of its zero. */
    private boolean areSameInteger(Value value, Value key) {
        Optional<Value> column = Row.column(job.op(), value);
        return !value.type().isFloat() && column.isPresent() && column.equals(Row.column(job.op(), key));
    }
}
