package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.v1.Argument;
import dev.kiln.v1.KilnServiceGrpc.KilnServiceBlockingStub;
import dev.kiln.v1.Program;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import java.io.IOException;
import java.util.stream.LongStream;

/**
 * The rate of an elementwise loop beside that of a copy, through Run alone. Runs of few and of many
 * turns cost the same but for the extra turns, so the difference leaves out the call, allocation and the check.
 */
final class Bandwidth {
    /** Bytes read and written in a second. */
    record Rates(double elementwise, double copy) {}

    private static final int FEW_TURNS = 2;
    private static final int REPEATS = 7;

    /** One way to call the program, with the result that it must give. */
    private record Case(RunRequest request, long expected, Samples samples) {}

    private final KilnServiceBlockingStub kiln;
    private final String device;
    private final long floats;
    private final Program program;

    Bandwidth(KilnServiceBlockingStub kiln, String device, long floats) throws IOException {
        this.kiln = kiln;
        this.device = device;
        this.floats = floats;
        program =
                Program.newBuilder().setMlirText(Sources.read("bandwidth.mlir")).build();
    }

    /** Throws {@link AssertionError} if any run's result is wrong. */
    Rates measure(int extraTurns) throws Exception {
        Case[] cases = {
            of(FEW_TURNS, false),
            of(FEW_TURNS + extraTurns, false),
            of(FEW_TURNS, true),
            of(FEW_TURNS + extraTurns, true)
        };
        // The first run compiles and loads the program; the median leaves it out.
        for (int i = 0; i < REPEATS; i++) {
            for (Case each : cases) {
                each.samples()
                        .add(
                                () -> kiln.run(each.request()),
                                response -> assertThat(response.getResults(0).getIntValuesList())
                                        .containsExactly(each.expected()));
            }
        }
        // A turn is two passes, each of which reads and writes every float.
        double bytes = 4.0 * Float.BYTES * floats * extraTurns;
        return new Rates(bytes / extraSeconds(cases[0], cases[1]), bytes / extraSeconds(cases[2], cases[3]));
    }

    private static double extraSeconds(Case few, Case many) {
        return many.samples().median() - few.samples().median();
    }

    private Case of(int turns, boolean copy) {
        RunRequest request = RunRequest.newBuilder()
                .setProgram(program)
                .setDevice(device)
                .setPlainValues(true)
                .addArguments(scalar("index", floats))
                .addArguments(scalar("index", turns))
                .addArguments(scalar("i1", copy ? 1 : 0))
                .build();
        long added = copy ? 0 : 2L * turns - 1;
        long expected = LongStream.range(0, floats)
                .map(i -> (i % 1021 + added) * (i % 7 + 1))
                .sum();
        return new Case(request, expected, new Samples());
    }

    private static Argument scalar(String type, long value) {
        return Argument.newBuilder()
                .setTensor(Tensor.newBuilder().setElementType(type).addIntValues(value))
                .build();
    }
}
