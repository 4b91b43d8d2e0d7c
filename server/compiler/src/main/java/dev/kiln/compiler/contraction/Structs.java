package dev.kiln.compiler.contraction;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/** Packs and unpacks the structs of equal registers that tensor cores' instructions take and give. */
public final class Structs {
    private Structs() {}

    static Type type(Type field, int count) {
        return field.scope()
                .type("!llvm.struct<(" + String.join(", ", Collections.nCopies(count, field.toString())) + ")>");
    }

    public static List<Value> fields(Emitter at, Value struct, Type field, int count) {
        return LongStream.range(0, count)
                .mapToObj(i -> Llvm.extractvalue(at, field, List.of(i), struct))
                .toList();
    }

    static Value pack(Emitter at, List<Value> fields) {
        Value struct = Llvm.mlirPoison(at, type(fields.getFirst().type(), fields.size()));
        for (int i = 0; i < fields.size(); i++) {
            struct = Llvm.insertvalue(at, List.of((long) i), struct, fields.get(i));
        }
        return struct;
    }
}
