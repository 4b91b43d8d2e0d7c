package dev.kiln.server;

import static dev.kiln.server.FakeDriver.example;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Diagnostic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a server says and does where the stand-in driver, or one of its GPUs, cannot be used. */
@Timeout(180)
class GpuProblemsTest {
    @TempDir
    Path driver;

    @BeforeEach
    void build() throws Exception {
        FakeDriver.build(driver);
    }

    private void set(String name, Object value) throws IOException {
        Files.writeString(driver.resolve(name), value.toString());
    }

    private static Call saxpy() throws IOException {
        return Call.forProgram(example("saxpy"))
                .withArguments(Tensor.scalar(Type.f32, 2), Tensor.of(new float[] {1, 2}), Tensor.of(new float[2]));
    }

    private static void assertRuns(RunResult run, String device) {
        assertThat(run.device()).isEqualTo(device);
        assertThat(run.argument(2).toFloatArray()).containsExactly(2, 4);
    }

    @ParameterizedTest
    @CsvSource({
        "init, 803, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, reboot",
        "version, 11080, 'CUDA 11.8, which is too old', driver 525 or later",
        "generation, 70, cuda:0 (Fake GPU) is older than sm_75, T4",
        "mode, 2, prohibited, nvidia-smi -c"
    })
    void serve_gpuThatCannotBeUsed_saysWhyInTheLogTheCapabilitiesAndEachDefaultRun(
            String setting, int value, String cause, String remedy) throws IOException {
        set(setting, value);
        try (TestServer server = FakeDriver.serve(driver);
                KilnClient client = KilnClient.forAddress(server.grpcAddress());
                Workspace workspace = client.open("")) {
            List<String> problems = client.capabilities().getGpuProblemsList();
            assertThat(problems)
                    .singleElement()
                    .asString()
                    .contains(cause, remedy)
                    .doesNotContain("confinement");
            assertThat(server.log()).contains(problems.getFirst());

            for (RunResult run : List.of(client.run(saxpy()), workspace.run(saxpy()))) {
                assertRuns(run, "cpu");
                assertThat(run.diagnostics()).singleElement().satisfies(warning -> {
                    assertThat(warning.getSeverity()).isEqualTo(Diagnostic.Severity.SEVERITY_WARNING);
                    assertThat(warning.getMessage()).contains(problems.getFirst());
                });
            }
            assertThat(client.run(saxpy().withDevice("cpu")).diagnostics()).isEmpty();
            assertThatThrownBy(() -> client.run(saxpy().withDevice("cuda"))).hasMessageContaining(cause);
        }
    }

    @Test
    void serve_driverThatIsALinkToAnotherDirectory_findsTheGpu(@TempDir Path links) throws IOException {
        Files.createSymbolicLink(links.resolve("libcuda.so.1"), driver.resolve("libcuda.so.1"));
        try (TestServer server = FakeDriver.serve(links);
                KilnClient client = KilnClient.forAddress(server.grpcAddress())) {
            assertRuns(client.run(saxpy()), "cuda:0");
            assertThat(client.capabilities().getGpuProblemsList()).isEmpty();
            assertThat(client.capabilities().getCudaVersion()).isEqualTo("13.0");
        }
    }

    @Test
    void run_firstGpuFull_takesTheSecondUnlessItNamedTheFirst() throws IOException {
        set("full", 0);
        try (TestServer server = FakeDriver.serve(driver, "FAKE_CUDA_DEVICES", "2");
                KilnClient client = KilnClient.forAddress(server.grpcAddress());
                Workspace workspace = client.open("cuda")) {
            assertRuns(client.run(saxpy()), "cuda:1");
            assertRuns(workspace.run(saxpy()), "cuda:1");
            assertThat(workspace.device().getName()).isEqualTo("cuda:1");

            KilnException full =
                    catchThrowableOfType(KilnException.class, () -> client.run(saxpy().withDevice("cuda:0")));
            assertThat(full.reason()).isEqualTo("DEVICE_NOT_AVAILABLE");
            assertThat(full).hasMessageContainingAll("cannot open cuda:0", "filled its memory");

            Files.delete(driver.resolve("full"));
            assertRuns(client.run(saxpy()), "cuda:0");
        }
    }

    @Test
    void executors_onAnExclusiveGpu_takeTurns() throws IOException {
        set("mode", 3);
        try (TestServer server = FakeDriver.serve(driver, "KILN_EXECUTORS", "2", "KILN_SPARES", "1");
                KilnClient client = KilnClient.forAddress(server.grpcAddress())) {
            assertRuns(client.run(saxpy()), "cuda:0");
            try (Workspace workspace = client.open("cuda")) {
                assertRuns(workspace.run(saxpy()), "cuda:0");

                KilnException taken = catchThrowableOfType(KilnException.class, () -> client.run(saxpy()));
                assertThat(taken.reason()).isEqualTo("DEVICE_NOT_AVAILABLE");
                assertThat(taken).hasMessageContaining("exclusive-process mode");
            }
            // This keeps one executor from the next run, which must find that the other has let go of the GPU.
            try (Workspace other = client.open("cpu")) {
                assertRuns(client.run(saxpy()), "cuda:0");
                assertRuns(other.run(saxpy()), "cpu");
            }
        }
    }

    @Test
    void run_codeThatTheDriverRefuses_namesTheDriverThatItNeedsOrPassesOnTheLog() throws Exception {
        set("version", 12020);
        set("refuse_cubin", "");
        try (TestServer server = FakeDriver.serve(driver);
                KilnClient client = KilnClient.forAddress(server.grpcAddress())) {
            assertRuns(client.run(saxpy()), "cuda:0");
            Children.await(() -> server.log()
                    .matches("(?s).*refused a cubin.*needs NVIDIA's .*CUDA 13.*, but this one is for CUDA 12.2.*"));

            set("refuse_ptx", 222);
            KilnException old = catchThrowableOfType(KilnException.class, () -> FakeDriver.seen(client::run));
            assertThat(old.reason()).isEqualTo("DEVICE_NOT_AVAILABLE");
            assertThat(old)
                    .hasMessageContaining(
                            "needs NVIDIA's driver 545 or later (CUDA 12.3), but this one is for CUDA 12.2");

            set("refuse_ptx", 218);
            Program nonsense = Program.forText("""
                    func.func @main() {
                      %c1 = arith.constant 1 : index
                      gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                 threads(%i, %j, %k) in (%bx = %c1, %by = %c1, %bz = %c1) {
                        llvm.inline_asm has_side_effects "no.such.instruction;", "" : () -> ()
                        gpu.terminator
                      }
                      return
                    }""");
            KilnException refused = catchThrowableOfType(KilnException.class, () -> client.run(nonsense));
            assertThat(refused.reason()).isEqualTo("UNSUPPORTED_PROGRAM");
            assertThat(refused)
                    .hasMessageContaining(
                            "CUDA_ERROR_INVALID_PTX: ptxas application ptx input, line 7; error : not today");

            set("quiet", "");
            assertThatThrownBy(() -> client.run(nonsense)).hasMessageContainingAll("ptxas refused the PTX", ".such");
        }
    }
}
