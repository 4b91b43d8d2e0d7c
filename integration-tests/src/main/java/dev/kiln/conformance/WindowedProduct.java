package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Random;

/** A batch of products of matrices that are windows of the arguments, so that a test picks their sizes, strides and alignment. */
record WindowedProduct(String type, String result, boolean transposes) {
    /** Each row of an argument has {@code skip} elements, the window's up to a multiple of 8, and then {@code spare} more. */
    record Sizes(int count, int m, int n, int k, int skip, int spare) {}

    Program program() {
        return mlir(
                """
            !A = memref<?x?x?x$T, strided<[?, ?, 1], offset: ?>>
            !C = memref<?x?x?x$R, strided<[?, ?, 1], offset: ?>>
            func.func @main(%allA: memref<?x?x?x$T>, %allB: memref<?x?x?x$T>, %allC: memref<?x?x?x$R>,
                            %m: index, %n: index, %k: index, %skip: index) {
              %c0 = arith.constant 0 : index
              %count = memref.dim %allC, %c0 : memref<?x?x?x$R>
              %a = memref.subview %allA[0, 0, %skip] [%count, $A] [1, 1, 1] : memref<?x?x?x$T> to !A
              %b = memref.subview %allB[0, 0, %skip] [%count, $B] [1, 1, 1] : memref<?x?x?x$T> to !A
              %c = memref.subview %allC[0, 0, %skip] [%count, %m, %n] [1, 1, 1] : memref<?x?x?x$R> to !C
              linalg.batch_matmul $MAPS ins(%a, %b : !A, !A) outs(%c : !C)
              return
            }""",
                "MAPS",
                transposes
                        ? "indexing_maps = [affine_map<(p, m, n, k) -> (p, k, m)>, affine_map<(p, m, n, k) -> (p, n, k)>,"
                                + " affine_map<(p, m, n, k) -> (p, m, n)>]"
                        : "",
                "A",
                transposes ? "%k, %m" : "%m, %k",
                "B",
                transposes ? "%n, %k" : "%k, %n",
                "T",
                type,
                "R",
                result);
    }

    /** Requires Java's values within the result's window, and no change outside it. */
    void check(Random random, Sizes sizes, Runner runner) {
        Window a =
                transposes ? new Window(random, sizes, sizes.k, sizes.m) : new Window(random, sizes, sizes.m, sizes.k);
        Window b =
                transposes ? new Window(random, sizes, sizes.n, sizes.k) : new Window(random, sizes, sizes.k, sizes.n);
        Window c = new Window(random, sizes, sizes.m, sizes.n);
        double[] expected = c.numbers.clone();
        double[] line = new double[sizes.n];
        for (int p = 0; p < sizes.count; p++) {
            for (int deep = 0; deep < sizes.k; deep++) {
                for (int column = 0; column < sizes.n; column++) {
                    line[column] = b.numbers[transposes ? b.place(p, column, deep) : b.place(p, deep, column)];
                }
                for (int row = 0; row < sizes.m; row++) {
                    double factor = a.numbers[transposes ? a.place(p, deep, row) : a.place(p, row, deep)];
                    addMultiple(expected, c.place(p, row, 0), factor, line);
                }
            }
        }

        RunResult run = runner.run(
                program(),
                a.as(type),
                b.as(type),
                c.as(result),
                size(sizes.m),
                size(sizes.n),
                size(sizes.k),
                size(sizes.skip));

        assertValues(run.argument(2), expected);
    }

    private static void addMultiple(double[] sums, int first, double factor, double[] line) {
        for (int i = 0; i < line.length; i++) {
            sums[first + i] += factor * line[i];
        }
    }

    /** Small whole numbers, whose products and sums are exact in every type. */
    private static final class Window {
        final double[] numbers;
        private final Sizes sizes;
        private final int rows;
        private final int pitch;

        Window(Random random, Sizes sizes, int rows, int columns) {
            this.sizes = sizes;
            this.rows = rows;
            pitch = sizes.skip + (columns + 7) / 8 * 8 + sizes.spare;
            numbers = random.ints((long) sizes.count * rows * pitch, -2, 3)
                    .asDoubleStream()
                    .toArray();
        }

        int place(int matrix, int row, int column) {
            return (matrix * rows + row) * pitch + sizes.skip + column;
        }

        Tensor as(String type) {
            return tensor(type, numbers, sizes.count, rows, pitch);
        }
    }
}
