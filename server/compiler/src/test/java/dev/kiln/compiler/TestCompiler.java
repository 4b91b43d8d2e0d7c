package dev.kiln.compiler;

import dev.kiln.internal.Watching;
import dev.kiln.internal.v1.Executable;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.Program;
import java.nio.file.Path;
import java.util.Objects;

/** The one compiler that all tests share. */
final class TestCompiler {
    static final Compiler COMPILER = new Compiler(Path.of(tool("KILN_LIBDEVICE")));

    private TestCompiler() {}

    static String tool(String variable) {
        return Objects.requireNonNull(System.getenv(variable), variable + " is not set; run the tests by ./kiln test");
    }

    static CompileResponse compile(Program program, String chip) {
        return COMPILER.compile(program, chip, CompileOptions.getDefaultInstance());
    }

    static Executable link(Program program, String chip) {
        return COMPILER.link(program, "main", chip, CompileOptions.getDefaultInstance(), Watching.NONE);
    }

    static Program text(String mlir) {
        return Program.newBuilder().setMlirText(mlir).build();
    }
}
