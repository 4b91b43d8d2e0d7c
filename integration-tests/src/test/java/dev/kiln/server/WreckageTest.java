package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;

import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.ProgramForm;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Programs after which a child must not carry on as if nothing had happened. */
@Timeout(300)
class WreckageTest {
    private final TestServer server = TestServer.shared();

    @AutoClose
    private final KilnClient kiln = KilnClient.forAddress(server.grpcAddress());

    @Test
    void compile_damagedBytecode_isRefusedAndEndsItsCompiler() throws Exception {
        var bytecode = kiln.convert(Numbered.next().program(), ProgramForm.PROGRAM_FORM_MLIR_BYTECODE)
                .toProto()
                .getMlirBytecode();
        List<ProcessHandle> compilers = new Children(server).all(Role.COMPILER);

        refused(
                Reason.INVALID_PROGRAM,
                () -> kiln.compile(Program.forBytecode(
                        bytecode.substring(0, bytecode.size() / 2).toByteArray())));

        await(() -> !compilers.stream().allMatch(ProcessHandle::isAlive));
        Numbered.next().compile(kiln);
    }

    @Test
    void run_hostCodeReachesUnreachable_failsAndRunsNoOtherCode() {
        Program program = Program.forText("func.func @main() { llvm.unreachable }");

        refused(Reason.PROGRAM_FAILED, () -> kiln.run(Call.forProgram(program).withDevice("cpu")), "host code crashed");
    }
}
