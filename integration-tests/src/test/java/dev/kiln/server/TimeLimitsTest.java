package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The limits on time have a server of their own, since on a slow machine they would stop other tests' work. */
@Timeout(180)
class TimeLimitsTest {
    private static final Program ENDLESS = Program.forText("""
            func.func @host_for_ever(%x: memref<?xi32>) {
              vector.print str "here\\n"
              cf.br ^again
            ^again:
              cf.br ^again
            }
            func.func @kernel_for_ever(%x: memref<?xi32>) {
              %c1 = arith.constant 1 : index
              gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1)
                  threads(%g, %h, %i) in (%j = %c1, %k = %c1, %l = %c1) {
                %zero = arith.constant 0 : i32
                scf.while : () -> () {
                  %v = memref.atomic_rmw addi %zero, %x[%g] : (i32, memref<?xi32>) -> i32
                  %more = arith.cmpi eq, %v, %zero : i32
                  scf.condition(%more)
                } do {
                  scf.yield
                }
                gpu.terminator
              }
              return
            }
            """);

    @AutoClose
    private final TestServer server = TestServer.start(Map.of(
            "KILN_SPARES", "0",
            "KILN_COMPILERS", "1",
            "KILN_MAX_COMPILE_TIME", "6s",
            "KILN_MAX_RUN_TIME", "3s",
            "KILN_MAX_IDLE_TIME", "3s",
            "KILN_DRAIN_TIME", "0s"));

    @AutoClose
    private final KilnClient kiln = KilnClient.forAddress(server.grpcAddress());

    private static Call endless(String entry) {
        return Call.forProgram(ENDLESS).withEntry(entry).withDevice("cpu").withArguments(Tensor.of(new int[1]));
    }

    /** One test, so that the waits go on together. */
    @Test
    void work_pastItsTime_isStoppedAndSaysWhichLimit() throws Exception {
        Program large = Program.forText("func.func @main() {" + "gpu.wait\n".repeat(20_000) + "return }");
        CompileOptions passes = CompileOptions.newBuilder()
                .setPipeline("cse,".repeat(20_000) + "cse")
                .build();
        var host = kiln.async().run(endless("host_for_ever"));
        Workspace stuck = kiln.open("cpu");
        var kernel = stuck.submit(endless("kernel_for_ever"));
        Workspace idle = kiln.open("cpu");

        refused(Reason.TIME_LIMIT_EXCEEDED, () -> kiln.compile(large, "", passes), "kiln.max-compile-time");
        assertThat(refused(Reason.TIME_LIMIT_EXCEEDED, host::join, "kiln.max-run-time")
                        .stdout())
                .isEqualTo("here\n");
        refused(Reason.TIME_LIMIT_EXCEEDED, kernel::join, "kiln.max-run-time", "buffers are lost");
        await(() -> new Children(server).busyExecutors().isEmpty());
        refused(Reason.WORKSPACE_LOST, () -> idle.allocate(Type.i8), "kiln.max-idle-time");

        try (Workspace outstays = kiln.open("cpu")) {
            server.close();

            refused(Reason.WORKSPACE_LOST, () -> outstays.allocate(Type.i8), "the server is stopping");
        }
    }
}
