package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.math.MathOps;
import java.util.function.BiFunction;

/** The softmax of each row, in one kernel: a warp or a block takes a row, and shares its three inner loops. */
public final class RowSoftmax {
    private RowSoftmax() {}

    /** The softmax of each row of a matrix of f32. */
    public static Tensor apply(KilnClient kiln, Tensor matrix) {
        return kiln.run(program(), matrix).argument(0);
    }

    /** {@code main(x: memref<?x?xf32>)}, which works in place. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value x = f.addArgument(memref(f32, DYNAMIC, DYNAMIC));
            Value columns = f.dim(x, 1);
            f.parallel(f.dim(x, 0), (row, i) -> {
                // Taking off the largest value keeps exp from overflowing.
                Value largest = row.reduce(AtomicRMWKind.MAXIMUMF, f32, columns, (b, j) -> b.load(x, i, j));
                BiFunction<Block, Value, Value> weight =
                        (b, j) -> b.add(MathOps.exp(b.add(Arith.subf(b.load(x, i, j), largest))));
                Value sum = row.reduce(AtomicRMWKind.ADDF, f32, columns, weight);
                row.parallel(columns, (b, j) -> b.store(b.add(Arith.divf(weight.apply(b, j), sum)), x, i, j));
            });
        });
        return module.build();
    }
}
