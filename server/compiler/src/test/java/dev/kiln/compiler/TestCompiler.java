package dev.kiln.compiler;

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

    static Program text(String mlir) {
        return Program.newBuilder().setMlirText(mlir).build();
    }
}
