package dev.kiln.worker;

import com.google.protobuf.ByteString;
import dev.kiln.compiler.Compiler;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Watching;
import dev.kiln.internal.v1.Executable;
import dev.kiln.protocol.Journal;
import dev.kiln.protocol.v1.Compile;
import dev.kiln.protocol.v1.Convert;
import dev.kiln.protocol.v1.Link;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Verify;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import dev.kiln.v1.Program;
import dev.kiln.v1.VerifyResponse;
import java.io.IOException;
import java.nio.file.Path;

/** Checks and converts programs, and turns them into PTX and into executables. */
final class CompileWorker implements Worker {
    private final Compiler compiler;
    private final StageClock clock = new StageClock();
    private boolean isBytecode;
    private boolean spoiled;

    CompileWorker(Path libdevice, Limits limits, Journal journal) {
        compiler = new Compiler(libdevice);
        if (Boolean.getBoolean("kiln.warm-up")) {
            compiler.warmUp();
        }
        compiler.supervise(limits, stage -> {
            journal.append(stage + "\n");
            clock.end(stage);
        });
    }

    @Override
    public GetCapabilitiesResponse capabilities() {
        return GetCapabilitiesResponse.newBuilder()
                .setMlirVersion(Compiler.mlirVersion())
                .build();
    }

    @Override
    public void prepare() {
        compiler.prepare();
    }

    @Override
    public Reply.Builder handle(Request request) throws IOException {
        clock.start();
        Reply.Builder reply;
        try {
            reply = work(request);
        } catch (Failure failure) {
            spoiled = isBytecode && failure.reason() == Reason.INVALID_PROGRAM;
            throw failure;
        }
        if (request.hasLink()) {
            clock.end("host");
        }
        return reply.addAllStages(clock.stages());
    }

    /** MLIR may corrupt the heap before it refuses damaged bytecode, and then crash on the next caller's program. */
    @Override
    public boolean spoiled() {
        return spoiled;
    }

    private Program read(ByteString bytes) throws IOException {
        Program program = Program.parseFrom(bytes);
        isBytecode = program.hasMlirBytecode();
        return program;
    }

    private Reply.Builder work(Request request) throws IOException {
        Reply.Builder reply = Reply.newBuilder();
        return switch (request.getWorkCase()) {
            case COMPILE -> reply.setCompiled(compile(request.getCompile()));
            case LINK -> reply.setExecutable(link(request.getLink()).toByteString());
            case VERIFY -> reply.setVerified(verify(request.getVerify()));
            case CONVERT -> reply.setConverted(convert(request.getConvert()).toByteString());
            case RUN, OPEN, STEPS, CLOSE, PROBE, WORK_NOT_SET ->
                throw new IllegalArgumentException("a compiler cannot do " + request.getWorkCase());
        };
    }

    private CompileResponse compile(Compile work) throws IOException {
        return compiler.compile(read(work.getProgram()), work.getChip(), work.getOptions());
    }

    private Executable link(Link work) throws IOException {
        var watching = new Watching(work.getSanitizes(), work.getCounts());
        return compiler.link(read(work.getProgram()), work.getEntry(), work.getChip(), work.getOptions(), watching);
    }

    private VerifyResponse verify(Verify work) throws IOException {
        return compiler.verify(read(work.getProgram()));
    }

    private Program convert(Convert work) throws IOException {
        return compiler.convert(read(work.getProgram()), work.getForm());
    }
}
