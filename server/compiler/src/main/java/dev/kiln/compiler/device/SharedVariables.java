package dev.kiln.compiler.device;

import dev.kiln.mlir.llvm.Global;
import dev.kiln.mlir.llvm.LlvmModule;
import java.util.List;

/** Lays out the variables in shared memory where MLIR's lowering does not. */
final class SharedVariables {
    private static final int ADDRESS_SPACE = 3;
    private static final int BOX_ALIGNMENT = 128;

    /** The widest swizzle repeats after this many bytes, and counts from an address that is a multiple of it. */
    private static final int SWIZZLE_ALIGNMENT = 1024;

    private SharedVariables() {}

    static boolean isShared(Global variable) {
        return variable.addressSpace() == ADDRESS_SPACE;
    }

    /**
     * MLIR defines dynamic shared memory as empty arrays, which would get a byte each among the static variables. It
     * must be one external array, which the driver places after them.
     */
    static void declareDynamic(LlvmModule llvm) {
        List<Global> arrays = llvm.variables().stream()
                .filter(variable -> isShared(variable) && variable.contents().size() == 0)
                .toList();
        if (!arrays.isEmpty()) {
            Global first = arrays.getFirst();
            arrays.stream().skip(1).forEach(other -> other.replaceUsesWith(first));
            arrays.forEach(other -> first.alignToAtLeast(other.alignment()));
            first.dropDefinition();
            first.rename("kiln_dynamic_shared");
        }
    }

    /** A workgroup memref has no way to ask for what the tensor copy engine needs of it. */
    static void alignForTensorCopies(LlvmModule llvm) {
        llvm.variables().stream().filter(SharedVariables::isShared).forEach(variable -> {
            long size = variable.contents().size();
            if (size == 0 || size >= BOX_ALIGNMENT) {
                variable.alignToAtLeast(size == 0 || size >= SWIZZLE_ALIGNMENT ? SWIZZLE_ALIGNMENT : BOX_ALIGNMENT);
            }
        });
    }
}
