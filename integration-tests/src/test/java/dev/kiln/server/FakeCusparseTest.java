package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.testing.TestServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** SpGEMM on a GPU, through the real JCusparse, against {@code fake_cusparse.c}. */
class FakeCusparseTest {
    /** The square of an n x n COO matrix, which has five entries. */
    private static final Program SQUARE = Program.forText("""
            func.func @main(%n: index, %i: memref<6xi64>, %j: memref<6xi64>, %v: memref<6xf32>,
                            %positions: memref<?xi32>, %columns: memref<5xi32>, %values: memref<5xf32>) {
              %c0 = arith.constant 0 : index
              %c6 = arith.constant 6 : index
              %A = gpu.create_coo %n, %n, %c6, %i, %j, %v : memref<6xi64>, memref<6xi64>, memref<6xf32>
              %C = gpu.create_csr %n, %n, %c0, %positions, %columns, %values : memref<?xi32>, memref<5xi32>, memref<5xf32>
              %plan = gpu.spgemm_create_descr
              %size = gpu.spgemm_work_estimation_or_compute {COMPUTE} %A, %A, %C, %plan, %c6, %v : f32 into memref<6xf32>
              gpu.spgemm_copy %A, %A, %C, %plan : f32
              return
            }
            """);

    private static Path refusal;
    private static TestServer server;
    private static KilnClient client;

    @BeforeAll
    static void start(@TempDir Path libraries) throws Exception {
        FakeDriver.build(libraries);
        refusal = libraries.resolve("refusal");
        FakeDriver.compile(
                "fake_cusparse.c",
                libraries.resolve("libcusparse.so.12"),
                libraries + "/libcuda.so.1",
                "-Wl,--default-symver",
                "-DREFUSAL=\"" + refusal + "\"");
        server = TestServer.start(
                Map.of("LD_LIBRARY_PATH", libraries.toString(), "KILN_EXECUTORS", "1", "KILN_SPARES", "0"));
        client = KilnClient.forAddress(server.grpcAddress());
    }

    @AfterAll
    static void stop() {
        client.close();
        server.close();
    }

    /** Of [[1, 0, 2], [0, 3, 0], [4, 0, 5]], shuffled, and with the 5 in two parts. */
    private static RunResult square(int size) {
        return client.run(
                SQUARE,
                Tensor.scalar(Type.index, size),
                Tensor.of(new long[] {2, 0, 1, 2, 0, 2}),
                Tensor.of(new long[] {2, 2, 1, 0, 0, 2}),
                Tensor.of(new float[] {6, 2, 3, 4, 1, -1}),
                Tensor.of(new int[size + 1]),
                Tensor.of(new int[5]),
                Tensor.of(new float[5]));
    }

    /** The second run fails if the first left anything behind. */
    @RepeatedTest(2)
    void spgemm_shuffledCoo_reachesCusparseAsSortedCsr() {
        RunResult result = square(3);

        assertThat(result.device()).isEqualTo("cuda:0");
        assertThat(result.argument(4).toIntArray()).containsExactly(0, 2, 3, 5);
        assertThat(result.argument(5).toIntArray()).containsExactly(0, 2, 1, 0, 2);
        assertThat(result.argument(6).toFloatArray()).containsExactly(1009, 1012, 1009, 1024, 1033);
    }

    @Test
    void spgemm_cusparseDoesNotStart_runsOnTheHostAndLogsWhy() throws Exception {
        Files.createFile(refusal);
        try {
            assertThat(square(3).argument(6).toFloatArray()).containsExactly(9, 12, 9, 24, 33);
            Children.await(() -> server.log().contains("does not start (CUSPARSE_STATUS_NOT_INITIALIZED)"));
        } finally {
            Files.delete(refusal);
        }
    }

    @Test
    void spgemm_tooLargeForCusparse_runsOnTheHost() {
        assertThat(square(17).argument(6).toFloatArray()).containsExactly(9, 12, 9, 24, 33);
    }
}
