package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Nanos;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.KernelParameter;
import dev.kiln.v1.Profile;
import dev.kiln.v1.Tuning;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code autotune}, with a stand-in driver whose kernels do nothing, and take the times that each test sets. */
@Timeout(300)
class AutotuneTest {
    private static final String SMALL = "main_mma_64x64";
    private static final String LARGE = "main_mma_128x128";
    private static final CompileOptions FIXED =
            CompileOptions.newBuilder().setTuneForChip("sm_80").build();
    private static final CompileOptions TUNED =
            FIXED.toBuilder().setAutotune(true).build();

    private static final Program PRODUCT = Program.forText("""
        func.func @main(%a: memref<?x64xf16>, %b: memref<64x128xf16>, %c: memref<?x128xf32>) {
          linalg.matmul ins(%a, %b : memref<?x64xf16>, memref<64x128xf16>) outs(%c : memref<?x128xf32>)
          return
        }""");

    @TempDir
    static Path driver;

    @TempDir
    static Path directory;

    private static Valkey valkey;
    private static TestServer server;
    private static KilnClient kiln;

    @BeforeAll
    static void start() throws Exception {
        FakeDriver.build(driver);
        valkey = new Valkey(directory);
        Files.writeString(directory.resolve("key"), "0123456789abcdef".repeat(2));
        Files.writeString(directory.resolve("password"), Valkey.PASSWORD);
        server = replica();
        kiln = KilnClient.forAddress(server.grpcAddress());
    }

    private static TestServer replica() {
        return FakeDriver.serve(
                driver,
                "KILN_DISK_CACHE_SIZE",
                "0",
                "KILN_SHARED_CACHE_URL",
                valkey.url(),
                "KILN_SHARED_CACHE_KEY_FILE",
                directory.resolve("key").toString(),
                "KILN_SHARED_CACHE_PASSWORD_FILE",
                directory.resolve("password").toString());
    }

    @AfterAll
    static void stop() {
        kiln.close();
        server.close();
        valkey.close();
    }

    private static void setTimes(int small, int large) throws IOException {
        Files.writeString(driver.resolve("time." + SMALL), "" + small);
        Files.writeString(driver.resolve("time." + LARGE), "" + large);
        Files.deleteIfExists(driver.resolve("spoil." + LARGE));
    }

    /** Each test has a class of sizes to itself. */
    private static Call call(int rows, CompileOptions options) {
        return Call.forProgram(PRODUCT)
                .withOptions(options)
                .withProfile()
                .withArguments(
                        Tensor.of(Type.f16, new double[rows * 64]).withShape(rows, 64),
                        Tensor.of(Type.f16, new double[64 * 128]).withShape(64, 128),
                        Tensor.of(new float[rows * 128]).withShape(rows, 128));
    }

    private static void assertRanOnce(Profile profile, String kernel) {
        assertThat(profile.getKernelsList()).singleElement().satisfies(ran -> {
            assertThat(ran.getName()).isEqualTo(kernel);
            assertThat(ran.getLaunches()).isOne();
        });
    }

    @Test
    void run_firstInItsClass_timesTheVariantsAndEveryReplicaKeepsTheFastest() throws IOException {
        setTimes(6, 2);
        Profile first = kiln.run(call(100, TUNED)).profile();
        setTimes(2, 6);

        assertRanOnce(first, LARGE);
        Tuning tuning = first.getTunings(0);
        assertThat(tuning.getTimedNow()).isTrue();
        assertThat(tuning.getLocation().getLine()).isEqualTo(2);
        assertThat(tuning.getSizeClassList()).containsExactly(128L, 128L, 64L);
        assertThat(tuning.getTrialsList())
                .map(trial -> trial.getKernelsList() + " " + Nanos.of(trial.getDeviceTime()) / 1_000_000 + " "
                        + trial.getAgrees())
                .containsExactly("[" + SMALL + "] 6 true", "[" + LARGE + "] 2 true");
        Tuning kept = tuning.toBuilder().clearTimedNow().build();
        assertThat(kiln.run(call(128, TUNED)).profile().getTuningsList()).containsExactly(kept);
        try (TestServer other = replica();
                KilnClient client = KilnClient.forAddress(other.grpcAddress())) {
            Profile there = client.run(call(70, TUNED)).profile();
            assertThat(there.getTuningsList()).containsExactly(kept);
            assertRanOnce(there, LARGE);
        }
        assertRanOnce(kiln.run(call(129, TUNED)).profile(), SMALL);
    }

    @Test
    void run_withoutTheOption_keepsTheUsualVariant() throws IOException {
        setTimes(6, 2);

        Profile profile = kiln.run(call(100, FIXED)).profile();

        assertRanOnce(profile, SMALL);
        assertThat(profile.getTuningsList()).isEmpty();
    }

    @Test
    void run_whoseFastestVariantDisagrees_shunsItAndKeepsItsWritesOutOfTheResult() throws IOException {
        setTimes(6, 2);
        List<KernelParameter> parameters = kiln.compile(PRODUCT, "sm_80").getModules(0).getKernelsList().stream()
                .filter(kernel -> kernel.getName().equals(LARGE))
                .findFirst()
                .orElseThrow()
                .getParametersList();
        Files.writeString(
                driver.resolve("spoil." + LARGE),
                ""
                        + parameters.stream()
                                .map(KernelParameter::getWritten)
                                .toList()
                                .indexOf(true));

        RunResult result = kiln.run(call(400, TUNED));

        assertRanOnce(result.profile(), SMALL);
        assertThat(result.profile().getTunings(0).getTrials(1).getAgrees()).isFalse();
        assertThat(result.argument(2).toFloatArray()).containsOnly(0f);
    }

    @Test
    void run_inAWorkspace_isTunedToo() throws IOException {
        setTimes(6, 2);

        try (Workspace workspace = kiln.open("cuda")) {
            assertRanOnce(workspace.run(call(1000, TUNED)).profile(), LARGE);
        }
    }
}
