package dev.kiln.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.testing.SharedClient;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class DifferentialTest {
    private static final int PROGRAMS = 120;
    private static final int TRIALS_EACH = 1;

    @Test
    @Timeout(900)
    void run_withTheTrialsInRotation_printsWhatStockMlirDoes() {
        assertThat(Differential.run(1, 0, PROGRAMS, TRIALS_EACH))
                .isEqualTo(new Differential.Report(PROGRAMS, List.of(), List.of(), List.of()));
    }

    @Test
    void fault_ofAProgramThatPrintsSomethingElse_isReported() {
        String text = RandomProgram.of(1, Set.of()).text();

        assertThat(Trial.ALL.getFirst().fault(SharedClient.KILN, text, "other\n"))
                .hasValueSatisfying(fault -> assertThat(fault).startsWith("WRONG: "));
    }

    @Test
    void shrink_aFaultOfOneOp_leavesASmallValidProgramWithThatOp() {
        Function<RandomProgram, Optional<Differential.Failure>> attempt = program -> Optional.of(program)
                .filter(each -> each.text().contains("low[0, 1] high[0, 2]"))
                .map(each -> new Differential.Failure(each, "", Trial.ALL.getFirst(), "WRONG: it pads"));
        Differential.Failure large = LongStream.range(0, 1000)
                .mapToObj(seed -> RandomProgram.of(seed, Set.of()))
                .filter(program -> program.text().lines().count() > 300)
                .flatMap(program -> attempt.apply(program).stream())
                .findFirst()
                .orElseThrow();

        RandomProgram small = Differential.shrink(large, attempt).program();

        assertThat(small.text()).contains("tensor.pad");
        assertThat(small.text().lines().count()).isLessThan(100);
        assertThat(small.steps())
                .as("each step that is left is needed")
                .map(small::without)
                .noneMatch(smaller -> smaller.text().length() < small.text().length()
                        && attempt.apply(smaller).isPresent());
        assertThat(Stock.outputs(List.of(small.referenceText())).getFirst()).isPresent();
    }
}
