package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import java.util.List;
import java.util.Map;

/**
 * Refuses host code that reaches outside its program: assembly, and symbols that it does not define. This names the op.
 * {@link CheckImports} has the last word, on the object file.
 */
final class CheckHostCode {
    private static final String ASSEMBLY = "llvm.module_asm";

    /** The ops besides calls that name a symbol, and the attribute with which they do. */
    private static final Map<String, String> REFERENCES = Map.of(
            "func.constant", "value",
            "memref.get_global", "name",
            "llvm.mlir.addressof", "global_name",
            "llvm.invoke", "callee",
            "llvm.dso_local_equivalent", "function_name",
            "llvm.func", "personality");

    private CheckHostCode() {}

    static void ofModule(Unit unit) {
        if (unit.module().hasAttribute(ASSEMBLY)) {
            throw unit.unsupported(unit.module(), "has " + ASSEMBLY + ", but host code may not hold assembly");
        }
    }

    static void ofOp(Unit unit, Operation op) {
        if (op.is("llvm.inline_asm")) {
            throw unit.unsupported(op, "is refused: host code may not hold assembly");
        }
        if (op.is("llvm.call_intrinsic")) {
            throw unit.unsupported(
                    op, "calls " + op.attribute("intrin").asString() + ", but host code may use only llvm.intr's ops");
        }
        String reference = REFERENCES.get(op.name());
        if (reference != null) {
            op.findAttribute(reference)
                    .map(Attribute::asSymbolPath)
                    .flatMap(path -> Symbols.find(unit.module(), path))
                    .filter(CheckHostCode::isDeclaration)
                    .ifPresent(symbol -> {
                        throw unit.unsupported(op, "uses @" + symbol.symbol() + ", which the program does not define");
                    });
        }
    }

    private static boolean isDeclaration(Operation symbol) {
        boolean valued = symbol.hasAttribute("initial_value")
                || symbol.hasAttribute("value")
                || !symbol.blocks().isEmpty();
        // LLVM's globals of the other linkages start undefined.
        boolean own = symbol.is("llvm.mlir.global")
                && !List.of("#llvm.linkage<external>", "#llvm.linkage<extern_weak>")
                        .contains(symbol.attribute("linkage").toString());
        return !valued && !own;
    }
}
