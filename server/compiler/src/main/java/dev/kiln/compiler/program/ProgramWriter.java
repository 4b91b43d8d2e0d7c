package dev.kiln.compiler.program;

import com.google.protobuf.ByteString;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.Operation;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;

/** Writes a verified module in any of a program's three forms. */
public final class ProgramWriter {
    private ProgramWriter() {}

    public static Program write(Unit unit, ProgramForm form) {
        Program.Builder program = Program.newBuilder();
        return (switch (form) {
                    case PROGRAM_FORM_MODULE -> program.setModule(new ModuleWriter(unit).write());
                    case PROGRAM_FORM_MLIR_TEXT ->
                        program.setMlirText(unit.module().toText());
                    case PROGRAM_FORM_MLIR_BYTECODE -> program.setMlirBytecode(bytecode(unit));
                    case PROGRAM_FORM_UNSPECIFIED, UNRECOGNIZED ->
                        throw new Failure(Reason.INVALID_REQUEST, "form: one of module, text and bytecode is needed");
                })
                .build();
    }

    /** Bytecode keeps locations, and those of ops that came as messages mean nothing outside this request. */
    private static ByteString bytecode(Unit unit) {
        if (unit.sources().hasMessages()) {
            for (Operation op : unit.module().walk()) {
                op.setLocation(unit.scope().location(unit.sources().origin(op)));
            }
        }
        return ByteString.copyFrom(unit.module().toBytecode());
    }
}
