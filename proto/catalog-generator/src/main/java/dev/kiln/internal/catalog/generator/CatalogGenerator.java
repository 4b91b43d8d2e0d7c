package dev.kiln.internal.catalog.generator;

import dev.kiln.internal.v1.DialectSpec;
import dev.kiln.internal.v1.OpSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Writes one {@link DialectSpec} for each dialect, and the list of their names. */
public final class CatalogGenerator {
    /** A dialect, and the files under {@code include/mlir} that define its ops. */
    private record Source(String dialect, List<String> files) {
        Source(String dialect, String... files) {
            this(dialect, List.of(files));
        }
    }

    private static final List<Source> SOURCES = List.of(
            new Source("affine", "Dialect/Affine/IR/AffineOps.td"),
            new Source("arith", "Dialect/Arith/IR/ArithOps.td"),
            new Source("builtin", "IR/BuiltinOps.td"),
            new Source("cf", "Dialect/ControlFlow/IR/ControlFlowOps.td"),
            new Source("func", "Dialect/Func/IR/FuncOps.td"),
            new Source("gpu", "Dialect/GPU/IR/GPUOps.td"),
            new Source("index", "Dialect/Index/IR/IndexOps.td"),
            new Source("llvm", "Dialect/LLVMIR/LLVMOps.td", "Dialect/LLVMIR/LLVMIntrinsicOps.td"),
            new Source("math", "Dialect/Math/IR/MathOps.td"),
            new Source("memref", "Dialect/MemRef/IR/MemRefOps.td"),
            new Source("scf", "Dialect/SCF/IR/SCFOps.td"),
            new Source("ub", "Dialect/UB/IR/UBOps.td"),
            new Source("vector", "Dialect/Vector/IR/VectorOps.td"));

    private CatalogGenerator() {}

    /** Takes the output directory, a stamp file, and the paths whose changes call for a new catalog. */
    public static void main(String[] args) throws IOException {
        TableGen tableGen = new TableGen(Path.of(System.getenv().getOrDefault("KILN_LLVM_HOME", "/usr/lib/llvm-22")));
        List<Path> inputs = new ArrayList<>(tableGen.tools());
        Arrays.stream(args).skip(2).map(Path::of).forEach(inputs::add);
        Regeneration.ifChanged(inputs, Path.of(args[1]), Path.of(args[0]), output -> {
            for (Source source : SOURCES) {
                Files.write(
                        output.resolve(source.dialect() + ".binpb"),
                        read(source, tableGen).toByteArray());
            }
            Files.write(
                    output.resolve("dialects.txt"),
                    SOURCES.stream().map(Source::dialect).toList());
        });
    }

    private static DialectSpec read(Source source, TableGen tableGen) throws IOException {
        Map<String, Def> byCppClass = new TreeMap<>();
        Set<String> inferring = new HashSet<>();
        for (String file : source.files()) {
            inferring.addAll(tableGen.classesThatInferResults(file));
            for (Def op : tableGen.records(file).instancesOf("Op")) {
                if (op.def("opDialect").text("name").equals(source.dialect())) {
                    byCppClass.put(OpReader.cppClass(op), op);
                }
            }
        }
        FormReader forms = new FormReader(source.dialect());
        List<OpSpec> ops = byCppClass.values().stream()
                .map(op -> new OpReader(op, forms).read(inferring, byCppClass))
                .sorted(Comparator.comparing(OpSpec::getName))
                .toList();
        if (ops.isEmpty()) {
            throw new IllegalStateException(source.files() + " define no op of the dialect " + source.dialect());
        }
        return DialectSpec.newBuilder()
                .setName(source.dialect())
                .addAllOps(ops)
                .addAllEnums(forms.enums())
                .build();
    }
}
