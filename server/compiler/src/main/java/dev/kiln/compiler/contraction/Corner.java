package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.mlir.Value;

/** An element of a product's result, in i32. */
public record Corner(Value batch, Value row, Value column) {
    public Corner plus(Emitter at, Value rows, Value columns) {
        return new Corner(batch, at.add(row, rows), at.add(column, columns));
    }

    Corner plus(Emitter at, Share.Offset offset) {
        return plus(at, Numbers.like(at, row, offset.rows()), Numbers.like(at, column, offset.columns()));
    }

    /** Where a lane's first sum lies, if a warp's tensor core results start here. */
    public Corner ofLane(Emitter at, Value lane) {
        return plus(at, over(at, lane, 4), times(at, modulo(at, lane, 4), 2));
    }
}
