package dev.kiln.compiler.ir;

import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import java.util.ArrayList;
import java.util.Collections;

/** Lets a generated {@code gpu.func} take tensor maps by value, which MLIR allows only of an {@code llvm.func}. */
public final class MapParameters {
    private static final String COUNT = "kiln.map_parameters";
    private static final String BY_VALUE =
            "{llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant}";

    private MapParameters() {}

    /** Notes that a kernel's first {@code count} parameters, which are pointers, stand for maps. */
    public static void mark(Operation kernel, int count) {
        kernel.setAttribute(COUNT, Attribute.integer(kernel.scope().type("i32"), count));
    }

    /** For a kernel that has been lowered. */
    public static void passByValue(Operation kernel) {
        kernel.findAttribute(COUNT).ifPresent(count -> {
            var all = new ArrayList<>(Collections.nCopies(
                    kernel.body().arguments().size(), kernel.scope().attribute("{}")));
            Collections.fill(
                    all.subList(0, (int) count.asLong()), kernel.scope().attribute(BY_VALUE));
            kernel.setAttribute("arg_attrs", Attribute.array(kernel.scope(), all));
        });
    }
}
