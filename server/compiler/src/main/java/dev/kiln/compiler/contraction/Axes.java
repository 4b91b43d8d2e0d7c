package dev.kiln.compiler.contraction;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.mlir.Value;
import java.util.List;

/** A product's four axes. The sum runs along {@code depth}. */
public record Axes(Axis batch, Axis rows, Axis columns, Axis depth) {
    public static Axes of(Emitter host, SumLoop nest, List<Value> batch, List<Value> rows, List<Value> columns) {
        return new Axes(
                Axis.of(host, batch),
                Axis.of(host, rows),
                Axis.of(host, columns),
                Axis.of(host, nest.sum().indices()));
    }

    /** The iteration that computes this element of the result. */
    public Mapping at(Emitter at, Value ofBatch, Value row, Value column) {
        return columns.bind(at, rows.bind(at, batch.bind(at, new Mapping(), ofBatch), row), column);
    }
}
