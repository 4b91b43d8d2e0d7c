package dev.kiln.cli;

import java.io.IOException;
import picocli.CommandLine.Parameters;

/** A command whose first parameter is a program. */
abstract class ProgramCommand extends ClientCommand {
    @Parameters(
            index = "0",
            paramLabel = "FILE",
            description = "MLIR text or bytecode, or a Program message as JSON or binary. - is standard input.")
    String file = "";

    abstract void execute(ProgramFile source) throws IOException;

    @Override
    final void execute() throws IOException {
        ProgramFile source = ProgramFile.read(file);
        diagnostics = new Diagnostics(source.name(), source.program().toProto().getMlirText());
        execute(source);
    }
}
