package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.bench.GpuTable.Row;
import dev.kiln.sdk.KilnClient;
import dev.kiln.testing.TestServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The GPU benchmarks' programs and checks, small, on the CPU device. */
class GpuTableTest {
    @AutoClose
    private static final KilnClient KILN =
            KilnClient.forAddress(TestServer.shared().grpcAddress());

    /** The rows that are left out differ from others only in size, or in their type. */
    static Stream<Named<Row>> rows() {
        return GpuTable.rows(64).stream()
                .filter(row -> !row.name()
                        .matches("matmul, (f16, [48]|bf16, [18]|f32).*|Convolution, 32 x [127].*|Attention.*"))
                .map(row -> Named.of(row.name(), row));
    }

    @ParameterizedTest
    @MethodSource("rows")
    void measure_withNoPeer_passesItsChecksAndSaysWhy(Row row) throws Exception {
        Peer absent = new Peer() {
            @Override
            public String name() {
                return row.peer().name();
            }

            @Override
            public double seconds(Row same, Workload work, Trial trial) throws Missing {
                throw new Missing("this is a test");
            }
        };

        assertThat(GpuTable.measure(new Row(row.name(), row.work(), absent, row.target()), new Trial(KILN, "cpu", 0)))
                .contains(row.peer().name())
                .endsWith("skipped, since this is a test");
    }

    @Test
    void measure_besideACopy_judgesTheTarget() throws Exception {
        assertThat(GpuTable.measure(GpuTable.rows(64).getFirst(), new Trial(KILN, "cpu", 0)))
                .containsPattern("the target of 100% is (met|MISSED)");
    }

    @Test
    void seconds_ofWorkThatIsNotDone_failsItsCheck() {
        Workload work = Workloads.matmul("f32", 16, 16, 16);

        assertThatThrownBy(() -> work.seconds(0, _ -> {}, () -> new float[256]))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("after 1 turns");
    }

    @ParameterizedTest
    @CsvSource({"0, 3", "3600, 402"})
    void seconds_givenATimeForEachRun_choosesItsTurns(double runSeconds, int mostTurns) throws Exception {
        Workload work = Workloads.elementwise(1);
        List<Integer> turns = new ArrayList<>();

        work.seconds(runSeconds, turns::add, () ->
                new float[] {(float) work.expected().applyAsDouble(0)});

        assertThat(Collections.max(turns)).isEqualTo(mostTurns);
    }

    @Test
    void library_thatTheMachineLacks_isMissingByItsOwnProcess() {
        Row row = GpuTable.rows(1).getLast();
        assumeTrue(catchThrowable(((Peers.OfNvidia) row.peer())::library) != null, "this machine has cuBLAS");

        assertThatThrownBy(() -> PeerProcess.ofLibrary(row, new Trial(KILN, "cuda:0", 0)))
                .hasMessage("libcublas.so.13 is not on the library path");
    }

    @Test
    void peerProcess_thatCrashesOrHasNoFigure_isMissingWithItsCause() {
        assertThatThrownBy(() -> PeerProcess.seconds(List.of("sh", "-c", "exit 9")))
                .isInstanceOf(Peer.Missing.class)
                .hasMessage("it ended with status 9");
        assertThatThrownBy(() -> PeerProcess.seconds(List.of("echo", "no library")))
                .hasMessage("no library");
    }
}
