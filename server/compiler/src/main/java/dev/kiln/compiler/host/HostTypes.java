package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import java.util.List;

/** Takes the device out of the host's types: tokens and handles become numbers, and memrefs lose their memory spaces. */
final class HostTypes {
    private HostTypes() {}

    static void run(Unit unit) {
        for (Operation op : unit.hostOps()) {
            Buffers.valuesOf(op).forEach(value -> value.setType(convert(value.type())));
            if (op.is("func.func") || op.is("memref.global")) {
                String key = op.is("func.func") ? "function_type" : "type";
                op.setAttribute(key, Attribute.of(convert(op.attribute(key).asType())));
            }
        }
        unit.hostOps("memref.memory_space_cast").forEach(cast -> cast.replaceWith(List.of(cast.operand(0))));
    }

    private static Type convert(Type type) {
        if (type.isFunction()) {
            return Type.function(
                    type.scope(),
                    type.inputs().stream().map(HostTypes::convert).toList(),
                    type.results().stream().map(HostTypes::convert).toList());
        }
        if (type.isMemRef()) {
            return type.withoutMemorySpace();
        }
        return type.toString().startsWith("!gpu.") ? type.scope().type("i64") : type;
    }
}
