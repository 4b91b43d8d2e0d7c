package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import java.util.List;

/** The sum of x, by an {@code affine.parallel} reduction. */
public final class ParallelSum {
    private ParallelSum() {}

    /** {@code main(x: memref<?xf32>) -> f32}. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(f32), f -> {
            Value x = f.addArgument(memref(f32, DYNAMIC));
            f.returns(f.reduce(AtomicRMWKind.ADDF, f32, f.dim(x, 0), (body, i) -> body.load(x, i)));
        });
        return module.build();
    }
}
