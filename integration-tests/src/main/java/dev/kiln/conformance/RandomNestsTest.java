package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random nests of parallel loops, against the same nests run by Java. {@code -Dkiln.nests=N} tries more of them. */
class RandomNestsTest extends OnEachDevice {
    private static final int POISON = -77;
    private static final int SIZES_FOR_EACH_NEST = 4;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("kiln.nests", 24));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void run_randomNest_matchesJava(int seed) {
        var chance = new Random(new Random(seed).nextLong());
        var nest = new RandomNest(chance);
        Program program = Program.forText(nest.toMlir());
        for (int round = 0; round < SIZES_FOR_EACH_NEST; round++) {
            int[] sizes = nest.randomSizes(chance);
            int count = IntStream.of(sizes).reduce(1, (a, b) -> a * b);
            int[] x = chance.ints(count).toArray();
            int[] y = IntStream.generate(() -> POISON).limit(count).toArray();
            int[] rows = chance.ints(sizes[0]).toArray();

            RunResult result = runOffloaded(
                    program,
                    Tensor.of(x).withShape(nest.inputShape(sizes)),
                    Tensor.of(y).withShape(nest.outputShape(sizes)),
                    Tensor.of(rows));
            int total = nest.run(sizes, x, y, rows);

            assertThat(result.argument(1).toIntArray()).as(nest::toMlir).isEqualTo(y);
            assertThat(result.argument(2).toIntArray()).as(nest::toMlir).isEqualTo(rows);
            assertThat(result.result(0).toLong()).as(nest::toMlir).isEqualTo(total);
        }
    }
}
