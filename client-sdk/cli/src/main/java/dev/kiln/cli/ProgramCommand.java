package dev.kiln.cli;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command whose first parameter is a program. */
abstract class ProgramCommand extends ClientCommand {
    @Parameters(
            index = "0",
            paramLabel = "FILE",
            description = "MLIR text or bytecode, or a Program message as JSON or binary. - is standard input.")
    String file = "";

    @Option(
            names = "--part",
            paramLabel = "N",
            description = "Of a file that '// -----' parts into several programs, the one to take, from 1.")
    @Nullable
    Integer part;

    abstract void execute(ProgramFile source) throws IOException;

    @Override
    final void execute() throws IOException {
        ProgramFile source = ProgramFile.read(file).part(part);
        diagnostics = new Diagnostics(source.name(), source.program().toProto().getMlirText());
        execute(source);
    }
}
