package dev.kiln.sdk.usage;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.v1.Operation;
import java.util.List;
import java.util.function.Consumer;

final class Programs {
    private Programs() {}

    /** The messages of the function with this body. */
    static Operation function(Consumer<Block> body) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", body);
        return module.build().toProto().getModule().getOperations(0);
    }

    static dev.kiln.v1.Block entry(Operation op) {
        return op.getRegions(0).getBlocks(0);
    }

    /** The one op of this name in the function with this body. */
    static Operation only(String name, Consumer<Block> body) {
        return only(name, function(body));
    }

    static Operation only(String name, Operation parent) {
        List<Operation> found = entry(parent).getOperationsList().stream()
                .filter(op -> op.getName().equals(name))
                .toList();
        if (found.size() != 1) {
            throw new AssertionError(found.size() + " ops are called " + name);
        }
        return found.get(0);
    }

    static List<String> ids(Operation op, String operand) {
        return op.getOperandsOrThrow(operand).getIdsList();
    }
}
