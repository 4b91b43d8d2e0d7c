package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.compiler.Compiler;
import dev.kiln.internal.NarrowFloat;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.Watching;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.cpu.CpuDevice;
import dev.kiln.runtime.device.Device;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.Program;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The plan that Compile gives a client for a GPU, run with the CPU device's code for the same kernels. */
class ClientsPlanTest {
    private static final Program ROW_SUMS_OF_A_PRODUCT =
            Program.newBuilder().setMlirText("""
            func.func @main(%a: tensor<?x?xbf16>, %b: tensor<?x?xbf16>) -> tensor<?xf32> {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %zero = arith.constant 0.0 : f32
              %m = tensor.dim %a, %c0 : tensor<?x?xbf16>
              %n = tensor.dim %b, %c1 : tensor<?x?xbf16>
              %e = tensor.empty(%m, %n) : tensor<?x?xf32>
              %z = linalg.fill ins(%zero : f32) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
              %p = linalg.matmul ins(%a, %b : tensor<?x?xbf16>, tensor<?x?xbf16>) outs(%z : tensor<?x?xf32>) -> tensor<?x?xf32>
              %f = tensor.empty(%m) : tensor<?xf32>
              %y = linalg.fill ins(%zero : f32) outs(%f : tensor<?xf32>) -> tensor<?xf32>
              %s = linalg.reduce { arith.addf } ins(%p : tensor<?x?xf32>) outs(%y : tensor<?xf32>) dimensions = [1]
              return %s : tensor<?xf32>
            }""").build();

    private final Random random = new Random(2024);

    private HostTensor matrix(Arena arena, int rows, int columns) {
        short[] bits = new short[rows * columns];
        for (int i = 0; i < bits.length; i++) {
            bits[i] = NarrowFloat.BF16.encode(random.nextInt(-8, 9));
        }
        MemorySegment data = arena.allocate((long) bits.length * Short.BYTES, Device.ALIGNMENT);
        return new HostTensor(
                Scalar.BF16, List.of((long) rows, (long) columns), data.copyFrom(MemorySegment.ofArray(bits)));
    }

    private static double element(HostTensor matrix, int row, int column) {
        return NarrowFloat.BF16.decode(
                matrix.data().getAtIndex(JAVA_SHORT, row * matrix.shape().getLast() + column));
    }

    @Test
    void plan_ofAHopperProductAndAReduction_givesTheRightSumsInEachVariant() {
        Executable executable;
        try (var compiler = new Compiler(Path.of(System.getenv("KILN_LIBDEVICE")))) {
            LaunchPlan plan = compiler.compile(ROW_SUMS_OF_A_PRODUCT, "sm_90a", CompileOptions.getDefaultInstance())
                    .getPlans(0);
            CompileOptions hopper =
                    CompileOptions.newBuilder().setTuneForChip("sm_90a").build();
            Executable own = compiler.link(ROW_SUMS_OF_A_PRODUCT, "main", "", hopper, Watching.NONE);
            executable = own.toBuilder()
                    .setPlan(plan)
                    .setFirstPlanSite(own.getSitesCount())
                    .addAllSites(plan.getSitesList())
                    .build();
        }
        var launched = new HashSet<String>();
        try (var executor = new Executor(support -> List.of(new CpuDevice(support, 1)));
                Arena arena = Arena.ofConfined()) {
            for (int[] mnk : new int[][] {{41, 32, 80}, {41, 33, 79}, {3, 5, 7}, {0, 5, 7}}) {
                HostTensor a = matrix(arena, mnk[0], mnk[2]);
                HostTensor b = matrix(arena, mnk[2], mnk[1]);
                float[] expected = new float[mnk[0]];
                for (int i = 0; i < mnk[0] * mnk[1] * mnk[2]; i++) {
                    int row = i / (mnk[1] * mnk[2]);
                    expected[row] +=
                            (float) (element(a, row, i % mnk[2]) * element(b, i % mnk[2], i / mnk[2] % mnk[1]));
                }

                Outcome outcome = executor.run("key", executable, "cpu", List.of(a, b), arena, false);

                assertThat(outcome.results().getFirst().data().toArray(JAVA_FLOAT))
                        .containsExactly(expected);
                launched.addAll(outcome.launches().keySet());
            }
        }
        assertThat(launched).anyMatch(name -> name.contains("wgmma")).anyMatch(name -> name.contains("_mma_"));
    }
}
