package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.KernelProfile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kiln's side of the table on the CPU device, and its ways with a peer. */
class NetworkTableTest {
    @AutoClose
    private static final KilnClient KILN =
            KilnClient.forAddress(TestServer.shared().grpcAddress());

    private static NetworkTable table(String python, Duration peersTime) {
        return new NetworkTable(new Trial(KILN, "cpu", 0), python, peersTime);
    }

    @ParameterizedTest
    @EnumSource
    void check_eachNetwork_agreesWithJava(Network network) {
        assertThatCode(() -> table("", Duration.ZERO).check(network, CompileOptions.getDefaultInstance()))
                .doesNotThrowAnyException();
    }

    @Test
    void check_smallOutputsThatWereNotWritten_fails() {
        assertThatThrownBy(() -> Network.SOFTMAX.workload().check(new float[512 * 1024], 1))
                .isInstanceOf(AssertionError.class);
    }

    /** The turns whose results are dropped must still run. */
    @Test
    void workload_moreTurns_launchesMore() {
        Workload work = Network.SOFTMAX.workload();

        assertThat(launches(work, 2)).isGreaterThan(launches(work, 1));
    }

    private static long launches(Workload work, int turns) {
        List<Argument> arguments = new ArrayList<>(work.arguments());
        arguments.add(Tensor.scalar(Type.index, turns));
        return KILN
                .run(Call.forProgram(work.program())
                        .withDevice("cpu")
                        .withProfile()
                        .withArguments(arguments))
                .profile()
                .getKernelsList()
                .stream()
                .mapToLong(KernelProfile::getLaunches)
                .sum();
    }

    @Test
    void measure_peerThatUsesUpItsTime_givesItsFigureAndThenSaysWhyNot(@TempDir Path directory) throws Exception {
        NetworkTable table = table(script(directory, "test -s \"$5\" && echo 0.25"), Duration.ofNanos(1));

        assertThat(table.measure(Network.SOFTMAX, "")).contains("torch.compile  250000.0 us", "% of its speed");
        assertThatThrownBy(() -> table.secondsInTorch(Network.SOFTMAX, Network.SOFTMAX.workload()))
                .hasMessageContaining("took all of its time");
    }

    @Test
    void secondsInTorch_noPythonOrNoTorch_saysWhich(@TempDir Path directory) throws IOException {
        Workload work = Network.SOFTMAX.workload();
        String bare = script(directory, "exec python3 -S \"$@\"");

        assertThatThrownBy(() -> table("/no/python", Duration.ofMinutes(1)).secondsInTorch(Network.SOFTMAX, work))
                .hasMessage("there is no /no/python; KILN_PYTHON names another");
        assertThatThrownBy(() -> table(bare, Duration.ofMinutes(1)).secondsInTorch(Network.SOFTMAX, work))
                .hasMessageContaining("has no PyTorch for cpu");
    }

    private static String script(Path directory, String command) throws IOException {
        Path file = Files.writeString(directory.resolve("python"), "#!/bin/sh\n" + command + "\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"))
                .toString();
    }
}
