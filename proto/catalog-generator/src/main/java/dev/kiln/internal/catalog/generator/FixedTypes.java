package dev.kiln.internal.catalog.generator;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Spells the one type that a constraint allows. TableGen has only the C++ that builds it. */
final class FixedTypes {
    private static final Pattern INTEGER =
            Pattern.compile("\\$_builder\\.getIntegerType\\((\\d+)(?:, (?:/\\*.*\\*/)?(true|false))?\\)");

    /** By a part of the C++ expression. These have no TypeDef record to give their spelling. */
    private static final Map<String, String> BY_CPP = Map.of(
            "getIndexType()", "index",
            "getF16Type()", "f16",
            "getF32Type()", "f32",
            "getF64Type()", "f64",
            "gpu::AsyncTokenType::get", "!gpu.async.token",
            "gpu::SparseSpMatHandleType::get", "!gpu.sparse.spmat_handle",
            "gpu::SparseDnTensorHandleType::get", "!gpu.sparse.dntensor_handle",
            "gpu::SparseSpGEMMOpHandleType::get", "!gpu.sparse.spgemmop_handle",
            "LLVM::LLVMTokenType::get", "!llvm.token",
            "LLVM::LLVMPointerType>(0)", "!llvm.ptr");

    private FixedTypes() {}

    /** The type in MLIR's syntax, or empty, which leaves it to the user to give. */
    static String of(Def constraint) {
        String cpp = constraint.text("builderCall");
        Matcher integer = INTEGER.matcher(cpp);
        if (integer.matches()) {
            String signed = integer.group(2);
            return (signed == null ? "i" : signed.equals("true") ? "si" : "ui") + integer.group(1);
        }
        if (constraint.isA("TypeDef")
                && constraint.has("mnemonic")
                && constraint.parameterTypes().isEmpty()
                && !constraint.def("dialect").text("name").equals("builtin")) {
            return "!" + constraint.def("dialect").text("name") + "." + constraint.text("mnemonic");
        }
        // A shaped type's C++ holds that of its element type.
        if (constraint.isA("ShapedContainerType") || cpp.contains("Type::get({")) {
            return "";
        }
        return BY_CPP.entrySet().stream()
                .filter(entry -> cpp.contains(entry.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse("");
    }
}
