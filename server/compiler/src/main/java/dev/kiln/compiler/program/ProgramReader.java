package dev.kiln.compiler.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.kiln.compiler.ir.SourceMap;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Scope;
import dev.kiln.v1.Program;

/** Makes a module, not yet verified, from any of a program's three forms. */
public final class ProgramReader {
    private static final ByteString BYTECODE_MAGIC = ByteString.copyFrom(new byte[] {'M', 'L', (byte) 0xEF, 'R'});

    private ProgramReader() {}

    public static Operation read(Program program, Scope scope, SourceMap sources) {
        return switch (program.getFormCase()) {
            case MODULE -> new ModuleBuilder(scope, sources).build(program.getModule());
            case MLIR_TEXT -> scope.parseModule(normalize(program.getMlirText()).getBytes(UTF_8), SourceMap.TEXT);
            case MLIR_BYTECODE -> {
                if (!program.getMlirBytecode().startsWith(BYTECODE_MAGIC)) {
                    throw new Failure(
                            Reason.INVALID_PROGRAM,
                            "program.mlir_bytecode does not start as MLIR bytecode does; text belongs in mlir_text");
                }
                yield scope.parseModule(program.getMlirBytecode().toByteArray(), SourceMap.TEXT);
            }
            case FORM_NOT_SET ->
                throw new Failure(
                        Reason.INVALID_REQUEST, "program: one of module, mlir_text and mlir_bytecode is needed");
        };
    }

    /** MLIR takes no byte-order mark, and counts only line feeds as lines. */
    private static String normalize(String text) {
        return (text.startsWith("\uFEFF") ? text.substring(1) : text)
                .replace("\r\n", "\n")
                .replace('\r', '\n');
    }
}
