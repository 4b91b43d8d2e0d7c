package dev.kiln.compiler.ir;

import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/** Gives generated device code arrays that a block's threads share. */
public final class SharedMemory {
    private SharedMemory() {}

    /** A new array for code of {@code function}, as a global of its gpu.module. */
    public static Value allocate(Emitter at, Operation function, int length, Type element) {
        String name = Symbols.fresh(function.block().owner(), function.symbol() + "_shared");
        Type type = at.type("memref<" + length + "x" + element + ", #gpu.address_space<workgroup>>");
        Emitter top = Emitter.before(function);
        top.create(top.state("memref.global")
                .attribute("sym_name", top.string(name))
                .attribute("sym_visibility", top.string("private"))
                .attribute("type", Attribute.of(type))
                .attribute("initial_value", Attribute.unit(top.scope())));
        return at.create(at.state("memref.get_global")
                        .attribute("name", Attribute.symbol(at.scope(), List.of(name)))
                        .results(type))
                .result();
    }
}
