package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A hash table with chains, in an array of i64: a stamp of its keys' types, its number of rows, 2 x rows + 2 buckets, and an entry for
 * each row. A bucket links to an entry, and an entry has the next link and then its key. A link is a row's number plus one, or 0.
 *
 * <p>A row enters by one atomic exchange, with no comparison and no retry, however often its key repeats.
 */
record JoinTable(Value words, Keys keys) {
    private static final int STAMP = 0;
    private static final int ROWS = 1;
    private static final int BUCKETS = 2;
    /** Change this with the layout or the hash. */
    private static final long VERSION = 0x4B494C01L << Integer.SIZE;

    /** {@code kiln.hash_build}. Returns the size that the table needs. */
    static Value build(Job job, Value words) {
        Emitter host = job.host();
        var table = new JoinTable(words, new Keys(job.types(KilnOps.KEYS)));
        Value rows = job.rows();
        Value needed = table.entry(host, rows, rows);
        Value size = host.size(words, 0);
        Value fits = atLeast(host, size, needed);
        job.forEach(host.min(size, table.entry(host, rows, host.index(0))), (body, i) -> {
            Value stamp = body.select(
                    all(body, fits, Numbers.is(body, i, STAMP)),
                    body.integer("i64", table.stamp()),
                    body.integer("i64", 0));
            body.store(body.select(Numbers.is(body, i, ROWS), Bits.of(body, rows), stamp), words, List.of(i));
        });
        Numbers.when(host, fits, then -> table.insert(job.at(then)));
        return needed;
    }

    private void insert(Job job) {
        Value rows = job.rows();
        var kernel = new NewKernel(job.unit(), job.op(), "_build");
        Emitter at = kernel.body();
        at.loop(kernel.thread(), rows, kernel.threads(), List.of(), (body, index, none) -> {
            Row row = job.row(index);
            Numbers.when(body, row.passes(body), then -> {
                List<Value> key = key(then, row);
                Value next = Atomics.DEVICE.exchange(
                        then,
                        Atomics.address(then, words, bucket(then, rows, key)),
                        Bits.of(then, plus(then, index, 1)));
                List<Value> entry = Lists.prepend(next, key);
                for (int i = 0; i < entry.size(); i++) {
                    then.store(entry.get(i), words, List.of(plus(then, entry(then, rows, index), i)));
                }
            });
            return none;
        });
        Emitter host = job.host();
        kernel.launch(
                host,
                host.min(host.divideUp(rows, host.index(NewKernel.THREADS)), host.index(Integer.MAX_VALUE)),
                "Enters rows into a hash table, on any number of blocks.");
    }

    /** Fails the run unless the array holds a whole table of such keys. */
    void check(Job job) {
        var kernel = new NewKernel(job.unit(), job.op(), "_check", 1);
        Emitter at = kernel.body();
        Value size = at.size(words, 0);
        Value isSound = Lists.replaceIf(at, atLeast(at, size, BUCKETS), List.of(Numbers.truth(at, false)), then -> {
                    Value rows = rows(then);
                    return List.of(all(
                            then,
                            Numbers.is(then, then.load(words, List.of(then.index(STAMP))), stamp()),
                            then.compare(Emitter.Compare.BELOW, rows, size),
                            atLeast(then, size, entry(then, rows, rows))));
                })
                .getFirst();
        at.when(
                Bits.not(at, isSound),
                then -> Checked.fail(
                        then,
                        "needs a table that kiln.hash_build has filled with keys of " + keys.types()
                                + ", and that was large enough",
                        List.of()));
        kernel.launchOneBlock(job.host(), "Checks a hash table's header.");
    }

    Value rows(Emitter at) {
        return link(at, at.index(ROWS));
    }

    List<Value> key(Emitter at, Row row) {
        return Keys.widen(at, keys.encode(at, row.keys(at)));
    }

    /** The key of the entry that a link leads to. */
    List<Value> keyAt(Emitter at, Value rows, Value link) {
        Value entry = entry(at, rows, plus(at, link, -1));
        return IntStream.rangeClosed(1, keys.words().size())
                .mapToObj(i -> at.load(words, List.of(plus(at, entry, i))))
                .toList();
    }

    /** The link to the first entry with this key, or 0. */
    Value first(Emitter at, Value rows, List<Value> key) {
        return seek(at, rows, key, link(at, bucket(at, rows, key)));
    }

    /** The link to the one after {@code link}, or 0. */
    Value next(Emitter at, Value rows, List<Value> key, Value link) {
        return seek(at, rows, key, following(at, rows, link));
    }

    private Value seek(Emitter at, Value rows, List<Value> key, Value start) {
        return at.doWhile(List.of(start), (body, carried) -> {
                    Value link = carried.getFirst();
                    return Lists.replaceIf(
                            body,
                            body.compare(Emitter.Compare.BELOW, plus(body, link, -1), rows),
                            List.of(Numbers.truth(body, false), body.index(0)),
                            some -> {
                                Value differs = Bits.not(some, Lists.areEqual(some, key, keyAt(some, rows, link)));
                                return List.of(differs, some.select(differs, following(some, rows, link), link));
                            });
                })
                .getFirst();
    }

    private Value following(Emitter at, Value rows, Value link) {
        return link(at, entry(at, rows, plus(at, link, -1)));
    }

    private Value link(Emitter at, Value position) {
        return Bits.as(at, at.load(words, List.of(position)), at.type("index"));
    }

    private Value bucket(Emitter at, Value rows, List<Value> key) {
        return plus(at, Keys.slot(at, key, Keys.shift(at, buckets(at, rows))), BUCKETS);
    }

    private static Value buckets(Emitter at, Value rows) {
        return plus(at, times(at, rows, 2), 2);
    }

    private Value entry(Emitter at, Value rows, Value row) {
        return join(at, row, 1L + keys.words().size(), plus(at, buckets(at, rows), BUCKETS));
    }

    private long stamp() {
        return VERSION | Integer.toUnsignedLong(keys.types().toString().hashCode());
    }
}
