package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.manual.Shell;
import dev.kiln.testing.SharedClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code kiln doctor} and {@code kiln conformance} through the launcher, on nodes that the stand-in driver makes sick. */
@Timeout(300)
class DoctorTest {
    @TempDir
    Path directory;

    @TempDir
    Path driver;

    private Shell shell;

    @BeforeEach
    void prepare() throws Exception {
        FakeDriver.build(driver);
        shell = new Shell(directory);
    }

    private Shell.Ended kiln(String words) throws IOException {
        return kiln(words, Map.of("LD_LIBRARY_PATH", driver.toString()));
    }

    /** Starting the server is most of each test's time, so it gets few workers. */
    private Shell.Ended kiln(String words, Map<String, String> settings) throws IOException {
        return shell.run(
                "KILN_WARM_UP=false KILN_COMPILERS=1 KILN_EXECUTORS=1 KILN_SPARES=0 ./kiln " + words, settings);
    }

    @ParameterizedTest
    @ValueSource(strings = {"doctor", "conformance"})
    void command_driverThatDoesNotStart_failsWithTheCauseAndTheRemedy(String command) throws IOException {
        Files.writeString(driver.resolve("init"), "802");

        Shell.Ended ended = kiln(command);

        assertThat(ended.code()).as(ended.output()).isEqualTo(3);
        assertThat(ended.output())
                .containsPattern(
                        "FAIL  No usable GPU: .*CUDA_ERROR_SYSTEM_NOT_READY.*nvidia-fabricmanager.*--device cpu")
                .doesNotContain("passed");
    }

    @Test
    void doctor_machineWithNoGpu_failsAndOffersTheCpuDevice() throws IOException {
        var node = SharedClient.KILN.capabilities();
        assumeTrue(node.getDevicesCount() == 1 && node.getGpuProblemsCount() == 0, "this machine has a GPU");

        Shell.Ended ended = kiln("doctor", Map.of("KILN_MIN_GPUS", "1"));

        assertThat(ended.code()).as(ended.output()).isEqualTo(3);
        assertThat(ended.output()).contains("shows neither an NVIDIA GPU nor its driver", "--device cpu");
    }

    /** This driver needs a library in a directory that nothing but its own run path names. */
    @Test
    void doctor_gpuThatOnlyConfinementHides_saysSoAndItsRemedyWorks(@TempDir Path elsewhere) throws Exception {
        assumeTrue(SharedClient.KILN.capabilities().getConfined(), "the kernel cannot confine a process");
        Path part = elsewhere.resolve("libpart.so");
        FakeDriver.compile("fake_cuda.c", part);
        FakeDriver.compile(
                "fake_cuda.c",
                driver.resolve("libcuda.so.1"),
                "-Wl,--no-as-needed",
                part.toString(),
                "-Wl,-rpath," + elsewhere);

        Shell.Ended hidden = kiln("doctor");
        Shell.Ended granted = kiln(
                "doctor --only Node.,launch_func",
                Map.of("LD_LIBRARY_PATH", driver.toString(), "KILN_WORKER_READABLE_PATHS", elsewhere.toString()));

        assertThat(hidden.code()).as(hidden.output()).isEqualTo(3);
        assertThat(hidden.output())
                .containsPattern("FAIL .*confinement hides the GPU.*libpart.so.*kiln.worker-readable-paths");
        assertThat(granted.code()).as(granted.output()).isZero();
        assertThat(granted.output()).contains("CUDA 13.0", "Fake GPU, sm_90a, 132 multiprocessors");
    }

    /** Of the core ops' kernels the driver gets one right. One hangs, one does nothing, and the others fault. */
    @Test
    void doctor_hangWrongResultAndFaults_costTheirOwnRowsAndAreReported() throws IOException {
        Files.createFile(driver.resolve("hang"));

        Shell.Ended ended = kiln(
                "doctor --only Core. --out report.txt",
                Map.of("LD_LIBRARY_PATH", driver.toString(), "KILN_MAX_RUN_TIME", "6s"));

        assertThat(ended.code()).as(ended.output()).isEqualTo(1);
        assertThat(ended.output())
                .containsPattern("FAIL +Core +cuda:0 +[0-9.]+ s +gpu.thread_id: .*kiln.max-run-time")
                .containsPattern("ok +Core +cuda:0 +[0-9.]+ s +gpu.launch_func")
                .containsPattern("FAIL .* llvm.intr.matrix.multiply: a wrong result")
                .containsPattern("FAIL .* gpu.create_coo and gpu.spmv: .*CUDA_ERROR_ILLEGAL_ADDRESS")
                .endsWith("1 passed, 5 failed, 0 skipped\n");
        assertThat(directory.resolve("report.txt"))
                .content()
                .contains(".entry ids(", ".entry products(", ".target sm_90a", "1 passed, 5 failed")
                .doesNotContain(".entry saxpy(");
    }

