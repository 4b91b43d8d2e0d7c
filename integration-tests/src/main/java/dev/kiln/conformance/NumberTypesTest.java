package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** f16, bf16 and complex numbers as arguments, results, reductions and printed values. */
class NumberTypesTest extends OnEachDevice {
    @ParameterizedTest
    @CsvSource({"f16, F16, 2e-3", "bf16, BF16, 2e-2"})
    void halves_throughMathAReductionAndPrinting_matchJava(String type, String suffix, double tolerance) {
        Program program = mlir("""
            func.func private @printMemref$SUFFIX(memref<*x$T>)
            func.func @main(%scale: $T, %x: memref<?x$T>, %counts: memref<?x$T>, %few: memref<2x$T>) -> ($T, i1) {
              %c0 = arith.constant 0 : index
              %n = memref.dim %x, %c0 : memref<?x$T>
              %r:2 = affine.parallel (%i) = (0) to (%n) reduce ("addf", "andi") -> ($T, i1) {
                %v = affine.load %x[%i] : memref<?x$T>
                %exp = math.exp %v : $T
                %scaled = arith.mulf %exp, %scale : $T
                affine.store %scaled, %x[%i] : memref<?x$T>
                %count = affine.load %counts[%i] : memref<?x$T>
                %normal = math.isnormal %scaled : $T
                affine.yield %count, %normal : $T, i1
              }
              vector.print %scale : $T
              %any = memref.cast %few : memref<2x$T> to memref<*x$T>
              call @printMemref$SUFFIX(%any) : (memref<*x$T>) -> ()
              return %r#0, %r#1 : $T, i1
            }
            """, "SUFFIX", suffix, "T", type);
        Tensor x = reals(random, type, 251);
        Tensor counts = whole(random, 1, type, 251);
        RunResult result = runOffloaded(
                program, Tensor.scalar(Type.mlir(type), 1.5), x, counts, tensor(type, new double[] {-0.25, 96}));

        assertClose(
                result.argument(1),
                Arrays.stream(elements(x)).map(v -> 1.5 * Math.exp(v)).toArray(),
                tolerance);
        assertValues(result.result(0), Arrays.stream(elements(counts)).sum());
        assertThat(result.result(1).toBooleanArray()).containsExactly(true);
        assertThat(result.stdout()).startsWith("1.5\n").endsWith("[-0.25,  96]\n");
    }

    @ParameterizedTest
    @CsvSource({"f32, C32, 1e-5", "f64, C64, 1e-13"})
    void complex_throughMathReductionsAndPrinting_matchesJava(String part, String suffix, double tolerance) {
        Program program = mlir("""
            !c = complex<$T>
            func.func private @printMemref$SUFFIX(memref<*x!c>)
            func.func @main(%scale: !c, %x: memref<?x!c>, %units: memref<?x!c>, %few: memref<1x!c>) -> (!c, !c) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %n = memref.dim %x, %c0 : memref<?x!c>
              %r:2 = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%scale, %scale) -> (!c, !c) {
                %v = memref.load %x[%i] : memref<?x!c>
                %exp = complex.exp %v : !c
                %scaled = complex.div %exp, %scale : !c
                memref.store %scaled, %x[%i] : memref<?x!c>
                %unit = memref.load %units[%i] : memref<?x!c>
                scf.reduce(%unit, %unit : !c, !c) {
                ^bb0(%a: !c, %b: !c):
                  %sum = complex.add %a, %b : !c
                  scf.reduce.return %sum : !c
                }, {
                ^bb0(%a: !c, %b: !c):
                  %product = complex.mul %a, %b : !c
                  scf.reduce.return %product : !c
                }
              }
              %any = memref.cast %few : memref<1x!c> to memref<*x!c>
              call @printMemref$SUFFIX(%any) : (memref<*x!c>) -> ()
              return %r#0, %r#1 : !c, !c
            }
            """, "SUFFIX", suffix, "T", part);
        Type type = Type.mlir("complex<" + part + ">");
        int[] quarterTurns = random.ints(3001, 0, 4).toArray();
        double[] units = Arrays.stream(quarterTurns)
                .boxed()
                .flatMapToDouble(NumberTypesTest::powerOfI)
                .toArray();
        Tensor x = Tensor.of(type, random.doubles(units.length, -1, 1).toArray());
        double[] z = x.toDoubleArray();
        RunResult result = runOffloaded(
                program,
                Tensor.of(type, new double[] {0, 2}).withShape(),
                x,
                Tensor.of(type, units),
                Tensor.of(type, new double[] {1.5, -2}));

        // To divide by 2i is to halve, and to turn back by a quarter.
        assertClose(
                parts(result.argument(1)),
                table(
                        z.length,
                        at -> Math.exp(z[at & ~1]) / 2 * (at % 2 == 0 ? Math.sin(z[at | 1]) : -Math.cos(z[at]))),
                tolerance);
        assertValues(
                parts(result.result(0)),
                table(
                        2,
                        half -> 2 * half
                                + IntStream.range(0, quarterTurns.length)
                                        .mapToDouble(i -> units[2 * i + half])
                                        .sum()));
        assertValues(
                parts(result.result(1)),
                powerOfI(1 + Arrays.stream(quarterTurns).sum()).map(v -> 2 * v).toArray());
        assertThat(result.stdout()).endsWith("[(1.5,-2)]\n");
    }

    @ParameterizedTest
    @CsvSource({"3, 500", "2100, 20"})
    void matvec_ofComplexTensors_matchesJava(int rows, int columns) {
        Program program = mlir("""
            !v = tensor<?xcomplex<f32>>
            !m = tensor<?x?xcomplex<f32>>
            func.func @main(%a: !m, %x: !v, %y: !v) -> !v {
              %r = linalg.matvec ins(%a, %x : !m, !v) outs(%y : !v) -> !v
              return %r : !v
            }
            """);
        Type type = Type.mlir("complex<f32>");
        double[] a = elements(whole(random, 9, "f32", 2L * rows * columns));
        double[] x = elements(whole(random, 9, "f32", 2L * columns));
        double[] y = elements(whole(random, 9, "f32", 2L * rows));
        double[] expected = y.clone();
        for (int at = 0; at < a.length; at += 2) {
            int row = at / (2 * columns) * 2;
            int column = at % (2 * columns);
            expected[row] += a[at] * x[column] - a[at + 1] * x[column + 1];
            expected[row + 1] += a[at] * x[column + 1] + a[at + 1] * x[column];
        }

        RunResult result = runOffloaded(
                program, Tensor.of(type, a).withShape(rows, columns), Tensor.of(type, x), Tensor.of(type, y));

        assertValues(parts(result.result(0)), expected);
        assertThat(Kiln.ptx(program, "sm_80")).contains("shfl.sync");
    }

    private static DoubleStream powerOfI(int exponent) {
        return DoubleStream.of(Math.cos(exponent * Math.PI / 2), Math.sin(exponent * Math.PI / 2))
                .map(Math::rint);
    }

    private static Tensor parts(Tensor complex) {
        return Tensor.of(complex.toDoubleArray());
    }
}
