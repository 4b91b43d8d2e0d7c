package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.less;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Keeps the rows that pass, in order.
 *
 * @param load gives whether a row passes, and then its values
 */
record Compact(BiFunction<Emitter, Value, List<Value>> load, List<Value> outputs, Value capacity)
        implements Expansion.Source {
    static Value generate(Job job) {
        return ofPassing(job, job.outputs(), job.capacity(), (at, row) -> row.values(at));
    }

    /** Keeps what {@code values} emits for the op's rows that pass. Returns their number. */
    static Value ofPassing(Job job, List<Value> outputs, Value capacity, BiFunction<Emitter, Row, List<Value>> values) {
        BiFunction<Emitter, Value, List<Value>> load = (at, index) -> {
            Row row = job.row(index);
            Value passes = row.passes(at);
            return Lists.prepend(
                    passes,
                    Lists.replaceIf(
                            at, passes, Lists.zeros(at, Lists.elements(outputs)), then -> values.apply(then, row)));
        };
        return new Compact(load, outputs, capacity).launch(job, job.rows());
    }

    Value launch(Job job, Value count) {
        return Expansion.launch(job, count, this, "_compact", "Keeps the rows that pass, in one pass.");
    }

    @Override
    public List<Type> types() {
        return Lists.prepend(capacity.scope().type("i1"), Lists.elements(outputs));
    }

    @Override
    public List<Value> load(Emitter at, Value row, Value exists) {
        List<Value> loaded = load.apply(at, row);
        return Lists.prepend(all(at, exists, loaded.getFirst()), Lists.from(loaded, 1));
    }

    @Override
    public void write(Emitter at, Value row, Value position, List<Value> loaded) {
        at.when(less(at, position, capacity), fits -> Lists.store(fits, Lists.from(loaded, 1), outputs, position));
    }
}
