package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.sdk.Type.i64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RandomNumbersTest extends OnEachDevice {
    /** The known answers of Random123, by D. E. Shaw Research: a counter's four words, a key's two, and the block. */
    @ParameterizedTest
    @CsvSource({
        "00000000 00000000 00000000 00000000, 00000000 00000000, 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff ffffffff ffffffff ffffffff, ffffffff ffffffff, 408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344, a4093822 299f31d0, d16cfe09 94fdcceb 5001e420 24126ea1"
    })
    void uniform_publishedVectors_areMetInAKernelAndOnTheHost(String counter, String key, String block) {
        Program program = mlir("""
                func.func @main(%seed: i64, %counter: index, %stream: index, %bits: memref<2x4xi32>, %reals: memref<2xf32>) -> (vector<2xi64>, f64) {
                  affine.parallel (%i) = (0) to (2) {
                    %words = kiln.random uniform %seed, %counter stream %stream : vector<4xi32>
                    affine.vector_store %words, %bits[%i, 0] : memref<2x4xi32>, vector<4xi32>
                    %real = kiln.random uniform %seed, %counter stream %stream : f32
                    affine.store %real, %reals[%i] : memref<2xf32>
                  }
                  %pair = kiln.random uniform %seed, %counter stream %stream : vector<2xi64>
                  %wide = kiln.random uniform %seed, %counter stream %stream : f64
                  return %pair, %wide : vector<2xi64>, f64
                }""");
        long[] expected = pairs(block);

        RunResult result = runOffloaded(
                program,
                Tensor.scalar(i64, pairs(key)[0]),
                size(pairs(counter)[0]),
                size(pairs(counter)[1]),
                poisoned("i32", 2, 4),
                poisoned("f32", 2));

        assertThat(Tensor.ofBytes(i64, result.argument(3).bytes()).toLongArray())
                .containsExactly(expected[0], expected[1], expected[0], expected[1]);
        assertThat(result.argument(4).toDoubleArray()).containsOnly(((int) expected[0] >>> 8) * 0x1p-24);
        assertThat(result.result(0).toLongArray()).isEqualTo(expected);
        assertThat(result.result(1).toDouble()).isEqualTo((expected[0] >>> 11) * 0x1p-53);
    }

    /** The first word of each pair is the low one. */
    private static long[] pairs(String text) {
        String[] words = text.split(" ", -1);
        return IntStream.range(0, words.length / 2)
                .mapToLong(i -> Long.parseUnsignedLong(words[2 * i + 1] + words[2 * i], 16))
                .toArray();
    }

    @ParameterizedTest
    @CsvSource({"f32, 4, 1e-4", "f64, 2, 1e-12"})
    void normal_manyCounters_isTheTransformOfTheUniformNumbers(String type, int lanes, double tolerance) {
        Program program = mlir("""
                func.func @main(%seed: i64, %u: memref<5000x$Nx$T>, %z: memref<5000x$Nx$T>) {
                  affine.parallel (%i) = (0) to (5000) {
                    %uniform = kiln.random uniform %seed, %i : vector<$Nx$T>
                    affine.vector_store %uniform, %u[%i, 0] : memref<5000x$Nx$T>, vector<$Nx$T>
                    %normal = kiln.random normal %seed, %i : vector<$Nx$T>
                    affine.vector_store %normal, %z[%i, 0] : memref<5000x$Nx$T>, vector<$Nx$T>
                  }
                  return
                }""", "N", lanes, "T", type);

        RunResult result =
                runOffloaded(program, Tensor.scalar(i64, 42), poisoned(type, 5000, lanes), poisoned(type, 5000, lanes));

        double[] u = elements(result.argument(1));
        double[] z = elements(result.argument(2));
        assertClose(
                result.argument(2),
                table(
                        u.length,
                        i -> Math.sqrt(-2 * Math.log(1 - u[i & ~1])) * Math.cos(Math.TAU * (u[i | 1] - i % 2 / 4.0))),
                tolerance);
        assertThat(Arrays.stream(z).average().orElseThrow()).isBetween(-0.04, 0.04);
        assertThat(Arrays.stream(z).map(each -> each * each).average().orElseThrow())
                .isBetween(0.95, 1.05);
    }
}
