package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;

/** Gives generated device code arrays that a block's threads share. */
public final class SharedMemory {
    private static final String SPACE = "#gpu.address_space<workgroup>";

    /** The tensor copy engine's swizzle counts from a multiple of this. */
    private static final int SWIZZLE_ALIGNMENT = 1024;

    private SharedMemory() {}

    /** A new array for code of {@code function}, as a global of its gpu.module. */
    public static Value allocate(Emitter at, Operation function, int length, Type element) {
        return allocate(
                at, function, at.type("memref<" + length + "x" + element + ", " + SPACE + ">"), Optional.empty());
    }

    /** The start of a kernel's dynamic shared memory, as a pointer. */
    public static Value dynamic(Emitter at, Operation kernel) {
        Emitter top = Emitter.before(kernel);
        String name = Symbols.fresh(kernel.block().owner(), "tiles");
        Operation global = top.create(top.state(Llvm.MLIR_GLOBAL)
                .attribute("sym_name", top.string(name))
                .attribute("global_type", Attribute.of(top.type("!llvm.array<0 x i8>")))
                .attribute("linkage", top.scope().attribute("#llvm.linkage<external>"))
                .attribute("addr_space", Attribute.integer(top.type("i32"), 3))
                .attribute("alignment", top.i64(SWIZZLE_ALIGNMENT))
                .regions(1));
        return Pointers.global(at, global.symbol(), "!llvm.ptr<3>");
    }

    public static boolean holds(Type type) {
        return type.isMemRef()
                && type.memorySpace()
                        .filter(space -> space.isInteger()
                                ? space.asLong() == 3
                                : space.toString().equals(SPACE))
                        .isPresent();
    }

    /** The same, of a type that workgroup memory {@link #holds}. */
    public static Value allocate(Emitter at, Operation function, Type type, Optional<Attribute> alignment) {
        String name = Symbols.fresh(function.block().owner(), function.symbol() + "_shared");
        Emitter top = Emitter.before(function);
        Operation global = top.create(top.state(Memref.GLOBAL)
                .attribute("sym_name", top.string(name))
                .attribute("sym_visibility", top.string("private"))
                .attribute("type", Attribute.of(type))
                .attribute("initial_value", Attribute.unit(top.scope())));
        alignment.ifPresent(bytes -> global.setAttribute("alignment", bytes));
        return at.create(at.state(Memref.GET_GLOBAL)
                        .attribute("name", Attribute.symbol(at.scope(), List.of(name)))
                        .results(type))
                .result();
    }
}
