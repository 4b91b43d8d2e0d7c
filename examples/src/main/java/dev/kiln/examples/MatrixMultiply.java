package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.Type.vector;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.sdk.dialect.llvm.Llvm;
import dev.kiln.sdk.dialect.vector.Vector;
import java.util.List;

/** c[i] = a[i] (2 x 3) times b[i] (3 x 4), one product a thread. Matrices are column-major. */
public final class MatrixMultiply {
    private MatrixMultiply() {}

    /** {@code main(a: memref<?x6xf32>, b: memref<?x12xf32>, c: memref<?x8xf32>)}, for up to 1024 products. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        Symbol products = module.kernel("products", k -> {
            Value a = k.addArgument(memref(f32, DYNAMIC, 6));
            Value b = k.addArgument(memref(f32, DYNAMIC, 12));
            Value c = k.addArgument(memref(f32, DYNAMIC, 8));
            List<Value> row = List.of(k.add(Gpu.threadId(Dimension.X).upperBound(1024)), k.index(0));
            Value product = k.add(Llvm.intrMatrixMultiply()
                    .lhsRows(2)
                    .lhsColumns(3)
                    .rhsColumns(4)
                    .lhs(k.add(Vector.load(a, vector(f32, 6)).indices(row)))
                    .rhs(k.add(Vector.load(b, vector(f32, 12)).indices(row)))
                    .res(vector(f32, 8)));
            k.add(Vector.store(product, c).indices(row));
        });
        module.function("main", f -> {
            Value a = f.addArgument(memref(f32, DYNAMIC, 6));
            Value b = f.addArgument(memref(f32, DYNAMIC, 12));
            Value c = f.addArgument(memref(f32, DYNAMIC, 8));
            f.add(Gpu.launchFunc().kernel(products).grid(1).block(f.dim(a, 0)).kernelOperands(a, b, c));
        });
        return module.build();
    }
}
