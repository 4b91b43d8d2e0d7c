package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a command, or an application that embeds Kiln, waits for from the start of its process. No cache has the program. */
final class Starts {
    private static final int ROUNDS = 9;
    private static final String JAVA = System.getProperty("java.home") + "/bin/java";

    private Starts() {}

    /** The application. With no argument it only starts. */
    static void main(String[] program) throws IOException {
        if (program.length > 0) {
            try (KilnClient kiln = KilnClient.embedded()) {
                Tensor x = Tensor.of(new float[] {1, 2});
                System.out.println(kiln.run(Call.forProgram(Program.forText(Files.readString(Path.of(program[0]))))
                                .withDevice("cpu")
                                .withArguments(Tensor.scalar(Type.f32, 2), x, x))
                        .argument(2)
                        .toFloatArray()[1]);
            }
        } else {
            System.out.println("started");
        }
    }

    static void report(TestServer server) throws Exception {
        String kiln = TestServer.root().resolve("kiln").toString();
        String saxpy = TestServer.root().resolve("examples/programs/saxpy.mlir").toString();
        String classes = System.getProperty("java.class.path");
        var bare = new Samples();
        var embedded = new Samples();
        var alone = new Samples();
        var served = new Samples();
        for (int round = 0; round < ROUNDS; round++) {
            time(bare, "started", JAVA, "-cp", classes, Starts.class.getName());
            time(embedded, "6.0", JAVA, "-cp", classes, Starts.class.getName(), saxpy);
            time(alone, ".entry saxpy", kiln, "compile", saxpy);
            time(
                    served,
                    ".entry saxpy",
                    kiln,
                    "compile",
                    saxpy,
                    "--server",
                    server.grpcAddress(),
                    "--pipeline",
                    "cse" + ",cse".repeat(round));
        }
        System.out.printf(
                "%nFrom the start of a process, median seconds; a JVM that does nothing takes %.2f%n", bare.median());
        Targets.atMost("An embedded Kiln's first result", embedded.median(), 2);
        Targets.atMost("kiln compile", alone.median(), 1.5);
        Targets.atMost("kiln compile, with a server", served.median(), 0.4);
    }

    private static void time(Samples samples, String expected, String... words) throws Exception {
        var command = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.DISCARD);
        command.environment().remove("KILN_SERVER");
        command.environment().put("KILN_DISK_CACHE_SIZE", "0");
        samples.add(
                () -> {
                    Process process = command.start();
                    return process.inputReader()
                            .lines()
                            .filter(line -> line.contains(expected))
                            .findFirst()
                            .map(_ -> process);
                },
                answered -> assertThat(answered.orElseThrow().onExit().join().exitValue())
                        .isZero());
    }
}
