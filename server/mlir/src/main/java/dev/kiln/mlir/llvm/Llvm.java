package dev.kiln.mlir.llvm;

import dev.kiln.mlir.internal.LlvmC;
import dev.kiln.mlir.internal.Native;
import dev.kiln.mlir.internal.Scratch;

/** What is set up once for the whole process. */
public final class Llvm {
    private static boolean started;

    private Llvm() {}

    static synchronized void start() {
        if (started) {
            return;
        }
        started = true;
        LlvmC.LLVMInitializeNVPTXTargetInfo.call();
        LlvmC.LLVMInitializeNVPTXTarget.call();
        LlvmC.LLVMInitializeNVPTXTargetMC.call();
        LlvmC.LLVMInitializeNVPTXAsmPrinter.call();
        LlvmC.LLVMInitializeX86TargetInfo.call();
        LlvmC.LLVMInitializeX86Target.call();
        LlvmC.LLVMInitializeX86TargetMC.call();
        LlvmC.LLVMInitializeX86AsmPrinter.call();
        LlvmC.LLVMInitializeX86AsmParser.call();
        try (var scratch = new Scratch()) {
            // Without this, libdevice's square root is an approximation. LLVM has no other way to set it.
            long arguments =
                    scratch.words(scratch.cString("kiln"), scratch.cString("-nvvm-reflect-add=__CUDA_PREC_SQRT=1"));
            LlvmC.LLVMParseCommandLineOptions.call(2, arguments, scratch.cString(""));
        }
    }

    /** The version of LLVM, which is MLIR's too. */
    public static String version() {
        try (var scratch = new Scratch()) {
            Scratch.Out major = scratch.out();
            Scratch.Out minor = scratch.out();
            Scratch.Out patch = scratch.out();
            LlvmC.LLVMGetVersion.call(major.address(), minor.address(), patch.address());
            return major.get() + "." + minor.get() + "." + patch.get();
        }
    }

    /** Reads and frees a string that LLVM allocated. */
    static String take(long message) {
        String text = Native.string(message);
        LlvmC.LLVMDisposeMessage.call(message);
        return text;
    }

    /** A memory buffer with a copy of {@code bytes}, for a function that takes it over. */
    static long buffer(byte[] bytes) {
        try (var scratch = new Scratch()) {
            return LlvmC.LLVMCreateMemoryBufferWithMemoryRangeCopy.call(
                    scratch.text(bytes).address(), bytes.length, scratch.cString("kiln"));
        }
    }
}
