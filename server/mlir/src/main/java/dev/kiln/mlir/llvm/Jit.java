package dev.kiln.mlir.llvm;

import dev.kiln.mlir.internal.LlvmC;
import dev.kiln.mlir.internal.Scratch;
import java.util.Map;

/** Links object files into this process. Closing it unloads them. */
public final class Jit implements AutoCloseable {
    /** Generated code calls math functions, and helpers for types that the processor lacks. */
    private static final String[] LIBRARIES = {"libm.so.6", "libgcc_s.so.1"};

    private static final long EXPORTED_AND_CALLABLE = 1 | 4;

    private long pointer;

    /** A linker that resolves {@code symbols} to their addresses, and other names in the C libraries. */
    public Jit(Map<String, Long> symbols) {
        Llvm.start();
        try (var scratch = new Scratch()) {
            Scratch.Out out = scratch.out();
            LlvmException.check(LlvmC.LLVMOrcCreateLLJIT.call(out.address(), 0));
            pointer = out.get();
            for (String library : LIBRARIES) {
                LlvmException.check(LlvmC.LLVMOrcCreateDynamicLibrarySearchGeneratorForPath.call(
                        out.address(), scratch.cString(library), 0, 0, 0));
                LlvmC.LLVMOrcJITDylibAddGenerator.call(dylib(), out.get());
            }
            symbols.forEach((name, address) -> {
                long interned = LlvmC.LLVMOrcLLJITMangleAndIntern.call(raw(), scratch.cString(name));
                long unit =
                        LlvmC.LLVMOrcAbsoluteSymbols.call(scratch.words(interned, address, EXPORTED_AND_CALLABLE), 1);
                LlvmException.check(LlvmC.LLVMOrcJITDylibDefine.call(dylib(), unit));
            });
        }
    }

    public void add(byte[] object) {
        LlvmException.check(LlvmC.LLVMOrcLLJITAddObjectFile.call(raw(), dylib(), Llvm.buffer(object)));
    }

    /** The address of a function, which is linked now if it was not before. */
    public long lookup(String name) {
        try (var scratch = new Scratch()) {
            Scratch.Out address = scratch.out();
            LlvmException.check(LlvmC.LLVMOrcLLJITLookup.call(raw(), address.address(), scratch.cString(name)));
            return address.get();
        }
    }

    private long dylib() {
        return LlvmC.LLVMOrcLLJITGetMainJITDylib.call(raw());
    }

    private long raw() {
        if (pointer == 0) {
            throw new IllegalStateException("the JIT is closed");
        }
        return pointer;
    }

    @Override
    public void close() {
        if (pointer != 0) {
            long jit = pointer;
            pointer = 0;
            LlvmException.check(LlvmC.LLVMOrcDisposeLLJIT.call(jit));
        }
    }
}
