package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.bench.GpuTable.Row;
import dev.kiln.sdk.KilnClient;
import dev.kiln.testing.TestServer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The GPU benchmarks' programs and checks, small, on the CPU device. */
class GpuTableTest {
    @AutoClose
    private static final KilnClient KILN =
            KilnClient.forAddress(TestServer.shared().grpcAddress());

    /** The rows that are left out differ from others only in size, or in their type. */
    static Stream<Named<Row>> rows() {
        return GpuTable.rows(64).stream()
                .filter(row -> !row.name().matches("matmul, (f16, [48]|bf16, [18]|f32).*"))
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
            public double seconds(Workload work, Trial trial) throws Missing {
                throw new Missing("this is a test");
            }
        };

        assertThat(GpuTable.measure(new Row(row.name(), row.work(), absent, row.target()), new Trial(KILN, "cpu", 1)))
                .startsWith(row.name())
                .endsWith("skipped, since this is a test");
    }

    @Test
    void measure_besideACopy_judgesTheTarget() throws Exception {
        assertThat(GpuTable.measure(GpuTable.rows(64).getFirst(), new Trial(KILN, "cpu", 1)))
                .containsPattern("the target of 100% is (met|MISSED)");
    }

    @Test
    void seconds_ofWorkThatIsNotDone_failsItsCheck() {
        Workload work = Workloads.matmul("f32", 16, 16, 16);

        assertThatThrownBy(() -> work.seconds(1, _ -> {}, () -> new float[256]))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("after 1 turns");
    }
}
