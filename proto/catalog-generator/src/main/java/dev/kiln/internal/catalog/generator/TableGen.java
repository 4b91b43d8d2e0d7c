package dev.kiln.internal.catalog.generator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the TableGen tools of one LLVM installation on its {@code .td} files, and on Kiln's own. */
final class TableGen {
    private static final Pattern INFERRING_CLASS =
            Pattern.compile("class (\\w+) : public ::mlir::Op<.*::mlir::InferTypeOpInterface::Trait");

    private final Path include;
    private final Path own;
    private final Path llvmTool;
    private final Path mlirTool;

    TableGen(Path llvmHome, Path own) {
        this.own = own;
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

    /** The files that match a glob, under {@code include/mlir} or among Kiln's own. */
    List<Path> files(String glob) {
        return Stream.of(include.resolve("mlir"), own)
                .flatMap(root -> files(root, glob).stream())
                .toList();
    }

    private static List<Path> files(Path root, String glob) {
        PathMatcher matcher = root.getFileSystem().getPathMatcher("glob:" + glob);
        try (Stream<Path> paths = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
            return paths.filter(path -> matcher.matches(root.relativize(path)))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Every record that the file defines or includes. */
    Records records(Path file) {
        return new Records(
                JsonParser.parseString(run(llvmTool, "--dump-json", file)).getAsJsonObject());
    }

    /**
     * The C++ classes of the ops that infer their result types. The records do not tell: mlir-tblgen adds the
     * interface itself wherever an op's constraints determine its results.
     */
    Set<String> classesThatInferResults(Path file) {
        return INFERRING_CLASS
                .matcher(run(mlirTool, "-gen-op-decls", file))
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    private String run(Path tool, String action, Path file) {
        List<String> command = List.of("" + tool, action, "-I", "" + include, "-I", "" + file.getParent(), "" + file);
        try {
            Process process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("failed: " + String.join(" ", command));
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
