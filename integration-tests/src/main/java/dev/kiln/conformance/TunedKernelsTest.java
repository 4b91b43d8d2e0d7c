package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TunedKernelsTest extends OnEachDevice {
    @ParameterizedTest(name = "{0}")
    @MethodSource("dev.kiln.conformance.TunedKernels#all")
    void kernel_withMoreTilesThanMultiprocessors_runsAndMatchesJava(TunedKernels.Case each) {
        assertThat(each.check(limits())).contains("<<<");
    }
}
