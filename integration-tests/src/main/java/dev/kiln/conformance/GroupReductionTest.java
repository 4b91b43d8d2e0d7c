package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reductions over a kernel's own threads, in blocks whose last warp is whole and in those where it is not. */
class GroupReductionTest extends OnEachDevice {
    private static final int ROWS = 2;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        f64 | gpu.subgroup_reduce add %v | sum | 32 | 1
        i16 | gpu.subgroup_reduce maxsi %v uniform | max | 32 | 1
        f32 | gpu.subgroup_reduce add %v cluster(size = 4) | sum | 4 | 1
        i64 | gpu.subgroup_reduce maxsi %v cluster(size = 4, stride = 2) | max | 4 | 2
        f64 | gpu.all_reduce add %v uniform {} | sum | 1024 | 1
        f16 | gpu.all_reduce maximumf %v {} | max | 1024 | 1
        i64 | gpu.all_reduce %v { ^bb0(%a: i64, %b: i64): %s = arith.addi %a, %b : i64 gpu.yield %s : i64 } | sum | 1024 | 1
        """)
    void reduce_overAGroup_givesEveryMemberItsTotal(String type, String op, String kind, int members, int stride) {
        Program program = mlir("""
            func.func @main(%x: memref<?x$T>, %y: memref<?x$T>, %width: index) {
              %c1 = arith.constant 1 : index
              %rows = arith.constant $ROWS : index
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%tx, %ty, %tz) in (%sx = %width, %sy = %rows, %sz = %c1) {
                %t = affine.apply affine_map<(x, y)[w] -> (x + y * w)>(%tx, %ty)[%width]
                %v = memref.load %x[%t] : memref<?x$T>
                %r = $OP : ($T) -> $T
                memref.store %r, %y[%t] : memref<?x$T>
                gpu.terminator
              }
              return
            }
            """, "T", type, "OP", op, "ROWS", ROWS);
        for (int width : new int[] {1, 16, 23, 512}) {
            int threads = width * ROWS;
            Tensor x = whole(random, 1000, type, threads);
            double[] values = elements(x);

            Tensor y = run(program, x, poisoned(type, threads), size(width)).argument(1);

            assertValues(y, table(threads, me -> {
                IntPredicate isMember =
                        other -> other / (members * stride) == me / (members * stride) && other % stride == me % stride;
                DoubleStream group =
                        IntStream.range(0, threads).filter(isMember).mapToDouble(other -> values[other]);
                return kind.equals("sum") ? group.sum() : group.max().orElseThrow();
            }));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"f32", "f64", "i32"})
    void atomic_product_takesEveryFactor(String type) {
        Program program = mlir("""
            func.func @main(%x: memref<8x$T>, %total: memref<1x$T>) {
              %c0 = arith.constant 0 : index
              affine.parallel (%i) = (0) to (8) {
                %v = affine.load %x[%i] : memref<8x$T>
                %old = memref.atomic_rmw $KIND %v, %total[%c0] : ($T, memref<1x$T>) -> $T
              }
              return
            }
            """, "T", type, "KIND", Data.isFloat(type) ? "mulf" : "muli");
        double[] factors = table(8, _ -> 2 + random.nextInt(4));

        Tensor total = runOffloaded(program, tensor(type, factors), tensor(type, new double[] {-3}))
                .argument(1);

        assertValues(total, DoubleStream.of(factors).reduce(-3, (a, b) -> a * b));
    }
}
