package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.testing.SharedClient;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Diagnostic;
import io.grpc.Status;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The server under test. */
final class Kiln {
    static final KilnClient CLIENT = SharedClient.KILN;

    private Kiln() {}

    /** A program from MLIR text, in which each "$NAME" is replaced: {@code mlir(text, "T", "f32")}. */
    static Program mlir(String template, Object... namesAndValues) {
        return Program.forText(fill(template, namesAndValues));
    }

    static String fill(String template, Object... namesAndValues) {
        String text = template;
        for (int i = 0; i < namesAndValues.length; i += 2) {
            text = text.replace("$" + namesAndValues[i], namesAndValues[i + 1].toString());
        }
        return text;
    }

    static String ptx(Program program, String chip) {
        return CLIENT.compile(program, chip).getModulesList().stream()
                .map(DeviceModule::getPtx)
                .collect(Collectors.joining());
    }

    /** The error of a call that must be refused as the caller's fault, for this reason and with these words. */
    static KilnException refused(String reason, Runnable call, String... words) {
        return fails(Status.Code.INVALID_ARGUMENT, reason, call, words);
    }

    /** The same for any code. */
    static KilnException fails(Status.Code code, String reason, Runnable call, String... words) {
        KilnException error = catchThrowableOfType(KilnException.class, call::run);
        assertThat(error).as("the error of a call that must fail").isNotNull();
        assertThat(error.reason()).as(error.toString()).isEqualTo(reason);
        assertThat(error.code()).isEqualTo(code);
        assertThat(words).allSatisfy(word -> assertThat(error).hasMessageContaining(word));
        return error;
    }

    /** Checks that an error's first diagnostic names this op, and the first line of the text that has it. */
    static void assertPointsAt(KilnException error, Program program, String op) {
        List<String> lines = program.toProto().getMlirText().lines().toList();
        int line = 1
                + IntStream.range(0, lines.size())
                        .filter(i -> lines.get(i).contains(op + " "))
                        .findFirst()
                        .orElseThrow();
        assertThat(error.diagnostics()).as(error.toString()).isNotEmpty();
        Diagnostic first = error.diagnostics().get(0);
        assertThat(first.getOpName()).isEqualTo(op);
        assertThat(first.getLocation().getLine()).isEqualTo(line);
    }
}
