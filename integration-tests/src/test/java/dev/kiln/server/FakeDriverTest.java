package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The CUDA device, through the real JCuda, against {@code fake_cuda.c}. This says nothing of the kernels themselves. */
class FakeDriverTest {
    private static TestServer server;
    private static KilnClient client;

    @BeforeAll
    static void start(@TempDir Path driver) throws Exception {
        String source = "src/test/resources/dev/kiln/server/fake_cuda.c";
        Process compiler = new ProcessBuilder(
                        "gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", driver + "/libcuda.so.1", source)
                .inheritIO()
                .start();
        assertThat(compiler.waitFor()).isZero();
        server = TestServer.start(Map.of("LD_LIBRARY_PATH", driver.toString(), "KILN_EXECUTORS", "1"));
        client = KilnClient.forAddress(server.grpcAddress());
    }

    @AfterAll
    static void stop() {
        client.close();
        server.close();
    }

    private static Program example(String name) throws IOException {
        return Program.forText(Files.readString(TestServer.root().resolve("examples/programs/" + name + ".mlir")));
    }

    @Test
    void capabilities_withADriver_listTheGpuFirst() {
        Device gpu = client.capabilities().getDevices(0);

        assertThat(gpu.getName()).isEqualTo("cuda:0");
        assertThat(gpu.getDescription()).isEqualTo("Fake GPU");
        assertThat(gpu.getChip()).isEqualTo("sm_90");
        assertThat(gpu.getMemoryBytes()).isEqualTo(80L << 30);
        assertThat(gpu.getMaxBlockSize().getZ()).isEqualTo(64);
        assertThat(gpu.getMaxGridSize().getY()).isEqualTo(65535);
        assertThat(gpu.getMaxSharedMemoryBytes()).isEqualTo(232448);
    }

    @Test
    void run_copyBetweenViews_usesAddressesWithinAllocations() {
        Program program = Program.forText("""
                func.func @main(%bytes: memref<16xi8>) {
                  %c4 = arith.constant 4 : index
                  %c8 = arith.constant 8 : index
                  %from = memref.view %bytes[%c4][] : memref<16xi8> to memref<3xi8>
                  %to = memref.view %bytes[%c8][] : memref<16xi8> to memref<3xi8>
                  gpu.memcpy %to, %from : memref<3xi8>, memref<3xi8>
                  return
                }
                """);
        byte[] bytes = new byte[16];
        new Random(1).nextBytes(bytes);

        RunResult result = client.run(program, Tensor.of(bytes));

        System.arraycopy(bytes, 4, bytes, 8, 3);
        assertThat(result.argument(0).toByteArray()).isEqualTo(bytes);
    }

    @Test
    void run_afterAKernelFault_worksInANewProcess() throws IOException {
        Program faulting = example("parallel_sum");
        KilnException fault =
                catchThrowableOfType(KilnException.class, () -> client.run(faulting, Tensor.of(new float[8])));
        assertThat(fault.reason()).isEqualTo("PROGRAM_FAILED");
        assertThat(fault).hasMessageContaining("CUDA_ERROR_ILLEGAL_ADDRESS");

        var random = new Random(2);
        float[] x = new float[1000];
        float[] y = new float[x.length];
        float[] expected = new float[x.length];
        for (int i = 0; i < x.length; i++) {
            x[i] = random.nextFloat();
            y[i] = random.nextFloat();
            expected[i] = y[i] + 2.5f * x[i];
        }
        RunResult result = client.run(example("saxpy"), Tensor.scalar(Type.f32, 2.5), Tensor.of(x), Tensor.of(y));

        assertThat(result.device()).isEqualTo("cuda:0");
        assertThat(result.argument(2).toFloatArray()).isEqualTo(expected);
    }
}
