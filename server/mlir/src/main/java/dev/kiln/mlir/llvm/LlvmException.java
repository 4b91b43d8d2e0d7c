package dev.kiln.mlir.llvm;

import dev.kiln.mlir.internal.LlvmC;
import dev.kiln.mlir.internal.Native;

/** LLVM refused something. */
public final class LlvmException extends RuntimeException {
    private static final long serialVersionUID = 1;

    LlvmException(String message) {
        super(message);
    }

    /** Throws, and frees, an {@code LLVMErrorRef} that is not success. */
    static void check(long error) {
        if (error != 0) {
            long message = LlvmC.LLVMGetErrorMessage.call(error);
            String text = Native.string(message);
            LlvmC.LLVMDisposeErrorMessage.call(message);
            throw new LlvmException(text);
        }
    }
}
