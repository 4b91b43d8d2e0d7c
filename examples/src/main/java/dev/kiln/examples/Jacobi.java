package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.index;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.CmpIPredicate;
import dev.kiln.sdk.dialect.gpu.Gpu;
import java.util.List;

/** Jacobi sweeps of Laplace's equation on a grid whose edge is fixed. The grid stays on the device between sweeps. */
public final class Jacobi {
    private Jacobi() {}

    /** The grid after that many sweeps. */
    public static Tensor relax(KilnClient kiln, Tensor grid, long sweeps) {
        return kiln.run(program(), grid, Tensor.scalar(index, sweeps)).argument(0);
    }

    /** {@code main(grid: memref<?x?xf32>, sweeps: index)}. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value grid = f.addArgument(memref(f32, DYNAMIC, DYNAMIC));
            Value sweeps = f.addArgument(index);
            Value rows = f.dim(grid, 0);
            Value columns = f.dim(grid, 1);
            Value two = f.index(2);
            List<Value> interior = List.of(f.add(Arith.subi(rows, two)), f.add(Arith.subi(columns, two)));

            // A sweep reads one grid and writes the other. The copy gives the second its edge.
            Value other = f.add(Gpu.alloc(memref(f32, DYNAMIC, DYNAMIC)).dynamicSizes(rows, columns))
                    .memref();
            f.add(Gpu.memcpy(other, grid));
            f.forLoop(f.index(0), f.add(Arith.divui(sweeps, two)), f.index(1), (pair, n) -> {
                sweep(pair, interior, grid, other);
                sweep(pair, interior, other, grid);
            });
            f.ifThen(f.add(Arith.cmpi(CmpIPredicate.EQ, f.add(Arith.remui(sweeps, two)), f.index(1))), odd -> {
                sweep(odd, interior, grid, other);
                odd.add(Gpu.memcpy(grid, other));
            });
            f.add(Gpu.dealloc(other));
        });
        return module.build();
    }

    /** Sets each inner point to the mean of its four neighbours. */
    private static void sweep(Block host, List<Value> interior, Value from, Value to) {
        host.parallel(interior.get(0), interior.get(1), (b, above, left) -> {
            Value row = b.add(Arith.addi(above, b.index(1)));
            Value below = b.add(Arith.addi(above, b.index(2)));
            Value column = b.add(Arith.addi(left, b.index(1)));
            Value right = b.add(Arith.addi(left, b.index(2)));
            Value vertical = b.add(Arith.addf(b.load(from, above, column), b.load(from, below, column)));
            Value horizontal = b.add(Arith.addf(b.load(from, row, left), b.load(from, row, right)));
            Value sum = b.add(Arith.addf(vertical, horizontal));
            b.store(b.add(Arith.mulf(sum, b.constant(f32, 0.25))), to, row, column);
        });
    }
}
