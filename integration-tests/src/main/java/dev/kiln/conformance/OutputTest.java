package dev.kiln.conformance;

import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Printing and assertions. The host's expected texts are those that MLIR's own runner prints. */
class OutputTest extends OnEachDevice {
    private static final Program COUNT = mlir("""
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            func.func @say(%t: index) {
              %i = arith.index_cast %t : index to i32
              %f = arith.sitofp %i : i32 to f32
              gpu.printf "%03d is %.1f%%\\n", %i, %f : i32, f32
              return
            }
            gpu.func @count(%limit: index) kernel {
              %t = gpu.global_id x
              %ok = arith.cmpi ult, %t, %limit : index
              cf.assert %ok, "past the limit"
              func.call @say(%t) : (index) -> ()
              gpu.return
            }
          }
          func.func @main(%blocks: index, %limit: index) {
            %c1 = arith.constant 1 : index
            %c40 = arith.constant 40 : index
            vector.print str "start\\n"
            gpu.launch_func @kernels::@count blocks in (%blocks, %c1, %c1) threads in (%c40, %c1, %c1) args(%limit : index)
            vector.print str "end\\n"
            return
          }
        }
        """);

    @Test
    void print_inAKernel_givesEachThreadsLineBetweenTheHosts() {
        String printed = run(COUNT, size(2), size(80)).stdout();

        assertThat(printed).startsWith("start\n").endsWith("end\n");
        assertThat(printed.lines().filter(line -> line.contains(" is ")))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 80)
                        .mapToObj(i -> "%03d is %d.0%%".formatted(i, i))
                        .toList());
    }

    @Test
    void assert_failingInAKernel_isAnErrorWithWhatWasPrinted() {
        KilnException error = refused("PROGRAM_FAILED", () -> run(COUNT, size(1), size(1)), "past the limit");

        assertPointsAt(error, COUNT, "cf.assert");
        assertThat(error.stdout()).isEqualTo("start\n000 is 0.0%\n");
        assertThat(run(COUNT, size(0), size(1)).stdout()).isEqualTo("start\nend\n");
    }

    @Test
    void assert_afterMuchOutput_keepsItsEnd() {
        KilnException error = refused("PROGRAM_FAILED", () -> run(COUNT, size(100), size(3999)), "past the limit");

        assertThat(error.stdout()).endsWith(".0%\n").hasSizeGreaterThan(1000);
    }

    @Test
    void print_moreThanALaunchMay_isAnError() {
        KilnException error = catchThrowableOfType(KilnException.class, () -> run(COUNT, size(10_000), size(400_000)));

        assertThat(error.reason()).isEqualTo("RESPONSE_TOO_LARGE");
    }

    @Test
    void print_vectorsAndScalars_lookAsInMlir() {
        Program program = mlir("""
            func.func @main() {
              %v = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi8>
              %b = arith.constant true
              %n = arith.constant -1 : index
              %f = arith.constant dense<[0.1, 1.0e10, -0.0, 0x7F800000]> : vector<4xf32>
              vector.print %v : vector<2x2xi8>
              vector.print %b : i1 punctuation <comma>
              vector.print %n : index
              vector.print %f : vector<4xf32>
              vector.print str "100%d é"
              return
            }
            """);

        assertThat(run(program).stdout())
                .isEqualTo("( ( 1, -2 ), ( 3, 4 ) )\n1, 18446744073709551615\n( 0.1, 1e+10, -0, inf )\n100%d é");
    }

    @Test
    void printMemref_ofWhatAKernelWrote_looksAsInMlir() {
        Program program = mlir("""
            func.func private @printMemrefF32(memref<*xf32>)
            func.func @main(%m: memref<2x3xf32>) {
              affine.parallel (%i, %j) = (0, 0) to (2, 3) {
                %v = affine.load %m[%i, %j] : memref<2x3xf32>
                %n = arith.negf %v : f32
                affine.store %n, %m[%i, %j] : memref<2x3xf32>
              }
              %view = memref.subview %m[0, 1] [2, 2] [1, 1] : memref<2x3xf32> to memref<2x2xf32, strided<[3, 1], offset: 1>>
              %any = memref.cast %view : memref<2x2xf32, strided<[3, 1], offset: 1>> to memref<*xf32>
              call @printMemrefF32(%any) : (memref<*xf32>) -> ()
              return
            }
            """);

        String printed = run(
                        program, Tensor.of(new float[] {1, 2, 3.5f, 4, 5, 6}).withShape(2, 3))
                .stdout();

        assertThat(printed.replaceFirst("0x\\p{XDigit}+", "0x")).isEqualTo("""
                Unranked Memref base@ = 0x rank = 2 offset = 1 sizes = [2, 2] strides = [3, 1] data =\s
                [[-2,   -3.5],\s
                 [-5,   -6]]
                """);
    }

    @ParameterizedTest
    @CsvSource({
        "%s, no conversion of a number",
        "%n, no conversion of a number",
        "%f, prints an integer with",
        "%d %d, 2 conversion(s)"
    })
    void printf_formatThatDoesNotFit_isRefused(String format, String cause) {
        Program program = mlir("""
            func.func @main(%n: index) {
              gpu.printf "$FORMAT", %n : index
              return
            }
            """, "FORMAT", format);

        assertPointsAt(refused("INVALID_PROGRAM", () -> run(program, size(1)), cause), program, "gpu.printf");
    }
}
