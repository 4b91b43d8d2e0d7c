package dev.kiln.mlir.llvm;

import dev.kiln.mlir.internal.LlvmC;
import dev.kiln.mlir.internal.Native;
import dev.kiln.mlir.internal.Scratch;
import java.util.List;
import java.util.stream.IntStream;

/** A function or a variable of an {@link LlvmModule}. Linking or running passes may leave it dangling. */
public final class Global {
    private static final int LINKAGE_EXTERNAL = 0;
    private static final int LINKAGE_LINK_ONCE_ODR = 3;
    private static final int LINKAGE_INTERNAL = 8;
    private static final int CONVENTION_C = 0;
    private static final int CONVENTION_PTX_KERNEL = 71;
    private static final int BY_VALUE = attributeKind("byval");
    private static final int ALIGN = attributeKind("align");

    /** A type in LLVM's syntax, with its size and alignment in bytes on the module's target. */
    public record Storage(String type, long size, int alignment) {}

    private final LlvmModule module;
    private final long pointer;

    Global(LlvmModule module, long pointer) {
        this.module = module;
        this.pointer = pointer;
    }

    public String name() {
        try (var scratch = new Scratch()) {
            Scratch.Out length = scratch.out();
            long name = LlvmC.LLVMGetValueName2.call(raw(), length.address());
            return Native.string(name, length.get());
        }
    }

    /** Renames this; LLVM adds a suffix if the name is taken. */
    public void rename(String name) {
        try (var scratch = new Scratch()) {
            Scratch.Text text = scratch.text(name);
            LlvmC.LLVMSetValueName2.call(raw(), text.address(), text.length());
        }
    }

    public boolean isDeclaration() {
        return LlvmC.LLVMIsDeclaration.integer(raw()) != 0;
    }

    public boolean isUsed() {
        return LlvmC.LLVMGetFirstUse.call(raw()) != 0;
    }

    /** Hides a definition from other modules, so that it can be dropped if unused. */
    public void internalize() {
        if (!isDeclaration()) {
            LlvmC.LLVMSetLinkage.call(raw(), LINKAGE_INTERNAL);
        }
    }

    /** Keeps a definition, whether or not this module uses it. */
    public void export() {
        LlvmC.LLVMSetLinkage.call(raw(), LINKAGE_EXTERNAL);
    }

    /** Turns a variable into a declaration. */
    public void dropDefinition() {
        LlvmC.LLVMSetInitializer.call(variable(), 0);
        LlvmC.LLVMSetLinkage.call(raw(), LINKAGE_EXTERNAL);
    }

    void linkOnlyIfNeeded() {
        if (!isDeclaration() && LlvmC.LLVMGetLinkage.integer(raw()) == LINKAGE_EXTERNAL) {
            LlvmC.LLVMSetLinkage.call(raw(), LINKAGE_LINK_ONCE_ODR);
        }
    }

    public void replaceUsesWith(Global other) {
        LlvmC.LLVMReplaceAllUsesWith.call(raw(), other.raw());
    }

    /** Turns a PTX kernel into a function that any back end can compile. */
    public void dropKernelConvention() {
        if (LlvmC.LLVMGetFunctionCallConv.integer(function()) == CONVENTION_PTX_KERNEL) {
            LlvmC.LLVMSetFunctionCallConv.call(raw(), CONVENTION_C);
        }
    }

    /** A function's parameters. For a {@code byval} pointer, this is what it points at. */
    public List<Storage> parameters() {
        return IntStream.range(0, LlvmC.LLVMCountParams.integer(function()))
                .mapToObj(this::parameter)
                .toList();
    }

    /** Whether a function's parameter is a {@code byval} pointer. */
    public boolean takesByValue(int position) {
        return LlvmC.LLVMGetEnumAttributeAtIndex.call(function(), position + 1L, BY_VALUE) != 0;
    }

    private Storage parameter(int position) {
        long byValue = LlvmC.LLVMGetEnumAttributeAtIndex.call(raw(), position + 1L, BY_VALUE);
        if (byValue == 0) {
            return storage(LlvmC.LLVMTypeOf.call(LlvmC.LLVMGetParam.call(raw(), position)));
        }
        Storage value = storage(LlvmC.LLVMGetTypeAttributeValue.call(byValue));
        long align = LlvmC.LLVMGetEnumAttributeAtIndex.call(raw(), position + 1L, ALIGN);
        int alignment = align == 0 ? 1 : LlvmC.LLVMGetEnumAttributeValue.integer(align);
        return new Storage(value.type(), value.size(), Math.max(value.alignment(), alignment));
    }

    private static int attributeKind(String name) {
        try (var scratch = new Scratch()) {
            return LlvmC.LLVMGetEnumAttributeKindForName.integer(scratch.cString(name), name.length());
        }
    }

    /** What a variable holds, with the variable's own alignment. */
    public Storage contents() {
        Storage value = storage(LlvmC.LLVMGlobalGetValueType.call(variable()));
        return new Storage(
                value.type(), value.size(), Math.max(LlvmC.LLVMGetAlignment.integer(raw()), value.alignment()));
    }

    public void alignToAtLeast(int bytes) {
        LlvmC.LLVMSetAlignment.call(variable(), Math.max(contents().alignment(), bytes));
    }

    public boolean isConstant() {
        return LlvmC.LLVMIsGlobalConstant.integer(variable()) != 0;
    }

    public int addressSpace() {
        return LlvmC.LLVMGetPointerAddressSpace.integer(LlvmC.LLVMTypeOf.call(raw()));
    }

    private Storage storage(long type) {
        return new Storage(
                Llvm.take(LlvmC.LLVMPrintTypeToString.call(type)),
                LlvmC.LLVMABISizeOfType.call(module.layout(), type),
                LlvmC.LLVMABIAlignmentOfType.integer(module.layout(), type));
    }

    private long function() {
        if (LlvmC.LLVMIsAFunction.call(raw()) == 0) {
            throw new IllegalStateException(name() + " is not a function");
        }
        return raw();
    }

    private long variable() {
        if (LlvmC.LLVMIsAFunction.call(raw()) != 0) {
            throw new IllegalStateException(name() + " is not a variable");
        }
        return raw();
    }

    private long raw() {
        module.raw();
        return pointer;
    }
}
