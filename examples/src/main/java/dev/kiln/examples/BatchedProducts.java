package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.Type.vector;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.CmpIPredicate;
import dev.kiln.sdk.dialect.cf.Cf;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.sdk.dialect.llvm.Llvm;
import dev.kiln.sdk.dialect.vector.Vector;
import java.util.List;

/** Any number of small matrix products, one a thread, in a kernel made for their shape. Matrices are column-major. */
public final class BatchedProducts {
    private BatchedProducts() {}

    /** Each row of {@code a} holds an m x k matrix, of {@code b} a k x n one, and of the result their product. */
    public static Tensor multiply(KilnClient kiln, int m, int k, int n, Tensor a, Tensor b) {
        return kiln.run(program(m, k, n), a, b).result(0);
    }

    /** {@code main(a: memref<?x(m k)xf32>, b: memref<?x(k n)xf32>) -> memref<?x(m n)xf32>}. */
    public static Program program(int m, int k, int n) {
        long size = (long) m * n;
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(memref(f32, DYNAMIC, size)), f -> {
            Value a = f.addArgument(memref(f32, DYNAMIC, (long) m * k));
            Value b = f.addArgument(memref(f32, DYNAMIC, (long) k * n));
            Value count = f.dim(a, 0);
            f.add(Cf.assertOp()
                    .msg("a and b must hold the same number of matrices")
                    .arg(f.add(Arith.cmpi(CmpIPredicate.EQ, count, f.dim(b, 0)))));
            Value c = f.add(Gpu.alloc(memref(f32, DYNAMIC, size)).dynamicSizes(count))
                    .memref();
            f.parallel(count, (body, i) -> {
                List<Value> row = List.of(i, body.index(0));
                Value product = body.add(Llvm.intrMatrixMultiply()
                        .lhsRows(m)
                        .lhsColumns(k)
                        .rhsColumns(n)
                        .lhs(body.add(Vector.load(a, vector(f32, (long) m * k)).indices(row)))
                        .rhs(body.add(Vector.load(b, vector(f32, (long) k * n)).indices(row)))
                        .res(vector(f32, size)));
                body.add(Vector.store(product, c).indices(row));
            });
            f.returns(c);
        });
        return module.build();
    }
}
