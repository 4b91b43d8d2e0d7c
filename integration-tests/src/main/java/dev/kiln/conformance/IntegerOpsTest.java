package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The integer ops that a processor has no safe instruction for. */
class IntegerOpsTest extends OnEachDevice {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void conversions_ofI128_matchBigInteger(boolean signed) {
        Program program = mlir("""
            !halves = memref<?x2xi64>
            func.func @main(%in: !halves, %doubles: memref<?xf64>, %floats: memref<?xf32>, %out: !halves) {
              %c0 = arith.constant 0 : index
              %n = memref.dim %in, %c0 : !halves
              affine.parallel (%i) = (0) to (%n) {
                %words = vector.load %in[%i, %c0] : !halves, vector<2xi64>
                %v = llvm.bitcast %words : vector<2xi64> to i128
                %d = arith.$Sitofp %v : i128 to f64
                %f = arith.$Sitofp %v : i128 to f32
                affine.store %d, %doubles[%i] : memref<?xf64>
                affine.store %f, %floats[%i] : memref<?xf32>
                %back = arith.fpto$Si %d : f64 to i128
                %backWords = llvm.bitcast %back : i128 to vector<2xi64>
                vector.store %backWords, %out[%i, %c0] : !halves, vector<2xi64>
              }
              return
            }
            """, "S", signed ? "s" : "u");
        // Beside random ones, ties of both types, with and without a last bit that breaks them.
        List<BigInteger> numbers = IntStream.range(0, 2000)
                .mapToObj(i -> i % 2 == 0
                        ? new BigInteger(random.nextInt(127), random)
                        : new BigInteger(i % 4 == 1 ? 54 : 25, random)
                                .shiftLeft(random.nextInt(72))
                                .add(BigInteger.valueOf(random.nextInt(2))))
                .map(number -> signed && random.nextBoolean() ? number.negate() : number.shiftLeft(signed ? 0 : 1))
                .toList();
        int n = numbers.size();

        RunResult result = runOffloaded(
                program,
                Tensor.of(halves(numbers.stream())).withShape(n, 2),
                poisoned("f64", n),
                poisoned("f32", n),
                poisoned("i64", n, 2));

        assertValues(result.argument(1), table(n, i -> numbers.get(i).doubleValue()));
        assertValues(result.argument(2), table(n, i -> numbers.get(i).floatValue()));
        assertThat(result.argument(3).toLongArray())
                .isEqualTo(halves(numbers.stream().map(number -> new BigDecimal(number.doubleValue()).toBigInteger())));
    }

    private static long[] halves(Stream<BigInteger> numbers) {
        return numbers.flatMapToLong(number -> LongStream.of(
                        number.longValue(), number.shiftRight(Long.SIZE).longValue()))
                .toArray();
    }

    @ParameterizedTest
    @CsvSource({
        "arith.divsi, affine.parallel (%i) = (0) to (3), 0, divides by zero",
        "arith.remui, affine.parallel (%i) = (0) to (3), 0, divides by zero",
        "arith.ceildivsi, affine.parallel (%i) = (0) to (3), 0, divides by zero",
        "arith.divsi, affine.parallel (%i) = (0) to (3), -1, overflows",
        "arith.floordivsi, affine.for %i = 0 to 3, 0, divides by zero",
        "arith.remsi, affine.for %i = 0 to 3, 0, divides by zero",
    })
    void division_thatHasNoResult_isAnErrorAtItsOp(String op, String loop, int divisor, String words) {
        assumeTrue(device.equals("cpu") || loop.contains("for"), "a GPU's kernels do not check");
        Program program = mlir("""
            func.func @main(%x: memref<3xi32>, %y: memref<3xi32>) {
              $LOOP {
                %a = affine.load %x[%i] : memref<3xi32>
                %b = affine.load %y[%i] : memref<3xi32>
                %r = $OP %a, %b : i32
                affine.store %r, %x[%i] : memref<3xi32>
              }
              return
            }
            """, "LOOP", loop, "OP", op);
        Runnable call = () ->
                run(program, Tensor.of(new int[] {8, Integer.MIN_VALUE, 8}), Tensor.of(new int[] {2, divisor, 2}));

        assertPointsAt(refused("PROGRAM_FAILED", call, words), program, op);
    }

    @Test
    void division_byZeroInANamedOp_isAnErrorAtThatOp() {
        assumeTrue(device.equals("cpu"), "a GPU's kernels do not check");
        Program program = mlir("""
            func.func @main(%x: tensor<3xi32>, %y: tensor<3xi32>) -> tensor<3xi32> {
              %q = linalg.div ins(%x, %y : tensor<3xi32>, tensor<3xi32>) outs(%x : tensor<3xi32>) -> tensor<3xi32>
              %r = arith.addi %q, %x : tensor<3xi32>
              return %r : tensor<3xi32>
            }
            """);
        Runnable call = () -> run(program, Tensor.of(new int[] {8, 8, 8}), Tensor.of(new int[] {2, 0, 2}));

        assertPointsAt(refused("PROGRAM_FAILED", call, "divides by zero"), program, "linalg.div");
    }
}
