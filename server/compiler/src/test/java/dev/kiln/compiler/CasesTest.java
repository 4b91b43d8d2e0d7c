package dev.kiln.compiler;

import static dev.kiln.compiler.TestCompiler.COMPILER;
import static dev.kiln.compiler.TestCompiler.compile;
import static dev.kiln.compiler.TestCompiler.link;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.kiln.internal.Failure;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Program;
import dev.kiln.v1.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles the programs in {@code cases/*.mlir}, which a line of dashes parts. A program's first line is its title, and
 * its other comments are expectations:
 *
 * <ul>
 *   <li>{@code CHIP: sm_90}, if not sm_75.
 *   <li>{@code PTX: pattern} and {@code PTX-NOT: pattern}.
 *   <li>{@code WARNING: text}, or a reason such as {@code INVALID_PROGRAM: text}, on the line at fault.
 *   <li>{@code ON-CPU: text}, on the line of an op that compiles to PTX, but not for a run on the CPU device.
 *   <li>{@code ON-RUN: text}, likewise for a run on any device.
 * </ul>
 *
 * All PTX must assemble and come out the same a second time, and each stage must leave valid MLIR.
 */
class CasesTest {
    private static final Pattern EXPECTATION = Pattern.compile("// ([A-Z][A-Z_-]+): (.*)");

    private record Expectation(String kind, String text, int line) {}

    @TempDir
    static Path scratch;

    @TestFactory
    List<DynamicTest> cases() throws IOException {
        var tests = new ArrayList<DynamicTest>();
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/cases"))) {
            for (Path file : files.sorted().toList()) {
                for (String source : Files.readString(file).split("// -----\n", -1)) {
                    String title = source.lines().findFirst().orElseThrow();
                    tests.add(dynamicTest(file.getFileName() + " " + title, () -> check(title, source)));
                }
            }
        }
        return tests;
    }

    private static void check(String title, String source) throws Exception {
        List<Expectation> all = expectations(source);
        assertThat(all).as(title).isNotEmpty();
        String chip =
                ofKind(all, "CHIP").stream().map(Expectation::text).findFirst().orElse("sm_75");
        Program program = TestCompiler.text(source);
        for (Expectation error : ofKind(all, ".*_PROGRAM")) {
            Failure failure = catchThrowableOfType(Failure.class, () -> compile(program, chip));
            assertThat(failure).as(title).isNotNull();
            assertSays(title, failure.diagnostics(), List.of(error));
            assertThat(failure.reason().name()).as(title).isEqualTo(error.kind());
            return;
        }
        CompileResponse response = compile(program, chip);
        List<Diagnostic> warnings = response.getDiagnosticsList().stream()
                .filter(said -> said.getSeverity() == Diagnostic.Severity.SEVERITY_WARNING)
                .toList();
        assertSays(title, warnings, ofKind(all, "WARNING"));
        String ptx =
                response.getModulesList().stream().map(DeviceModule::getPtx).collect(Collectors.joining());
        ofKind(all, "PTX").forEach(wanted -> assertThat(ptx).as(title).containsPattern(wanted.text()));
        ofKind(all, "PTX-NOT").forEach(unwanted -> assertThat(ptx).as(title).doesNotContainPattern(unwanted.text()));
        assertThat(compile(program, chip)).as(title).isEqualTo(response);
        CompileOptions stages =
                CompileOptions.newBuilder().setReturnStages(true).build();
        for (Stage stage : COMPILER.compile(program, chip, stages).getStagesList()) {
            if (!stage.getName().matches("(llvm|ptx):.*")) {
                assertThat(COMPILER.verify(TestCompiler.text(stage.getIr())).getDiagnosticsList())
                        .isEmpty();
            }
        }
        for (DeviceModule module : response.getModulesList()) {
            assemble(title, module.getPtx(), chip);
        }
        if (!ofKind(all, "ON-RUN").isEmpty()) {
            Failure failure = catchThrowableOfType(Failure.class, () -> link(program, chip));
            assertThat(failure).as(title).isNotNull();
            assertSays(title, failure.diagnostics(), ofKind(all, "ON-RUN"));
        } else if (source.contains("@main(")) {
            for (DeviceImage image : link(program, chip).getImagesList()) {
                assemble(title, image.getCode().toStringUtf8(), chip);
            }
            Failure failure = catchThrowableOfType(Failure.class, () -> link(program, ""));
            assertSays(title, failure == null ? List.of() : failure.diagnostics(), ofKind(all, "ON-CPU"));
            assertThat(failure == null)
                    .as("%s: %s", title, failure)
                    .isEqualTo(ofKind(all, "ON-CPU").isEmpty());
        }
    }

    private static void assertSays(String title, List<Diagnostic> said, List<Expectation> expected) {
        assertThat(said).as(title).hasSameSizeAs(expected);
        for (int i = 0; i < said.size(); i++) {
            assertThat(said.get(i).getMessage())
                    .as(title)
                    .contains(expected.get(i).text());
            assertThat(said.get(i).getLocation().getLine())
                    .as(title)
                    .isEqualTo(expected.get(i).line());
        }
    }

    private static void assemble(String title, String ptx, String chip) throws Exception {
        Path file = Files.writeString(scratch.resolve("case.ptx"), ptx);
        Process ptxas = new ProcessBuilder(
                        TestCompiler.tool("KILN_PTXAS"), "-arch=" + chip, file.toString(), "-o", file + ".cubin")
                .redirectErrorStream(true)
                .start();
        String output = new String(ptxas.getInputStream().readAllBytes(), UTF_8);
        assertThat(ptxas.waitFor()).as("%s: %s", title, output).isZero();
    }

    private static List<Expectation> expectations(String source) {
        var found = new ArrayList<Expectation>();
        List<String> lines = source.lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            Matcher matcher = EXPECTATION.matcher(lines.get(i));
            if (matcher.find()) {
                found.add(new Expectation(matcher.group(1), matcher.group(2), i + 1));
            }
        }
        return found;
    }

    private static List<Expectation> ofKind(List<Expectation> all, String kind) {
        return all.stream()
                .filter(expectation -> expectation.kind().matches(kind))
                .toList();
    }
}
