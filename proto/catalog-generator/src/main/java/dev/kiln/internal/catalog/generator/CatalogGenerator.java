package dev.kiln.internal.catalog.generator;

import dev.kiln.internal.v1.DialectSpec;
import dev.kiln.internal.v1.OpSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Writes one {@link DialectSpec} for each dialect, and the list of their names. */
public final class CatalogGenerator {
    /** A dialect, and a glob for the files that define its ops, under {@code include/mlir} or among Kiln's own. */
    private record Source(String dialect, String files) {}

    /** dlti is not here because it has only attributes. */
    private static final List<Source> SOURCES = List.of(
            new Source("affine", "Dialect/Affine/IR/AffineOps.td"),
            new Source("amdgpu", "Dialect/AMDGPU/IR/AMDGPU.td"),
            new Source("amx", "Dialect/AMX/AMX.td"),
            new Source("arith", "Dialect/Arith/IR/ArithOps.td"),
            new Source("arm_neon", "Dialect/ArmNeon/ArmNeon.td"),
            new Source("arm_sme", "Dialect/ArmSME/IR/ArmSME{,Intrinsic}Ops.td"),
            new Source("arm_sve", "Dialect/ArmSVE/IR/ArmSVE.td"),
            new Source("async", "Dialect/Async/IR/AsyncOps.td"),
            new Source("bufferization", "Dialect/Bufferization/IR/BufferizationOps.td"),
            new Source("builtin", "IR/BuiltinOps.td"),
            new Source("cf", "Dialect/ControlFlow/IR/ControlFlowOps.td"),
            new Source("complex", "Dialect/Complex/IR/ComplexOps.td"),
            new Source("func", "Dialect/Func/IR/FuncOps.td"),
            new Source("gpu", "Dialect/GPU/IR/GPUOps.td"),
            new Source("index", "Dialect/Index/IR/IndexOps.td"),
            new Source("irdl", "Dialect/IRDL/IR/IRDLOps.td"),
            new Source("kiln", "KilnOps.td"),
            new Source("linalg", "Dialect/Linalg/IR/Linalg{,Structured,Relayout}Ops.td"),
            new Source("llvm", "Dialect/LLVMIR/LLVM{,Intrinsic}Ops.td"),
            new Source("math", "Dialect/Math/IR/MathOps.td"),
            new Source("memref", "Dialect/MemRef/IR/MemRefOps.td"),
            new Source("ml_program", "Dialect/MLProgram/IR/MLProgramOps.td"),
            new Source("nvgpu", "Dialect/NVGPU/IR/NVGPUOps.td"),
            new Source("nvvm", "Dialect/LLVMIR/NVVMOps.td"),
            new Source("pdl", "Dialect/PDL/IR/PDLOps.td"),
            new Source("pdl_interp", "Dialect/PDLInterp/IR/PDLInterpOps.td"),
            new Source("quant", "Dialect/Quant/IR/QuantOps.td"),
            new Source("scf", "Dialect/SCF/IR/SCFOps.td"),
            new Source("shape", "Dialect/Shape/IR/ShapeOps.td"),
            new Source("sparse_tensor", "Dialect/SparseTensor/IR/SparseTensorOps.td"),
            new Source("tensor", "Dialect/Tensor/IR/TensorOps.td"),
            new Source("tosa", "Dialect/Tosa/IR/TosaOps.td"),
            new Source("transform", "Dialect/{Transform/*/*Ops,*/TransformOps/*Ops}.td"),
            new Source("ub", "Dialect/UB/IR/UBOps.td"),
            new Source("vector", "Dialect/Vector/IR/VectorOps.td"),
            new Source("x86vector", "Dialect/X86Vector/X86Vector.td"));

    private CatalogGenerator() {}

    /** Takes the output directory, a stamp file, the directory of Kiln's own ops, and other paths whose changes call for a new catalog. */
    public static void main(String[] args) throws IOException {
        TableGen tableGen = new TableGen(
                Path.of(System.getenv().getOrDefault("KILN_LLVM_HOME", "/usr/lib/llvm-22")), Path.of(args[2]));
        List<Path> inputs = new ArrayList<>(tableGen.tools());
        Arrays.stream(args).skip(2).map(Path::of).forEach(inputs::add);
        Regeneration.ifChanged(inputs, Path.of(args[1]), Path.of(args[0]), output -> {
            for (DialectSpec dialect : SOURCES.parallelStream()
                    .map(source -> read(source, tableGen))
                    .toList()) {
                Files.write(output.resolve(dialect.getName() + ".binpb"), dialect.toByteArray());
            }
            Files.write(
                    output.resolve("dialects.txt"),
                    SOURCES.stream().map(Source::dialect).toList());
        });
    }

    private static DialectSpec read(Source source, TableGen tableGen) {
        FormReader forms = new FormReader(source.dialect());
        Map<String, OpReader> readers = new TreeMap<>();
        for (Path file : tableGen.files(source.files())) {
            Set<String> inferring = tableGen.classesThatInferResults(file);
            for (Def op : tableGen.records(file).instancesOf("Op")) {
                if (op.def("opDialect").text("name").equals(source.dialect())) {
                    readers.put(op.text("opName"), new OpReader(op, forms, inferring));
                }
            }
        }
        List<OpSpec> ops = readers.values().stream()
                .map(reader -> reader.read(readers.values()))
                .toList();
        if (ops.isEmpty()) {
            throw new IllegalStateException(source.files() + " defines no op of the dialect " + source.dialect());
        }
        return DialectSpec.newBuilder()
                .setName(source.dialect())
                .addAllOps(ops)
                .addAllEnums(forms.enums())
                .build();
    }
}
