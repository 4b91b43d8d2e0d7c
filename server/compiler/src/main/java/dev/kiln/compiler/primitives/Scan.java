package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.either;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** {@code kiln.scan}. The state of a segmented one begins with whether a segment has started among its rows. */
final class Scan implements TileScan.Rows {
    private final Job job;
    private final Kiln.Scan op;
    private final Combining combining;
    private final boolean isSegmented;
    private final Value capacity;

    private Scan(Job job) {
        this.job = job;
        op = Kiln.Scan.of(job.op());
        combining = new Combining(job.op());
        isSegmented = !job.types(KilnOps.STARTS).isEmpty();
        capacity = job.capacity();
    }

    static Value generate(Job job) {
        var scan = new Scan(job);
        new TileScan(job, scan, "_scan").launch(job.host().min(job.rows(), scan.capacity), "Scans rows in one pass.");
        return job.rows();
    }

    @Override
    public List<Type> state() {
        return Lists.concat(job.types(KilnOps.STARTS), job.types(KilnOps.VALUES));
    }

    @Override
    public List<Type> payload() {
        return op.exclusive() ? job.types(KilnOps.STARTS) : List.of();
    }

    @Override
    public List<Value> load(Emitter at, Value index, Value exists) {
        Row row = job.row(index);
        List<Value> starts = row.emit(at, KilnOps.STARTS);
        return Lists.concat(
                Lists.concat(starts, row.values(at)),
                starts.subList(0, payload().size()));
    }

    @Override
    public List<Value> combine(Emitter at, List<Value> a, List<Value> b) {
        List<Value> both = combining.combine(at, values(a), values(b));
        return isSegmented
                ? Lists.prepend(either(at, a.getFirst(), b.getFirst()), Lists.select(at, b.getFirst(), values(b), both))
                : both;
    }

    @Override
    public void store(Emitter at, Value row, TileScan.Prefix prefix, List<Value> starts) {
        if (!op.exclusive()) {
            Lists.store(at, afterInitial(at, prefix.inclusive(at)), job.outputs(), row);
            return;
        }
        Value isFirst = starts.stream().reduce(Numbers.is(at, row, 0), (a, b) -> either(at, a, b));
        List<Value> none = op.initial().isEmpty() ? combining.ofNone(at) : op.initial();
        Lists.store(
                at,
                Lists.replaceIf(at, Bits.not(at, isFirst), none, later -> afterInitial(later, prefix.exclusive(later))),
                job.outputs(),
                row);
    }

    private List<Value> afterInitial(Emitter at, List<Value> state) {
        return op.initial().isEmpty() ? values(state) : combining.combine(at, op.initial(), values(state));
    }

    private List<Value> values(List<Value> state) {
        return Lists.from(state, isSegmented ? 1 : 0);
    }
}
