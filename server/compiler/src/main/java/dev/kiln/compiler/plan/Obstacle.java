package dev.kiln.compiler.plan;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Vector;
import dev.kiln.internal.LaunchLimits;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What keeps a parallel loop on the host. */
record Obstacle(Operation op, String reason) {
    /** It leaves room for the parameters that the mapping adds. */
    private static final int MAX_PARAMETER_BYTES = LaunchLimits.MAX_LARGE_PARAMETER_BYTES - 2048;

    private static final int MAX_SCALAR_BITS = 128;
    private static final int MAX_VECTOR_BITS = 8 * 1024;

    /** A GPU sets a stack aside for each of the some 250,000 threads that it can hold. */
    private static final int MAX_STACK_BYTES = 64 << 10;

    static Optional<Obstacle> in(ParallelLoop loop) {
        if (!loop.hasSharableReductions()) {
            return Optional.of(new Obstacle(loop.op(), "has a reduction that threads cannot share"));
        }
        // Each reduction has a buffer for its blocks' totals.
        return within(loop.op(), loop.initial().size());
    }

    /** For any op whose regions are to become a kernel, which takes so many buffers of Kiln's own. */
    static Optional<Obstacle> within(Operation loop, int buffers) {
        double stack = 0;
        double parameters = (double) buffers * Long.BYTES;
        var passed = new HashSet<Value>();
        for (Operation op : loop.walk()) {
            Optional<String> reason = whyNotOnDevice(op).or(() -> whyNotPassable(op, loop));
            if (reason.isPresent()) {
                return Optional.of(new Obstacle(op, reason.get()));
            }
            stack += op.is(Memref.ALLOCA) ? Bytes.of(op.result().type()) : 0;
            if (stack > MAX_STACK_BYTES) {
                return Optional.of(
                        new Obstacle(op, "brings an iteration's stack to more than " + MAX_STACK_BYTES + " bytes"));
            }
            parameters += outerValues(op, loop)
                    .filter(passed::add)
                    .mapToDouble(Obstacle::parameterBytes)
                    .sum();
            if (parameters > MAX_PARAMETER_BYTES) {
                return Optional.of(
                        new Obstacle(op, "uses more outer values than a kernel's 32 KiB of parameters hold"));
            }
        }
        return Optional.empty();
    }

    private static Optional<String> whyNotOnDevice(Operation op) {
        if (op.name().startsWith("gpu.") && !op.is(Gpu.PRINTF)) {
            return Optional.of("gives work to the device itself");
        }
        if (op.results().stream()
                .map(result -> result.type().element())
                .anyMatch(type -> type.isFloat() && type.width() > Double.SIZE)) {
            return Optional.of("gives a float wider than f64, which a GPU lacks");
        }
        return Optional.ofNullable(
                switch (op.name()) {
                    case Func.CALL, Func.CALL_INDIRECT, Llvm.CALL -> "calls a function that cannot be inlined";
                    case Memref.ALLOC, Memref.DEALLOC -> "uses the host's heap; memref.alloca would not";
                    case Memref.ALLOCA -> op.operands().isEmpty() ? null : "has a size that is not fixed";
                    case Memref.EXTRACT_ALIGNED_POINTER_AS_INDEX, Llvm.INTTOPTR ->
                        "works with an address, and the device has other addresses than the host";
                    case Memref.LOAD -> whyNotStored(Memref.Load.of(op).memref());
                    case Memref.STORE -> whyNotStored(Memref.Store.of(op).memref());
                    case Memref.COPY -> whyNotStored(Memref.Copy.of(op).source());
                    case Vector.PRINT, Llvm.INLINE_ASM, Llvm.MLIR_ADDRESSOF, Func.CONSTANT -> "needs the host";
                    default -> null;
                });
    }

    private static @Nullable String whyNotStored(Value memref) {
        return Buffers.isBuffer(memref.type().element())
                ? "keeps memrefs or pointers in memory, where they hold the host's addresses"
                : null;
    }

    private static Stream<Value> outerValues(Operation op, Operation loop) {
        return op.operands().stream()
                .filter(value -> !loop.defines(value)
                        && value.definition().filter(Constants::isConstant).isEmpty());
    }

    /** At most, with padding. A sanitized kernel takes all that a memref's type leaves open. */
    private static double parameterBytes(Value value) {
        Type type = value.type();
        if (!type.isMemRef()) {
            return type.isVector()
                    ? 4 * Bytes.of(type) + Long.BYTES
                    : type.part().width() > Long.SIZE
                            ? 2 * Bytes.of(type) + Long.BYTES
                            : Math.max(Bytes.of(type), Long.BYTES);
        }
        Type.Layout layout = type.layout().orElseThrow();
        long open = Stream.of(List.of(layout.offset()), type.shape(), layout.strides())
                .flatMap(List::stream)
                .filter(number -> number == Type.DYNAMIC)
                .count();
        return (1.0 + open) * Long.BYTES;
    }

    private static Optional<String> whyNotPassable(Operation op, Operation loop) {
        return outerValues(op, loop)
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
        return type.part().isScalar() && type.part().width() <= MAX_SCALAR_BITS;
    }
}
