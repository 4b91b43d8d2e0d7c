package dev.kiln.worker;

import dev.kiln.compiler.Compiler;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.protocol.v1.Compile;
import dev.kiln.protocol.v1.Link;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Program;
import java.io.IOException;
import java.nio.file.Path;

/** Turns programs into PTX and into executables. */
final class CompileWorker implements Worker {
    private final Compiler compiler;

    CompileWorker(Path libdevice) {
        compiler = new Compiler(libdevice);
        compiler.warmUp();
    }

    @Override
    public GetCapabilitiesResponse capabilities() {
        return GetCapabilitiesResponse.newBuilder()
                .setMlirVersion(Compiler.mlirVersion())
                .addAllDialects(Catalog.dialects())
                .build();
    }

    @Override
    public Reply.Builder handle(Request request) throws IOException {
        if (request.hasLink()) {
            Link link = request.getLink();
            return Reply.newBuilder()
                    .setExecutable(compiler.link(
                                    Program.parseFrom(link.getProgram()),
                                    link.getEntry(),
                                    link.getChip(),
                                    CompileOptions.getDefaultInstance())
                            .toByteString());
        }
        Compile compile = request.getCompile();
        return Reply.newBuilder()
                .setCompiled(compiler.compile(
                        Program.parseFrom(compile.getProgram()),
                        compile.getChip(),
                        CompileOptions.getDefaultInstance()));
    }
}
