package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Fuses chains of elementwise ops on tensors, and then turns all tensors into memrefs. */
public final class Bufferize {
    private static final String PASSES =
            "convert-elementwise-to-linalg,convert-tensor-to-linalg,linalg-generalize-named-ops,"
                    + // A fused op stays alive while something asks for its size, and so keeps the next from being
                    // fused.
                    "linalg-fuse-elementwise-ops,resolve-shaped-type-result-dims,canonicalize,linalg-fuse-elementwise-ops,cse,"
                    + // Fusion gives ops empty outputs, where a tile could be computed in its place.
                    "eliminate-empty-tensors,"
                    + "one-shot-bufferize{bufferize-function-boundaries=true function-boundary-type-conversion=identity-layout-map"
                    + " allow-return-allocs-from-loops=true},canonicalize,cse";

    private static final long MAX_STACK_ELEMENTS = 4096;

    private Bufferize() {}

    public static void run(Unit unit) {
        List<Operation> ops = unit.hostOps();
        if (ops.stream().noneMatch(Bufferize::mayMakeTensors)) {
            return;
        }
        List<Type> types = ops.stream()
                .flatMap(op -> Buffers.valuesOf(op).stream())
                .map(Value::type)
                .distinct()
                .toList();
        if (types.stream().noneMatch(Type::isTensor)) {
            return;
        }
        ops.stream().filter(op -> op.is("func.func")).forEach(Bufferize::protectArguments);
        unit.scope().load("linalg");
        Sizes.checkSlices(unit);
        Generalize.maps(unit);
        Generalize.shuffles(unit);
        unit.module().runPasses(PASSES);
        unit.hostOps("memref.alloc").stream()
                .filter(Bufferize::fitsOnAThreadsStack)
                .forEach(Bufferize::moveToStack);
        if (types.stream().noneMatch(Buffers::isBuffer)) {
            // All memory is the compiler's own. Otherwise what it allocated lasts until the run ends.
            unit.module().runPasses("buffer-deallocation-pipeline,convert-bufferization-to-memref");
        }
        unit.hostOps("memref.copy").stream()
                .filter(copy -> !isInParallelLoop(copy))
                .forEach(Bufferize::copyOnDevice);
    }

    /** A quick look, which spares most programs one at all their values. */
    private static boolean mayMakeTensors(Operation op) {
        String name = op.name();
        return name.startsWith("tensor.")
                || name.startsWith("bufferization.")
                || name.startsWith("linalg.")
                || (op.is("func.func") && Symbols.signature(op).toString().contains("tensor<"));
    }

    /**
     * A tensor is a value, so a function must not compute in the memory of one that it was given. Those
     * that a program only declares print.
     */
    public static void protectArguments(Operation function) {
        List<Type> inputs = Symbols.signature(function).inputs();
        Attribute readOnly = function.scope()
                .attribute(
                        function.blocks().isEmpty()
                                ? "{bufferization.access = \"read\"}"
                                : "{bufferization.writable = false}");
        function.setAttribute(
                "arg_attrs", Attribute.array(function.scope(), Collections.nCopies(inputs.size(), readOnly)));
    }

    /** A small temporary of one turn of a parallel loop. On the heap, it would keep the loop on the host. */
    private static boolean fitsOnAThreadsStack(Operation alloc) {
        return isInParallelLoop(alloc)
                && alloc.operands().isEmpty()
                && alloc.result().type().elementCount() <= MAX_STACK_ELEMENTS
                && (isParallelLoop(alloc.block().owner()) || !leavesItsBlock(alloc.result()))
                && alloc.result().uses().stream().noneMatch(use -> use.user().is("memref.dealloc"));
    }

    private static boolean leavesItsBlock(Value buffer) {
        return buffer.uses().stream()
                .map(Value.Use::user)
                .anyMatch(user -> user.next() == null
                        || Buffers.buffers(user.results()).stream().anyMatch(Bufferize::leavesItsBlock));
    }

    private static void moveToStack(Operation alloc) {
        Type type = alloc.result().type();
        alloc.replaceWith(List.of(Emitter.before(alloc).allocate("memref.alloca", type, List.of(), List.of())));
    }

    static boolean isInParallelLoop(Operation op) {
        return Stream.iterate(op.parent(), Objects::nonNull, Operation::parent).anyMatch(Bufferize::isParallelLoop);
    }

    private static boolean isParallelLoop(Operation op) {
        return op.is("scf.forall") || op.is("gpu.launch") || op.name().endsWith(".parallel");
    }

    private static void copyOnDevice(Operation copy) {
        Emitter.before(copy).statement("gpu.memcpy", copy.operands().reversed());
        copy.erase();
    }
}
