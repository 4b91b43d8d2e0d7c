package dev.kiln.internal.catalog.generator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs the TableGen tools of one LLVM installation on its own {@code .td} files. */
final class TableGen {
    private static final Pattern INFERRING_CLASS =
            Pattern.compile("class (\\w+) : public ::mlir::Op<.*::mlir::InferTypeOpInterface::Trait");

    private final Path include;
    private final Path llvmTool;
    private final Path mlirTool;

    TableGen(Path llvmHome) {
        include = llvmHome.resolve("include");
        llvmTool = llvmHome.resolve("bin/llvm-tblgen");
        mlirTool = llvmHome.resolve("bin/mlir-tblgen");
        for (Path needed : List.of(llvmTool, mlirTool, include.resolve("mlir"))) {
            if (!Files.exists(needed)) {
                throw new IllegalStateException(needed + " is missing: install MLIR 22 (on Debian, libmlir-22-dev,"
                        + " llvm-22-dev and mlir-22-tools), or set KILN_LLVM_HOME to where it is");
            }
        }
    }

    List<Path> tools() {
        return List.of(llvmTool, mlirTool);
    }

    /** Every record that the file defines or includes. */
    Records records(String file) throws IOException {
        return new Records(
                JsonParser.parseString(run(llvmTool, "--dump-json", file)).getAsJsonObject());
    }

    /**
     * The C++ classes of the ops that infer their result types. The records do not tell: mlir-tblgen adds the
     * interface itself wherever an op's constraints determine its results.
     */
    Set<String> classesThatInferResults(String file) throws IOException {
        return INFERRING_CLASS
                .matcher(run(mlirTool, "-gen-op-decls", file))
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    private String run(Path tool, String action, String file) throws IOException {
        Path source = include.resolve("mlir").resolve(file);
        List<String> command = List.of(
                tool.toString(), action, "-I", include.toString(), "-I", "" + source.getParent(), source.toString());
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException("failed: " + String.join(" ", command));
        }
        return output;
    }
}
