package dev.kiln.mlir.llvm;

import dev.kiln.mlir.internal.LlvmC;
import dev.kiln.mlir.internal.Native;
import dev.kiln.mlir.internal.Scratch;

/** A back end. It is slow to make, so keep it. */
public final class TargetMachine implements AutoCloseable {
    private static final int OPTIMIZE_DEFAULT = 2;
    private static final int RELOCATE_PIC = 2;
    private static final int CODE_MODEL_DEFAULT = 0;

    final String triple;
    final String layoutText;
    private final boolean emitsText;
    private final long layout;
    private long pointer;
    private long emitter;
    private boolean prepared;

    private TargetMachine(String triple, String cpu, String features, boolean emitsText) {
        Llvm.start();
        this.triple = triple;
        this.emitsText = emitsText;
        try (var scratch = new Scratch()) {
            Scratch.Out target = scratch.out();
            Scratch.Out error = scratch.out();
            if (LlvmC.LLVMGetTargetFromTriple.integer(scratch.cString(triple), target.address(), error.address())
                    != 0) {
                throw new LlvmException(Llvm.take(error.get()));
            }
            pointer = LlvmC.LLVMCreateTargetMachine.call(
                    target.get(),
                    scratch.cString(triple),
                    scratch.cString(cpu),
                    scratch.cString(features),
                    OPTIMIZE_DEFAULT,
                    RELOCATE_PIC,
                    CODE_MODEL_DEFAULT);
        }
        layout = LlvmC.LLVMCreateTargetDataLayout.call(pointer);
        layoutText = Llvm.take(LlvmC.LLVMCopyStringRepOfTargetData.call(layout));
    }

    /** Emits PTX. LLVM aborts if the version, as major * 10 + minor, is too old for the chip. */
    public static TargetMachine nvptx(String chip, int ptxVersion) {
        return new TargetMachine("nvptx64-nvidia-cuda", chip, "+ptx" + ptxVersion, true);
    }

    /** Emits ELF objects for this machine's processor. */
    public static TargetMachine host() {
        return new TargetMachine(
                Llvm.take(LlvmC.LLVMGetDefaultTargetTriple.call()),
                Llvm.take(LlvmC.LLVMGetHostCPUName.call()),
                // These round to bf16 with subnormal numbers flushed to zero.
                Llvm.take(LlvmC.LLVMGetHostCPUFeatures.call()) + ",-avx512bf16,-avxneconvert",
                false);
    }

    /** Does now the part of the next emit that does not depend on its module. */
    public void prepare() {
        if (!prepared) {
            LlvmC.kilnEmitterDestroy.call(emitter);
            emitter = LlvmC.kilnEmitterCreate.call(raw(), emitsText ? 1 : 0);
            prepared = true;
        }
    }

    byte[] emit(long module) {
        prepare();
        prepared = false;
        try (var scratch = new Scratch()) {
            Scratch.Out length = scratch.out();
            long code = LlvmC.kilnEmitterRun.call(emitter, module, length.address());
            return Native.bytes(code, length.get());
        }
    }

    long raw() {
        if (pointer == 0) {
            throw new IllegalStateException("the target machine is closed");
        }
        return pointer;
    }

    long layout() {
        raw();
        return layout;
    }

    @Override
    public void close() {
        if (pointer != 0) {
            LlvmC.kilnEmitterDestroy.call(emitter);
            emitter = 0;
            prepared = false;
            LlvmC.LLVMDisposeTargetData.call(layout);
            LlvmC.LLVMDisposeTargetMachine.call(pointer);
            pointer = 0;
        }
    }
}
