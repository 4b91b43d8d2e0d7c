package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Floats;
import com.google.common.primitives.Ints;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.SuiteSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Work that a device does turn after turn, on data that stays there.
 *
 * @param program takes the arguments, and then the number of turns
 * @param arguments the last is the output, of f32 or i32, which starts as zeros
 * @param amount the bytes that a turn moves, or the operations that it does
 * @param expected an element of the output after one turn, by Java in f64
 * @param adds whether each turn adds that to the output, rather than stores it
 * @param spacing how far apart the checked elements are, where Java would take too long for all
 * @param scale an element below this size is allowed the error of one of this size
 */
record Workload(
        Program program,
        List<Tensor> arguments,
        double amount,
        IntToDoubleFunction expected,
        boolean adds,
        int spacing,
        double scale) {
    private static final int FEW_TURNS = 2;
    private static final int REPEATS = 5;

    /** More would let the sums' rounding pass the tolerance. */
    private static final int MAX_EXTRA_TURNS = 400;

    /** Sums of thousands of f32 terms, added to the output thousands of times, stay within this. */
    private static final double TOLERANCE = 5e-3;

    Workload(
            Program program,
            List<Tensor> arguments,
            double amount,
            IntToDoubleFunction expected,
            boolean adds,
            int spacing) {
        this(program, arguments, amount, expected, adds, spacing, 1);
    }

    double secondsInKiln(Trial trial) throws Exception {
        return secondsInKiln(trial, UnaryOperator.identity());
    }

    double secondsInKiln(Trial trial, UnaryOperator<Call> change) throws Exception {
        try (Workspace workspace = trial.kiln().open(trial.device())) {
            List<DeviceBuffer> buffers =
                    arguments.stream().map(workspace::upload).toList();
            Call call = change.apply(Call.forProgram(program).withOptions(SuiteSettings.inGpuShapes(trial.device())));
            return seconds(
                    trial.seconds(),
                    turns -> {
                        List<Argument> all = new ArrayList<>(buffers);
                        all.add(Tensor.scalar(Type.index, turns));
                        workspace.run(call.withArguments(all));
                    },
                    () -> floats(buffers.getLast().download()));
        }
    }

    /**
     * The seconds for one turn. {@code run} does so many and waits for them. Runs of few and of many turns cost the same
     * but for the extra ones, so their difference leaves out the call. The many take about {@code runSeconds}.
     */
    double seconds(double runSeconds, IntConsumer run, Supplier<float[]> output) throws Exception {
        run.accept(1);
        check(output.get(), 1);
        Samples trial = new Samples();
        time(run, FEW_TURNS, trial);
        int extra = Math.clamp((long) (runSeconds / trial.median() * FEW_TURNS), 1, MAX_EXTRA_TURNS);
        Samples few = new Samples();
        Samples many = new Samples();
        for (int i = 0; i < REPEATS; i++) {
            time(run, FEW_TURNS + extra, many);
            time(run, FEW_TURNS, few);
        }
        check(output.get(), 1 + FEW_TURNS + REPEATS * (2 * FEW_TURNS + extra));
        return (many.median() - few.median()) / extra;
    }

    /** An output's numbers. */
    static float[] floats(Tensor output) {
        return output.elementType().equals(Type.i32)
                ? Floats.toArray(Ints.asList(output.toIntArray()))
                : output.toFloatArray();
    }

    private static void time(IntConsumer run, int turns, Samples samples) throws Exception {
        samples.add(
                () -> {
                    run.accept(turns);
                    return turns;
                },
                _ -> {});
    }

    /** Throws unless {@code output} is right for so many turns. */
    void check(float[] output, int turns) {
        assertThat(output).hasSize(arguments.getLast().size());
        for (int i = 0; i < output.length; i += spacing) {
            double each = adds ? (double) output[i] / turns : output[i];
            double right = expected.applyAsDouble(i);
            if (!(Math.abs(each - right) <= TOLERANCE * Math.max(scale, Math.abs(right)))) {
                throw new AssertionError("after " + turns + " turns, element " + i + " has " + each + ", not " + right);
            }
        }
    }
}
