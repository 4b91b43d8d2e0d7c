package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Diagnostic;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The option that makes kernels of sequential loops. */
class ParallelizeTest extends OnEachDevice {
    private static final CompileOptions PARALLELIZE =
            CompileOptions.newBuilder().setParallelize(true).build();
    private static final int N = 1000;

    /** x[WRITTEN] = x[READ] + 1 */
    private static Program update(String written, String read) {
        return mlir("""
            func.func @main(%x: memref<?xi32>, %n: index) {
              %one = arith.constant 1 : i32
              affine.for %i = 1 to %n {
                %v = affine.load %x[$READ] : memref<?xi32>
                %next = arith.addi %v, %one : i32
                affine.store %next, %x[$WRITTEN] : memref<?xi32>
              }
              return
            }
            """, "WRITTEN", written, "READ", read);
    }

    private static int kernels(Program program) {
        return Kiln.CLIENT.compile(program, "sm_80", PARALLELIZE).getModulesList().stream()
                .mapToInt(DeviceModule::getKernelsCount)
                .sum();
    }

    @ParameterizedTest
    @CsvSource({
        "1, 0, 1, 0, 1",
        "2, 0, 2, 1, 1",
        "1, 0, 0, 0, 1",
        "1, 0, 1, -1, 0",
        "1, 0, 1, 1, 0",
        "2, 0, 1, 0, 0",
        "0, 5, 1, 0, 0",
        "1, 0, 0, 7, 0",
    })
    void loop_withTheOption_isAKernelOnlyIfItsIterationsAreIndependent(
            int writeStep, int writeStart, int readStep, int readStart, int kernels) {
        Program program = update("%i * " + writeStep + " + " + writeStart, "%i * " + readStep + " + " + readStart);
        Tensor x = whole(random, 1000, "i32", 2 * N);
        double[] expected = elements(x);
        for (int i = 1; i < N; i++) {
            expected[i * writeStep + writeStart] = expected[i * readStep + readStart] + 1;
        }

        assertValues(runWith(PARALLELIZE, program, x, size(N)).argument(0), expected);
        assertThat(kernels(program)).isEqualTo(kernels);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, N - 1, N})
    void loop_onViewsThatMayOverlap_keepsItsOrderWhereTheyDo(int shift) {
        Program program = mlir("""
            !view = memref<?xi32, strided<[1], offset: ?>>
            func.func @main(%x: memref<?xi32>, %n: index, %shift: index) {
              %one = arith.constant 1 : i32
              %from = memref.subview %x[0] [%n] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
              %to = memref.subview %x[%shift] [%n] [1] : memref<?xi32> to !view
              affine.for %i = 0 to %n {
                %v = affine.load %from[%i] : memref<?xi32, strided<[1]>>
                %next = arith.addi %v, %one : i32
                affine.store %next, %to[%i] : !view
              }
              return
            }
            """);
        Tensor x = whole(random, 1000, "i32", 2 * N);
        double[] expected = elements(x);
        for (int i = 0; i < N; i++) {
            expected[i + shift] = expected[i] + 1;
        }

        assertValues(runWith(PARALLELIZE, program, x, size(N), size(shift)).argument(0), expected);
        assertThat(kernels(program)).isOne();
    }

    @Test
    void program_withNoKernel_getsARemarkAtItsLoopThatNamesTheOption() {
        List<Diagnostic> said = Kiln.CLIENT.compile(update("%i", "%i"), "sm_80").getDiagnosticsList();

        assertThat(said).singleElement().satisfies(remark -> {
            assertThat(remark.getSeverity()).isEqualTo(Diagnostic.Severity.SEVERITY_REMARK);
            assertThat(remark.getMessage()).contains("no kernel", "parallelize");
            assertThat(remark.getLocation().getLine()).isEqualTo(3);
        });
    }
}
