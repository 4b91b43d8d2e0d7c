package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** A pass in which each row makes some rows of output, in order. It scans their counts, and gives the host their total. */
final class Expansion implements TileScan.Rows {
    /** What rows become. */
    interface Source {
        /** The first is that of a row's count: i1, or else index. */
        List<Type> types();

        /** Gives the count, which must be 0 unless the row {@code exists}, and what {@link #write} needs. */
        List<Value> load(Emitter at, Value row, Value exists);

        /** Writes a row's output from {@code position} on, if it has any. */
        void write(Emitter at, Value row, Value position, List<Value> loaded);
    }

    private final Source source;
    private final Value count;
    private final Value total;
    /** A thread's few rows can be counted in 32 bits if each gives at most one. */
    private final Type counter;

    private Expansion(Emitter host, Source source, Value count) {
        this.source = source;
        this.count = count;
        total = host.allocate(List.of(host.index(1)), host.type("index"));
        counter = host.type(source.types().getFirst().isIndex() ? "index" : "i32");
    }

    /** Returns how many rows the output has. */
    static Value launch(Job job, Value count, Source source, String suffix, String purpose) {
        Emitter host = job.host();
        var expansion = new Expansion(host, source, count);
        new TileScan(job, expansion, suffix).launch(count, purpose);
        Value total = Lists.replaceIf(
                        host,
                        atLeast(host, count, 1),
                        List.of(host.index(0)),
                        some -> List.of(some.load(expansion.total, List.of(some.index(0)))))
                .getFirst();
        host.free(expansion.total);
        return total;
    }

    @Override
    public List<Type> state() {
        return List.of(counter);
    }

    @Override
    public List<Type> payload() {
        return source.types();
    }

    @Override
    public List<Value> load(Emitter at, Value row, Value exists) {
        List<Value> loaded = source.load(at, row, exists);
        return Lists.prepend(at.convert(Arith.EXTUI, loaded.getFirst(), counter), loaded);
    }

    @Override
    public List<Value> widen(Emitter at, List<Value> state) {
        return List.of(asIndex(at, state.getFirst()));
    }

    @Override
    public List<Value> combine(Emitter at, List<Value> a, List<Value> b) {
        return List.of(at.add(a.getFirst(), b.getFirst()));
    }

    @Override
    public void store(Emitter at, Value row, TileScan.Prefix prefix, List<Value> loaded) {
        Value end = prefix.inclusive(at).getFirst();
        Value own = asIndex(at, loaded.getFirst());
        at.when(atLeast(at, own, 1), some -> source.write(some, row, some.subtract(end, own), loaded));
        at.when(atLeast(at, plus(at, row, 1), count), last -> last.store(end, total, List.of(last.index(0))));
    }

    private static Value asIndex(Emitter at, Value number) {
        return at.convert(Arith.INDEX_CASTUI, number, at.type("index"));
    }
}
