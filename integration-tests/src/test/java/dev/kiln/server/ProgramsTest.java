package dev.kiln.server;

import static dev.kiln.server.GrpcClient.failure;
import static dev.kiln.v1.ProgramForm.PROGRAM_FORM_MLIR_BYTECODE;
import static dev.kiln.v1.ProgramForm.PROGRAM_FORM_MLIR_TEXT;
import static dev.kiln.v1.ProgramForm.PROGRAM_FORM_MODULE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.JsonFormat;
import com.google.rpc.Status;
import dev.kiln.internal.Reason;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Block;
import dev.kiln.v1.ConvertRequest;
import dev.kiln.v1.ConvertResponse;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.ModuleDef;
import dev.kiln.v1.Operation;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.Region;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.VerifyRequest;
import dev.kiln.v1.VerifyResponse;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProgramsTest {
    private static final List<ProgramForm> FORMS =
            List.of(PROGRAM_FORM_MODULE, PROGRAM_FORM_MLIR_TEXT, PROGRAM_FORM_MLIR_BYTECODE);

    @AutoClose
    private final GrpcClient client = new GrpcClient(TestServer.shared());

    private final RestClient rest = new RestClient(TestServer.shared());
    private final Program increment = Requests.compileIncrement().getProgram();

    @Test
    void verify_validProgram_listsItsFunctionsAndNoDiagnostics() throws Exception {
        assertThat(verify(increment).getDiagnosticsList()).isEmpty();
        assertThat(rest.post("/v1/verify", JsonFormat.printer().print(verifyRequest(increment)))
                        .body())
                .startsWith("{\"functions\":[{\"name\":\"main\"")
                .doesNotContain("diagnostics");
    }

    @Test
    void verify_wrongResultType_pointsAtTheOp() throws Exception {
        Program wrong = Requests.fresh("func.func @main(%x: i32) -> f32 {\n  return %x : i32\n}\n");

        Status status = failure(Reason.INVALID_PROGRAM, () -> verify(wrong));

        assertThat(status.getDetails(1).unpack(Diagnostic.class).getLocation().getLine())
                .isEqualTo(2);
    }

    @Test
    void convert_everyDirection_keepsTheProgram() {
        Program text = convert(increment, PROGRAM_FORM_MLIR_TEXT);
        assertThat(text.getMlirText()).contains("affine.parallel");

        for (ProgramForm from : FORMS) {
            for (ProgramForm to : FORMS) {
                Program converted = convert(convert(increment, from), to);

                assertThat("PROGRAM_FORM_" + converted.getFormCase()).isEqualTo(to.name());
                assertThat(convert(converted, PROGRAM_FORM_MLIR_TEXT))
                        .as("%s to %s", from, to)
                        .isEqualTo(text);
            }
        }
    }

    @Test
    void convert_editedAsJsonAndSentBack_runsTheEdit() throws Exception {
        String json = rest.post(
                        "/v1/convert", JsonFormat.printer().print(convertRequest(increment, PROGRAM_FORM_MODULE)))
                .body();
        ConvertResponse.Builder edited = ConvertResponse.newBuilder();
        JsonFormat.parser().merge(json.replace("arith.addi", "arith.subi"), edited);

        RunResponse response = client.kiln()
                .run(Requests.runIncrement(4, -7)
                        .setProgram(edited.getProgram())
                        .build());

        assertThat(response.getUpdatedArgumentsOrThrow(1).getIntValuesList()).containsExactly(3L, -8L);
    }

    @Test
    void convert_badRequest_namesTheField() throws Exception {
        assertThat(failure(Reason.INVALID_REQUEST, () -> convert(increment, ProgramForm.PROGRAM_FORM_UNSPECIFIED))
                        .getMessage())
                .startsWith("form:");
        assertThat(failure(Reason.INVALID_REQUEST, () -> convert(Program.getDefaultInstance(), PROGRAM_FORM_MODULE))
                        .getMessage())
                .startsWith("program:");
    }

    @Test
    void convert_aroundProtobufsDepthLimit_answersOrSaysWhyNot() throws Exception {
        Program deep = nestedText(40);

        assertThat(verify(convert(nestedText(32), PROGRAM_FORM_MODULE)).getDiagnosticsList())
                .isEmpty();
        assertThat(failure(Reason.UNSUPPORTED_PROGRAM, () -> convert(deep, PROGRAM_FORM_MODULE))
                        .getMessage())
                .contains("nests deeper");
        assertThat(verify(convert(deep, PROGRAM_FORM_MLIR_BYTECODE)).getDiagnosticsList())
                .isEmpty();
    }

    /** Over REST, the two depths meet the limits of different parsers. */
    @ParameterizedTest
    @ValueSource(ints = {36, 60})
    void verify_messagesNestedTooDeep_saysToSendText(int depth) throws Exception {
        Operation op = Operation.getDefaultInstance();
        for (int i = 0; i < depth; i++) {
            op = Operation.newBuilder()
                    .setName("builtin.module")
                    .addRegions(Region.newBuilder().addBlocks(Block.newBuilder().addOperations(op)))
                    .build();
        }
        Program program = Program.newBuilder()
                .setModule(ModuleDef.newBuilder().addOperations(op))
                .build();

        assertThat(failure(Reason.INVALID_REQUEST, () -> verify(program)).getMessage())
                .contains("send the program as text");
        assertThat(rest.post("/v1/verify", JsonFormat.printer().print(verifyRequest(program)))
                        .body())
                .contains("send the program as text");
    }

    /** A function, loops within each other, and a constant in the last: {@code depth} ops in all. */
    private static Program nestedText(int depth) {
        StringBuilder text = new StringBuilder("func.func @main() {\n");
        for (int i = 2; i < depth; i++) {
            text.append("affine.for %i").append(i).append(" = 0 to 1 {\n");
        }
        return Requests.fresh(text + "%c = arith.constant 1 : i32\n" + "}".repeat(depth - 2) + " return }\n");
    }

    private VerifyResponse verify(Program program) {
        return client.kiln().verify(verifyRequest(program));
    }

    private Program convert(Program program, ProgramForm form) {
        return client.kiln().convert(convertRequest(program, form)).getProgram();
    }

    private static VerifyRequest verifyRequest(Program program) {
        return VerifyRequest.newBuilder().setProgram(program).build();
    }

    private static ConvertRequest convertRequest(Program program, ProgramForm form) {
        return ConvertRequest.newBuilder().setProgram(program).setForm(form).build();
    }
}
