package dev.kiln.compiler.contraction;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.kernel.Coordinates;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;

/**
 * Some loop indices whose values are numbered in one row, as a convolution's images, rows and columns are its product's rows.
 *
 * @param indices the slowest first; with none, there is one number
 * @param count the host's value; if it is not positive, there are none
 */
public record Axis(List<Value> indices, Value count) {
    public static Axis of(Emitter host, List<Value> indices) {
        List<Value> counts = indices.stream()
                .map(index -> indices.size() == 1 ? countOf(index) : host.max(countOf(index), host.index(0)))
                .toList();
        return new Axis(indices, Numbers.product(host, counts));
    }

    /** For an index that counts up from 0. */
    public static Value countOf(Value index) {
        return Range.of(index).orElseThrow().upper();
    }

    /** Gives the indices the values that they have at this number, which is an index or an i32. */
    public Mapping bind(Emitter at, Mapping values, Value number) {
        if (indices.isEmpty()) {
            return values;
        }
        List<Value> counts = indices.reversed().stream().map(Axis::countOf).toList();
        Value wide = number.type().isIndex() ? number : Numbers.widen(at, number);
        return values.putAll(indices.reversed(), Coordinates.of(at, wide, counts));
    }

    /** Sets all the indices to 0. */
    public Mapping start(Emitter at, Mapping values) {
        return values.putAll(indices, Collections.nCopies(indices.size(), at.index(0)));
    }
}
