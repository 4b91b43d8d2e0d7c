package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** {@code kiln.hash_join}. A row counts its matches, learns where they go, and then follows the chain again from the first. */
final class HashJoin implements Expansion.Source {
    private final Job job;
    private final Kiln.JoinKind kind;
    private final JoinTable table;
    private final Value capacity;
    /** Whether a row may give more than one. */
    private final boolean repeats;

    private HashJoin(Job job, Kiln.HashJoin op) {
        this.job = job;
        kind = op.kind();
        table = new JoinTable(op.table(), new Keys(job.types(KilnOps.KEYS)));
        capacity = job.capacity();
        repeats = kind == Kiln.JoinKind.INNER || kind == Kiln.JoinKind.LEFT;
    }

    static Value generate(Job job) {
        var join = new HashJoin(job, Kiln.HashJoin.of(job.op()));
        join.table.check(job);
        return Expansion.launch(
                job, job.rows(), join, "_join", "Probes a hash table, and writes the matches in one pass.");
    }

    /** A row's count, and the link to its first match. */
    @Override
    public List<Type> types() {
        return List.of(job.host().type(repeats ? "index" : "i1"), job.host().type("index"));
    }

    @Override
    public List<Value> load(Emitter at, Value index, Value exists) {
        Row row = job.row(index);
        return Lists.replaceIf(at, all(at, exists, row.passes(at)), Lists.zeros(at, types()), then -> {
            Value rows = table.rows(then);
            List<Value> key = table.key(then, row);
            Value first = table.first(then, rows, key);
            Value count = switch (kind) {
                case INNER -> matches(then, rows, key, first);
                case LEFT -> then.max(matches(then, rows, key, first), then.index(1));
                case SEMI -> atLeast(then, first, 1);
                case ANTI -> Numbers.is(then, first, 0);
            };
            return List.of(count, first);
        });
    }

    private Value matches(Emitter at, Value rows, List<Value> key, Value first) {
        return at.doWhile(List.of(first, at.index(0)), (body, carried) -> {
                    Value more = atLeast(body, carried.getFirst(), 1);
                    return Lists.prepend(
                            more,
                            Lists.replaceIf(
                                    body,
                                    more,
                                    carried,
                                    some -> List.of(
                                            table.next(some, rows, key, carried.getFirst()),
                                            plus(some, carried.getLast(), 1))));
                })
                .getLast();
    }

    @Override
    public void write(Emitter at, Value row, Value position, List<Value> loaded) {
        Value end = at.min(at.add(position, repeats ? loaded.getFirst() : at.index(1)), capacity);
        at.loop(position, end, at.index(1), List.of(loaded.getLast()), (body, place, carried) -> {
            Value link = carried.getFirst();
            Lists.store(body, job.row(row, plus(body, link, -1)).values(body), job.outputs(), place);
            return Lists.replaceIf(
                    body,
                    all(body, Numbers.truth(body, repeats), less(body, plus(body, place, 1), end)),
                    carried,
                    more -> {
                        Value rows = table.rows(more);
                        return List.of(table.next(more, rows, table.keyAt(more, rows, link), link));
                    });
        });
    }
}