    @Test
    void doctor_ptxThatTheDriverRefuses_reportsItsLog() throws IOException {
        Files.writeString(driver.resolve("refuse_ptx"), "218");
        Files.createFile(driver.resolve("refuse_cubin"));

        Shell.Ended ended = kiln("doctor --only wgmma_128x256,threadId_upperBound --out report.txt");

        assertThat(ended.code()).as(ended.output()).isEqualTo(1);
        assertThat(ended.output())
                .containsPattern("FAIL +Tuned +cuda:0 .*line 7; error : not today")
                .containsPattern("FAIL +LaunchTest +cuda:0 .*threadId_upperBound.*line 7; error : not today");
        assertThat(directory.resolve("report.txt"))
                .content()
                .contains("The driver refused a cubin", ".entry main_wgmma_128x256(");
    }

    @Test
    void doctor_outOfTimeWithinAHang_endsAndSaysWhatItLeftOut() throws IOException {
        Files.createFile(driver.resolve("hang"));

        Shell.Ended ended =
                kiln("doctor --minutes 0.3", Map.of("LD_LIBRARY_PATH", driver.toString(), "KILN_MAX_RUN_TIME", "1h"));

        assertThat(ended.code()).as(ended.output()).isEqualTo(1);
        assertThat(ended.output()).containsPattern("The time ran out after .* That leaves out \\d+ of \\d+ checks");
    }

    @Test
    void conformance_fromPlans_takesItsValuesFromThem() throws IOException {
        Shell.Ended ended = kiln(
                "conformance --device cpu --from-plans --only RowPhasesTest,TilesTest,LaunchPlanTest.views,LaunchPlanTest.loop",
                Map.of("KILN_PTXAS", ""));

        assertThat(ended.code()).as(ended.output()).isZero();
        assertThat(ended.output())
                .containsPattern("[1-9]\\d+ runs of \\d+ functions took their values from a launch plan");
    }

    /** The driver is sick, which is no concern of the CPU device. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            conformance | real general      | 2 3 2;1 3 1e-40;2 1 5    | 1 passed, 0 failed, 1 skipped
            doctor      | complex hermitian | 2 2 2;1 1 3 0;2 1 1 -2   | 2 passed, 0 failed, 0 skipped
            doctor      | integer general   | 3 2 0                    | 2 passed, 0 failed, 0 skipped
            """)
    void command_matrixOnTheCpuDevice_isMultipliedRightly(String command, String kind, String lines, String totals)
            throws IOException {
        Files.writeString(driver.resolve("init"), "999");
        Files.writeString(
                directory.resolve("my matrix.mtx"),
                "\uFEFF%%MatrixMarket matrix coordinate " + kind + "\r\n" + lines.replace(";", "\r\n"));

        Shell.Ended ended = kiln(command + " --device cpu --matrix 'my matrix.mtx' --only 'MY MATRIX'");

        assertThat(ended.code()).as(ended.output()).isZero();
        assertThat(ended.output()).contains("my matrix.mtx in f64: y = A x by ").endsWith(totals + "\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            doctor --only nothing_at_all | 2 | 'nothing_at_all' matches no check. The classes are Node, Core, Tuned, Speed,
            doctor --minutes 0           | 2 | --minutes must be more than 0
            doctor --device gpu          | 2 | --device takes cpu, cuda or cuda:N
            doctor --device cuda:1       | 3 | No usable GPU is cuda:1: the devices are [cuda:0, cpu]
            conformance --matrix no.mtx  | 1 | no.mtx: no such file
            doctor --out no/report.txt   | 1 | no/report.txt: no such file
            """, quoteCharacter = '"')
    void command_badOption_namesIt(String words, int code, String message) throws IOException {
        Shell.Ended ended = kiln(words);

        assertThat(ended.code()).as(ended.output()).isEqualTo(code);
        assertThat(ended.output()).contains(message);
    }
}
