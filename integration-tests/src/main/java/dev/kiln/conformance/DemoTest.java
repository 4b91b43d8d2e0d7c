package dev.kiln.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.examples.Demo;
import dev.kiln.examples.Sample;
import dev.kiln.sdk.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class DemoTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

    @Test
    void run_rightAnswers_printsPtxAndSucceeds() {
        assertThat(demo(Sample.all())).isTrue();
        assertThat(printed.toString(UTF_8))
                .contains(".entry saxpy", "gpu.create_coo")
                .doesNotContain("WRONG");
    }

    @Test
    void run_oneElementDiffers_fails() {
        Sample right = Sample.all().get(0);
        Tensor wrong = Tensor.of(new double[] {0, 1, 2, 4});
        assertThat(demo(List.of(new Sample(
                        right.name(), right.ops(), right.program(), right.arguments(), right.output(), wrong, 0))))
                .isFalse();
        assertThat(printed.toString(UTF_8)).contains("WRONG thread_ids");
    }

    private boolean demo(List<Sample> samples) {
        return Demo.run(Kiln.CLIENT, samples, new PrintStream(printed, true, UTF_8));
    }
}
