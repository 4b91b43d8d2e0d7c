package dev.kiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.v1.ProgramForm;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "convert", description = "Check a program, and print it in another form.")
final class Convert extends ProgramCommand {
    enum Form {
        TEXT,
        BYTECODE,
        JSON,
        BINARY
    }

    @Option(
            names = "--to",
            paramLabel = "FORM",
            description = "MLIR's text (the default) or bytecode, or ops as messages in json or binary.")
    @Nullable
    Form to;

    @Mixin
    Destination out = new Destination();

    @Override
    void execute(ProgramFile source) throws IOException {
        Form form = to != null ? to : json ? Form.JSON : Form.TEXT;
        ProgramForm asked = switch (form) {
            case TEXT -> ProgramForm.PROGRAM_FORM_MLIR_TEXT;
            case BYTECODE -> ProgramForm.PROGRAM_FORM_MLIR_BYTECODE;
            case JSON, BINARY -> ProgramForm.PROGRAM_FORM_MODULE;
        };
        var converted = server.compiler().convert(source.program(), asked).toProto();
        out.write(
                switch (json ? Form.JSON : form) {
                    case TEXT -> converted.getMlirTextBytes().toByteArray();
                    case BYTECODE -> converted.getMlirBytecode().toByteArray();
                    case JSON -> (Json.print(converted) + "\n").getBytes(UTF_8);
                    case BINARY -> converted.toByteArray();
                });
    }
}
