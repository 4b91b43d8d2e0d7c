package dev.kiln.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class FuzzTest {
    @Test
    @Timeout(600)
    void run_aThousandCases_eachEndsInAResultOrAClearError() throws Exception {
        Fuzz.Report report = Fuzz.run(1, 0, 1000);

        assertThat(report.faults()).isEmpty();
        assertThat(report.endings())
                .containsKeys("protobuf program", "JSON", "tensors")
                .allSatisfy((kind, endings) -> assertThat(endings).as(kind).hasSizeGreaterThan(1));
        assertThat(report.endings().get("protobuf program")).containsKey(Sender.RESULT);
    }
}
