package dev.kiln.conformance;

import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Nanos;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Workspace;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProfileTest extends OnEachDevice {
    private static final Program GROWING = mlir("""
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            gpu.func @unused() kernel { gpu.return }
            gpu.func @used() kernel { gpu.return }
          }
          func.func @main(%launches: index) {
            %c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %c3 = arith.constant 3 : index
            scf.for %i = %c0 to %launches step %c1 {
              %blocks = arith.subi %launches, %i : index
              gpu.launch_func @kernels::@used blocks in (%blocks, %c3, %c1) threads in (%c3, %c1, %c3)
            }
            return
          }
        }""");

    private static void assertUsed(RunResult run, int launches) {
        assertThat(run.profile().getKernelsList()).singleElement().satisfies(kernel -> {
            assertThat(kernel.getName()).isEqualTo("used");
            assertThat(kernel.getLocation().getLine()).isEqualTo(4);
            assertThat(List.of(kernel.getLaunches(), kernel.getBlocks(), kernel.getThreadsPerBlock()))
                    .containsExactly((long) launches, 3L * launches, 9L);
            assertThat(Nanos.of(kernel.getDeviceTime()))
                    .isPositive()
                    .isLessThanOrEqualTo(Nanos.of(run.toProto().getCost().getDeviceTime()));
        });
    }

    @Test
    void profile_ofRunAfterRun_hasEachOnesOwnKernelsAndLargestLaunch() {
        Call call = Call.forProgram(GROWING).withDevice(device);
        try (Workspace workspace = Kiln.CLIENT.open(device)) {
            for (int launches : new int[] {5, 2}) {
                Call profiled = call.withProfile().withArguments(size(launches));

                assertUsed(workspace.run(profiled), launches);
            }
            assertThat(workspace.run(call.withArguments(size(1))).toProto().hasProfile())
                    .isFalse();
        }
        assertUsed(Kiln.CLIENT.run(call.withProfile().withArguments(size(4))), 4);
        assertThat(Kiln.CLIENT.run(call.withArguments(size(1))).toProto().hasProfile())
                .isFalse();
    }
}
