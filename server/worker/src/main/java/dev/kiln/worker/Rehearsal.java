package dev.kiln.worker;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Resources;
import dev.kiln.internal.Scalar;
import dev.kiln.protocol.Connection;
import dev.kiln.protocol.Garbage;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.Call;
import dev.kiln.protocol.v1.Compile;
import dev.kiln.protocol.v1.Convert;
import dev.kiln.protocol.v1.Hello;
import dev.kiln.protocol.v1.Link;
import dev.kiln.protocol.v1.Open;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Run;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.protocol.v1.Step;
import dev.kiln.protocol.v1.Steps;
import dev.kiln.protocol.v1.Upload;
import dev.kiln.protocol.v1.Verify;
import dev.kiln.v1.AllocateCommand;
import dev.kiln.v1.Argument;
import dev.kiln.v1.DownloadCommand;
import dev.kiln.v1.Limits;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Does what a compiler and an executor do, and plays their front, so that the JVM can archive the classes that they use. */
final class Rehearsal {
    private Rehearsal() {}

    static void main(String[] libdevice) throws IOException {
        Connection compiler = start(Role.COMPILER, Path.of(libdevice[0]));
        Connection executor = start(Role.EXECUTOR, Path.of(libdevice[0]));
        ByteString text = Program.newBuilder()
                .setMlirText(Resources.text(Rehearsal.class, "rehearsal.mlir"))
                .build()
                .toByteString();
        ByteString messages = ask(
                        compiler,
                        Request.newBuilder()
                                .setConvert(
                                        Convert.newBuilder().setProgram(text).setForm(ProgramForm.PROGRAM_FORM_MODULE)))
                .getConverted();
        ask(compiler, Request.newBuilder().setVerify(Verify.newBuilder().setProgram(text)));
        ask(
                compiler,
                Request.newBuilder()
                        .setCompile(Compile.newBuilder().setProgram(messages).setChip(Chips.DEFAULT)));
        for (String entry : List.of("scale", "sum")) {
            run(
                    executor,
                    entry,
                    ask(
                                    compiler,
                                    Request.newBuilder()
                                            .setLink(Link.newBuilder()
                                                    .setProgram(text)
                                                    .setEntry(entry)))
                            .getExecutable());
        }

        Libc.disableCoreDumps();
        Libc.ignoreInterrupts();
        Garbage.watch();
        System.exit(0);
    }

    private static void run(Connection executor, String key, ByteString executable) throws IOException {
        SharedTensor tensor = SharedTensors.at(0, Scalar.F32, List.of(64L));
        ask(
                executor,
                Request.newBuilder()
                        .setRun(Run.newBuilder()
                                .setKey(key)
                                .setExecutable(executable)
                                .setDevice("cpu")
                                .addArguments(tensor)));
        ask(executor, Request.newBuilder().setOpen(Open.newBuilder().addDevices("cpu")));
        for (Step.Builder step : List.of(
                Step.newBuilder()
                        .setAllocate(AllocateCommand.newBuilder()
                                .setBuffer("x")
                                .setElementType("f32")
                                .addShape(64)),
                Step.newBuilder().setUpload(Upload.newBuilder().setBuffer("x").setLength(4)),
                Step.newBuilder()
                        .setCall(Call.newBuilder()
                                .setKey(key)
                                .setExecutable(executable)
                                .addArguments(Argument.newBuilder().setBuffer("x"))),
                Step.newBuilder().setDownload(DownloadCommand.newBuilder().setBuffer("x")))) {
            ask(executor, Request.newBuilder().setSteps(Steps.newBuilder().addSteps(step)));
        }
        ask(executor, Request.newBuilder().setClose(true));
    }

    private static Connection start(Role role, Path libdevice) throws IOException {
        Path socket = Files.createTempDirectory("kiln-").resolve("socket");
        try (var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(socket));
            var front = new Front(Main.connect(socket));
            Thread.ofPlatform().daemon().stackSize(Main.STACK_BYTES).start(() -> {
                try {
                    Main.serve(role, libdevice, front, List.of());
                } catch (IOException | RuntimeException | Error e) {
                    Main.report(e);
                } finally {
                    Runtime.getRuntime().halt(1);
                }
            });
            var connection = new Connection(listener.accept());
            connection.send(Limits.newBuilder()
                    .setMaxCpuThreads(2)
                    .setMaxResponseBytes(1 << 20)
                    .build());
            connection.receive(Hello.parser());
            return connection;
        }
    }

    private static Reply ask(Connection worker, Request.Builder request) throws IOException {
        worker.send(request.build());
        Reply reply = worker.receive(Reply.parser());
        if (reply.hasFailed()) {
            throw Failure.of(reply.getFailed());
        }
        return reply;
    }
}
