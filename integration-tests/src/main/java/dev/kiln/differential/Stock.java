package dev.kiln.differential;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The reference: {@code mlir-opt} with a plain sequential lowering, and {@code mlir-runner}. */
final class Stock {
    private static final Path HOME = Path.of(System.getenv().getOrDefault("KILN_LLVM_HOME", "/usr/lib/llvm-22"));

    /** Nothing is fused, and every write to a tensor gets a copy of its own. That mode crashes on calls. */
    private static final String PASSES =
            "builtin.module(lower-affine,inline{default-pipeline=''},convert-elementwise-to-linalg,"
                    + "one-shot-bufferize{copy-before-write bufferize-function-boundaries allow-return-allocs-from-loops"
                    + " function-boundary-type-conversion=identity-layout-map},convert-bufferization-to-memref,"
                    + "convert-linalg-to-loops,scf-forall-to-for,memref-expand,expand-strided-metadata,lower-affine,arith-expand,"
                    + "convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)";

    private static final String SEPARATOR = "next\n";

    private Stock() {}

    /** What each program prints with no optimization; empty for one that the reference fails on. They share processes, which start slowly. */
    static List<Optional<String>> outputs(List<String> programs) {
        try {
            List<String> outputs = List.of(run(programs, "-O0").split(SEPARATOR, -1));
            return outputs.subList(0, programs.size()).stream()
                    .map(Optional::of)
                    .toList();
        } catch (Tools.Failed e) {
            if (programs.size() == 1) {
                return List.of(Optional.empty());
            }
            int half = programs.size() / 2;
            return Stream.of(programs.subList(0, half), programs.subList(half, programs.size()))
                    .flatMap(some -> outputs(some).stream())
                    .toList();
        }
    }

    /** What it prints through LLVM's optimizing back end, which is slower. */
    static Optional<String> optimizedOutput(String program) {
        try {
            return Optional.of(run(List.of(program), "-O2").replace(SEPARATOR, ""));
        } catch (Tools.Failed e) {
            System.out.println("the reference fails: " + e.getMessage());
            return Optional.empty();
        }
    }

    private static String run(List<String> programs, String level) {
        var all = new StringBuilder();
        var main = new StringBuilder("func.func @main() {\n");
        for (int i = 0; i < programs.size(); i++) {
            all.append(programs.get(i).replace("@", "@p" + i + "_"));
            main.append("func.call @p%d_main() {no_inline} : () -> ()\nvector.print str \"next\\0A\"\n".formatted(i));
        }
        String lowered = Tools.pipe(
                all + main.toString() + "return\n}",
                HOME.resolve("bin/mlir-opt"),
                "--mlir-disable-threading",
                "--pass-pipeline=" + PASSES);
        return Tools.pipe(
                // MLIR marks each offset as not negative, which a negative stride makes false.
                lowered.replace("inbounds|nuw", "").replace("overflow<nsw, nuw>", ""),
                HOME.resolve("bin/mlir-runner"),
                level,
                "--entry-point-result=void",
                "--shared-libs=" + HOME.resolve("lib/libmlir_c_runner_utils.so"));
    }
}
