package dev.kiln.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Resources;
import dev.kiln.sdk.Program;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the programs of {@code printing/*.mlir}, which a line of dashes parts. A program's first line is its title, and its
 * CHECK lines are all that it prints.
 */
class PrintingProgramsTest extends OnEachDevice {
    private static final String CHECK = "// CHECK: ";

    static Stream<Named<String>> programs() {
        return Stream.of("memory", "guards", "numbers", "tensors", "sparse", "exporters")
                .map(file -> Resources.text(PrintingProgramsTest.class, "printing/" + file + ".mlir"))
                .flatMap(Pattern.compile("// -----\n")::splitAsStream)
                .map(text -> Named.of(text.lines().findFirst().orElseThrow().substring(3), text));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("programs")
    void run_inEachShape_printsItsCheckLines(String text) {
        Program program = Program.forText(text);
        List<String> expected = text.lines()
                .filter(line -> line.startsWith(CHECK))
                .map(line -> line.substring(CHECK.length()))
                .toList();

        assertThat(expected).isNotEmpty();
        assertThat(List.of(run(program), runUntuned(program), runWith(GENERAL, program)))
                .allSatisfy(result -> assertThat(result.stdout().lines()).containsExactlyElementsOf(expected));
    }
}
