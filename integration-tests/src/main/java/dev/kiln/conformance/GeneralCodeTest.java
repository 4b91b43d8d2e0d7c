package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Each fast path beside the general code that {@code no_fast_paths} gives, and both against Java. */
class GeneralCodeTest extends OnEachDevice {
    @Test
    void elementwise_inWideAccessesOrNot_agrees() {
        Program program = mlir("""
            func.func @main(%x: memref<?xf32>, %y: memref<?xf32>) {
              linalg.square ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
              return
            }""");
        Tensor x = whole(random, 99, "f32", 1003);
        double[] in = elements(x);

        compare(program, ".v4.", table(1003, i -> in[i] * in[i]), x, poisoned("f32", 1003));
    }

    @Test
    void transpose_inTilesOrByElements_agrees() {
        Program program = mlir("""
            func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
              linalg.transpose ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>) permutation = [1, 0]
              return
            }""");
        Tensor x = whole(random, 99, "f32", 36, 52);
        double[] in = elements(x);

        compare(program, ".v4.", table(in.length, i -> in[i % 36 * 52 + i / 36]), x, poisoned("f32", 52, 36));
    }

    @Test
    void rowSums_byTeamsOrByThreads_agree() {
        Program program = mlir("""
            func.func @main(%x: memref<?x?xf32>, %y: memref<?xf32>) {
              linalg.reduce { arith.addf } ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) dimensions = [1]
              return
            }""");
        Tensor x = whole(random, 99, "f32", 7, 300);
        double[] in = elements(x);
        double[] sums =
                table(7, row -> Arrays.stream(in, row * 300, row * 300 + 300).sum());

        compare(program, "shfl.sync", sums, x, tensor("f32", new double[7]));
    }

    @Test
    void sum_finishedOnTheDeviceOrOnTheHost_agrees() {
        Program program = mlir("""
            func.func @main(%x: memref<?xf64>, %y: memref<2xf64>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %n = memref.dim %x, %c0 : memref<?xf64>
              %start = memref.load %y[%c1] : memref<2xf64>
              %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%start) -> f64 {
                %v = memref.load %x[%i] : memref<?xf64>
                scf.reduce(%v : f64) {
                ^bb0(%a: f64, %b: f64):
                  %both = arith.addf %a, %b : f64
                  scf.reduce.return %both : f64
                }
              }
              %four = arith.constant 4.0 : f64
              %root = math.sqrt %sum : f64
              %scaled = arith.mulf %root, %four : f64
              memref.store %scaled, %y[%c0] : memref<2xf64>
              memref.store %sum, %y[%c1] : memref<2xf64>
              return
            }""");
        for (int count : new int[] {0, 5000}) {
            Tensor x = whole(random, 9, "f64", count);
            double sum = 1e6 + Arrays.stream(elements(x)).sum();

            compare(program, "sqrt", new double[] {4 * Math.sqrt(sum), sum}, x, Tensor.of(new double[] {-1, 1e6}));
        }
    }

    @Test
    void matmul_inTilesOrInLoops_agrees() {
        Program program = mlir("""
            func.func @main(%a: memref<40x24xbf16>, %b: memref<24x32xbf16>, %c: memref<40x32xf32>) {
              linalg.matmul ins(%a, %b : memref<40x24xbf16>, memref<24x32xbf16>) outs(%c : memref<40x32xf32>)
              return
            }""");
        Tensor a = whole(random, 9, "bf16", 40, 24);
        Tensor b = whole(random, 9, "bf16", 24, 32);
        Tensor c = whole(random, 9, "f32", 40, 32);

        compare(program, "mma.sync", product(a, b, c, false), a, b, c);
    }

    @Test
    void spmv_byRunsOrByEntries_agrees() {
        int[] rows = random.ints(500, 0, 20).sorted().toArray();
        int[] columns = random.ints(500, 0, 30).toArray();
        Tensor values = whole(random, 9, "f32", 500);
        Tensor x = whole(random, 9, "f32", 30);
        double[] a = elements(values);
        double[] in = elements(x);
        double[] expected = new double[20];
        for (int i = 0; i < rows.length; i++) {
            expected[rows[i]] += a[i] * in[columns[i]];
        }

        compare(
                Program.forText(SamplesTest.file("coo_spmv.mlir")),
                "vote.sync",
                expected,
                Tensor.of(rows),
                Tensor.of(columns),
                values,
                x,
                Tensor.of(new float[20]));
    }

    /** The last argument is the output. Only the fast path has {@code instruction}. */
    private void compare(Program program, String instruction, double[] expected, Tensor... arguments) {
        assertValues(run(program, arguments).argument(arguments.length - 1), expected);
        assertValues(runWith(GENERAL, program, arguments).argument(arguments.length - 1), expected);
        assertThat(Kiln.ptx(program, "sm_80")).contains(instruction);
        assertThat(Kiln.CLIENT.compile(program, "sm_80", GENERAL).getModules(0).getPtx())
                .doesNotContain(instruction);
    }
}
