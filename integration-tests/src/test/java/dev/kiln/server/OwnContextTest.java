package dev.kiln.server;

import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Reason;
import dev.kiln.manual.Shell;
import dev.kiln.sdk.CompiledProgram;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.Kernel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Launch plans and IPC in a client's own context, against the stand-in driver. */
@Timeout(300)
class OwnContextTest {
    private static final String JAVA =
            "\"$JAVA_HOME/bin/java\" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:TieredStopAtLevel=1 -Dkiln.root=. "
                    + OwnContextCases.class.getName();

    @TempDir
    static Path directory;

    private static Shell shell;
    private static Map<String, String> variables;

    @BeforeAll
    static void prepare(@TempDir Path driver, @TempDir Path shared) throws Exception {
        try (var pages = new RandomAccessFile(driver.resolve("ipc").toFile(), "rw")) {
            pages.setLength(1 << 30);
        }
        shell = new Shell(directory);
        variables = Map.of(
                "LD_LIBRARY_PATH",
                FakeDriver.build(driver),
                "FAKE_CUDA_TRACE",
                "1",
                "CLASSPATH",
                System.getProperty("java.class.path"),
                "PYTHONPATH",
                "stubs",
                "KILN_WORKER_WRITABLE_PATHS",
                driver.resolve("ipc").toString(),
                "KILN_SHARED_MEMORY_DIRECTORY",
                shared.toString());
        assertThat(shell.run("""
            ./kiln compile examples/programs/planned.mlir --chip sm_90a -o Planned.KILN 2>/dev/null
            mkdir stubs && protoc -I proto/api/src/main/protobuf --python_out=stubs proto/api/src/main/protobuf/kiln/v1/*.proto
            """, variables)).isEqualTo(new Shell.Ended(0, ""));
    }

    @Test
    void sdk_againstTheStandIn_passesItsCases() throws IOException {
        assertThat(shell.run(JAVA, variables).output())
                .contains("nothing from here\nto here\n")
                .endsWith("8 passed, 0 failed\n");
    }

    @ParameterizedTest
    @CsvSource({
        "sum_of_squares 5000001 x, 2, grid 1024",
        "product 4096x256 256x256, 1, wgmma",
        "product 3x256 256x256, 1, product",
        "axpy 2 1001 1001 999, 1, ' 40000000'"
    })
    void pythonReader_ofASavedFile_givesTheDriverWhatTheSdkDoes(String call, int fewestLaunches, String word)
            throws IOException {
        Shell.Ended java = shell.run(JAVA + " Planned.KILN '" + call + "'", variables);
        Shell.Ended python = shell.run(
                "python3 examples/python/launch_plan.py Planned.KILN " + call + " | grep -v ^results", variables);

        assertThat(java.code()).as(java.output()).isZero();
        assertThat(java.output()).contains(word, "stream 1");
        assertThat(java.output().lines().count()).isGreaterThanOrEqualTo(fewestLaunches);
        assertThat(python).isEqualTo(java);
    }

    @Test
    void pythonReader_badFileOrArguments_failsBeforeAnyLaunch() throws IOException {
        assertThat(shell.run("""
            reader() { python3 examples/python/launch_plan.py "$@" || true; }
            reader Planned.KILN axpy 2 10 10 11
            reader Planned.KILN product 8x255 256x256
            head -c 5000 Planned.KILN >cut.kiln && reader cut.kiln axpy
            """, variables).output().lines())
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith("INDEX_OUT_OF_BOUNDS")
                                .contains("from 0 to 10"),
                        line -> assertThat(line).startsWith("@product takes memref<?x256xbf16>"),
                        line -> assertThat(line).isEqualTo("cut.kiln is damaged or cut short"));
    }

    @Test
    void savedFile_damagedOrOfALaterVersion_isRefusedByName() throws IOException {
        byte[] saved = Files.readAllBytes(directory.resolve("Planned.KILN"));
        CompileResponse compiled =
                CompiledProgram.read(new ByteArrayInputStream(saved)).toProto();
        var random = new Random(1);

        for (int round = 0; round < 100; round++) {
            byte[] damaged = round % 2 == 0 ? Arrays.copyOf(saved, random.nextInt(saved.length)) : saved.clone();
            if (round % 2 == 1) {
                damaged[round < 32 ? round / 2 : random.nextInt(saved.length)] ^= (byte) (1 << random.nextInt(8));
            }
            Path file = Files.write(directory.resolve("damaged.kiln"), damaged);
            assertThatThrownBy(() -> CompiledProgram.read(file))
                    .isInstanceOf(IOException.class)
                    .hasMessageStartingWith(file.toString());
        }
        saved[8] = 2;
        assertThatThrownBy(() -> CompiledProgram.read(new ByteArrayInputStream(saved)))
                .hasMessageContaining("has version 2, but this SDK reads version 1");
        refused(
                Reason.INVALID_REQUEST,
                () -> CompiledProgram.of(compiled.toBuilder()
                        .setPlans(0, compiled.getPlans(0).toBuilder().setVersion(2))
                        .build()),
                "has version 2");
        refused(
                Reason.INVALID_REQUEST,
                () -> CompiledProgram.of(compiled.toBuilder().clearModules().build()),
                "damaged");
    }

    @Test
    void generatedKernels_always_stateTheGridsThatAreRight() throws IOException {
        List<Kernel> kernels = CompiledProgram.read(directory.resolve("Planned.KILN"))
                .toProto()
                .getModules(0)
                .getKernelsList();

        assertThat(kernels).allSatisfy(kernel -> {
            assertThat(kernel.getMaxBlockSize()).isEqualTo(kernel.getRequiredBlockSize());
            assertThat(List.of(
                            kernel.getMaxGridSize().getY(),
                            kernel.getMaxGridSize().getZ()))
                    .containsOnly(1);
        });
        assertThat(kernels)
                .filteredOn(kernel -> kernel.getName().startsWith("sum_of_squares"))
                .extracting(kernel -> kernel.getMaxGridSize().getX())
                .containsOnly(1024, 1);
    }
}
