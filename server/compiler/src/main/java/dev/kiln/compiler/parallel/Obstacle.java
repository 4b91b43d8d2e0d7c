package dev.kiln.compiler.parallel;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Optional;

/** What keeps a parallel loop on the host. */
record Obstacle(Operation op, String reason) {
    /** All of a kernel's parameters must fit in 4 KiB. */
    private static final int MAX_VECTOR_BITS = 8 * 1024;

    static Optional<Obstacle> in(ParallelLoop loop) {
        if (!loop.hasSharableReductions()) {
            return Optional.of(new Obstacle(loop.op(), "has a reduction that threads cannot share"));
        }
        for (Operation op : loop.op().walk()) {
            Optional<String> reason = whyNotOnDevice(op).or(() -> whyNotPassable(op, loop));
            if (reason.isPresent()) {
                return Optional.of(new Obstacle(op, reason.get()));
            }
        }
        return Optional.empty();
    }

    private static Optional<String> whyNotOnDevice(Operation op) {
        if (op.name().startsWith("gpu.") && !op.is("gpu.printf")) {
            return Optional.of("gives work to the device itself");
        }
        return Optional.ofNullable(
                switch (op.name()) {
                    case "func.call", "func.call_indirect", "llvm.call" -> "calls a function that cannot be inlined";
                    case "memref.alloc", "memref.dealloc" -> "uses the host's heap; memref.alloca would not";
                    case "memref.alloca" -> op.operands().isEmpty() ? null : "has a size that is not fixed";
                    case "vector.print", "llvm.inline_asm", "llvm.mlir.addressof", "func.constant" -> "needs the host";
                    default -> null;
                });
    }

    private static Optional<String> whyNotPassable(Operation op, ParallelLoop loop) {
        return op.operands().stream()
                .filter(value -> !loop.op().defines(value)
                        && value.definition().filter(Constants::isConstant).isEmpty())
                .map(Value::type)
                .filter(type -> !isPassable(type))
                .findFirst()
                .map(type -> "uses an outer value of " + type + ", which cannot be passed to a kernel");
    }

    static boolean isPassable(Type type) {
        if (type.isMemRef()) {
            return type.layout().isPresent();
        }
        if (type.isVector()) {
            return Pointers.isPackable(type.element())
                    && type.elementCount() * type.element().width() <= MAX_VECTOR_BITS;
        }
        return type.part().isScalar() && type.part().width() <= Long.SIZE;
    }
}
