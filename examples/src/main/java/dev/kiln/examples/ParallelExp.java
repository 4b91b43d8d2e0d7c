package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.affine.Affine;
import dev.kiln.sdk.dialect.math.MathOps;

/** y = exp(x), by a host {@code affine.parallel} that Kiln turns into a kernel. */
public final class ParallelExp {
    private ParallelExp() {}

    /** {@code main(x: memref<?x?xf32>, y: memref<?x?xf32>)}. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value x = f.addArgument(memref(f32, DYNAMIC, DYNAMIC));
            Value y = f.addArgument(memref(f32, DYNAMIC, DYNAMIC));
            f.parallel(f.dim(x, 0), f.dim(x, 1), (body, i, j) -> {
                Value element =
                        body.add(Affine.load(AffineMap.identity(2), x, f32).indices(i, j));
                Value exp = body.add(MathOps.exp(element));
                body.add(Affine.store(AffineMap.identity(2), exp, y).indices(i, j));
            });
        });
        return module.build();
    }
}
