package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.protobuf.util.JsonFormat;
import dev.kiln.examples.Sample;
import dev.kiln.internal.Resources;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The programs of {@code examples/programs}, in every form. */
class SamplesTest extends OnEachDevice {
    static List<Sample> samples() {
        return Sample.all();
    }

    /** The argument that each JSON body updates, or -1 for its result, and the answer, worked out on paper. */
    static Stream<Arguments> jsonAnswers() {
        return Stream.of(
                Arguments.of("thread_ids", 0, new double[] {0, 1, 2, 3}),
                Arguments.of("saxpy", 2, new double[] {12, 24, 36, 48}),
                Arguments.of("matrix_multiply", 2, new double[] {1, 2, 3, 4, 5, 6, 9, 12}),
                Arguments.of("parallel_exp", 1, new double[] {1, Math.E, Math.E * Math.E, 1 / Math.E}),
                Arguments.of("parallel_sum", -1, new double[] {15}),
                Arguments.of("coo_spmv", 4, new double[] {42.5, 400.5}));
    }

    @ParameterizedTest
    @MethodSource("samples")
    void run_fromBuilders_matchesJava(Sample sample) {
        check(sample, sample.program());
    }

    @ParameterizedTest
    @MethodSource("samples")
    void run_fromText_matchesJava(Sample sample) {
        check(sample, Program.forText(file(sample.name() + ".mlir")));
    }

    @ParameterizedTest
    @MethodSource("samples")
    void run_fromBytecode_matchesJava(Sample sample) {
        assumeTrue(Tools.MLIR_OPT.isPresent(), "no mlir-opt to write bytecode with; set KILN_LLVM_HOME");
        check(
                sample,
                Program.forBytecode(
                        Tools.convert(Tools.MLIR_OPT.orElseThrow(), "--emit-bytecode", file(sample.name() + ".mlir"))));
    }

    @ParameterizedTest
    @MethodSource("samples")
    void run_fromJson_matchesJava(Sample sample) throws IOException {
        RunRequest.Builder body = RunRequest.newBuilder();
        JsonFormat.parser().merge(file(sample.name() + ".json"), body);
        check(sample, Program.forProto(body.getProgram()));
    }

    @Test
    void run_textSavedOnWindows_matchesJava() {
        Sample sample = Sample.all().get(1);
        check(sample, Program.forText("\uFEFF" + (file(sample.name() + ".mlir") + "\n\n").replace("\n", "\r\n")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("jsonAnswers")
    void post_exampleBody_givesItsAnswerInPlainValues(String name, int argument, double[] answer) throws Exception {
        String body = "{\"device\": \"" + device + "\"," + file(name + ".json").substring(1);
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://" + TestServer.shared().httpAddress() + "/v1/run"))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        try (HttpClient http = HttpClient.newHttpClient()) {
            HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
            assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
            RunResponse.Builder run = RunResponse.newBuilder();
            JsonFormat.parser().merge(response.body(), run);
            var output = argument < 0 ? run.getResults(0) : run.getUpdatedArgumentsOrThrow(argument);
            assertThat(output.getData()).isEmpty();
            assertClose(Tensor.forProto(output), answer, 1e-6);
        }
    }

    @Test
    void run_artifactCompiledForAnotherChip_isCompiledAgainForTheDevice() {
        Sample sample = Sample.all().get(1);
        String artifact = Kiln.CLIENT.compile(sample.program(), "sm_75").getArtifactId();
        RunResult run =
                Kiln.CLIENT.run(Call.forArtifact(artifact).withDevice(device).withArguments(sample.arguments()));
        assertThat(sample.error(run)).isLessThanOrEqualTo(sample.tolerance());
    }

    static String file(String name) {
        return Resources.text(Sample.class, name);
    }

    private void check(Sample sample, Program program) {
        RunResult run = offloaded(program, run(program, "main", sample.arguments()));
        assertThat(sample.error(run)).isLessThanOrEqualTo(sample.tolerance());
    }
}
