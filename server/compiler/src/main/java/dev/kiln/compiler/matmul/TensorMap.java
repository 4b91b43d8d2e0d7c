package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;

import dev.kiln.compiler.contraction.Operand;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.contraction.Walk;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Nvgpu;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An operand or a result as the tensor copy engine sees it.
 *
 * @param lines how many a box has; each is 128 bytes long
 */
record TensorMap(Operand operand, int lines) {
    /** The copy engine's strides have 40 bits, and count bytes. */
    private static final long MAX_STRIDE = 1L << 38;

    /** Whether a map can describe an operand. */
    static Value suits(Emitter host, Operand operand) {
        boolean isStraight = operand.term().mask().isEmpty()
                && operand.across().isStraight()
                && operand.deep().isStraight()
                && (!operand.isBatched()
                        || operand.matrices().filter(Walk::isStraight).isPresent());
        if (!isStraight) {
            return Numbers.truth(host, false);
        }
        Value stride = operand.lines().stride();
        Value between = batchStride(operand).orElse(stride);
        return all(
                host,
                operand.isAligned(host, Layouts.WIDEST_BYTES / operand.load().bytes()),
                atLeast(host, stride, operand.along().axis().count()),
                atLeast(host, between, 1),
                less(host, host.max(between, stride), MAX_STRIDE));
    }

    private static Optional<Value> batchStride(Operand operand) {
        return operand.matrices().filter(_ -> operand.isBatched()).map(Walk::stride);
    }

    /** Makes the map on the host, and returns the kernel's parameter for it. */
    Value pass(Emitter host, NewKernel kernel, String name) {
        var sizes = new ArrayList<>(
                List.of(operand.lines().axis().count(), operand.along().axis().count()));
        var strides = new ArrayList<>(List.of(operand.lines().stride(), host.index(1)));
        var box =
                new ArrayList<>(List.of(lines, SharedTile.SPAN / operand.load().bytes()));
        batchStride(operand).ifPresent(stride -> {
            sizes.addFirst(operand.batch().count());
            strides.addFirst(stride);
            box.addFirst(1);
        });
        String shape = String.join("x", box.stream().map(String::valueOf).toList());
        Type type = host.type(("!nvgpu.tensormap.descriptor<tensor = memref<%sx%s, 3>, swizzle = swizzle_128b,"
                        + " l2promo = l2promo_128b, oob = zero, interleave = none>")
                .formatted(shape, operand.load().type()));
        Value map = host.create(host.state(Nvgpu.TMA_CREATE_DESCRIPTOR)
                        .operands(view(host, sizes, strides))
                        .operands(box.stream().map(host::index).toList())
                        .results(type))
                .result();
        kernel.explain(map, "the " + name + ", in boxes of " + shape + " with the 128-byte swizzle");
        return kernel.addParameter(map, host.type("!llvm.ptr"));
    }

    /** The operand as an unranked memref. */
    private Value view(Emitter host, List<Value> sizes, List<Value> strides) {
        Value memref = operand.load().memref();
        int rank = sizes.size();
        Type element = operand.load().type();
        String space = memref.type().memorySpace().map(each -> ", " + each).orElse("");
        long[] dynamic = Stream.generate(() -> Type.DYNAMIC)
                .limit(rank)
                .mapToLong(Long::longValue)
                .toArray();
        Value ranked = host.create(host.state(Memref.REINTERPRET_CAST)
                        .attribute("static_offsets", Attribute.denseI64(host.scope(), Type.DYNAMIC))
                        .attribute("static_sizes", Attribute.denseI64(host.scope(), dynamic))
                        .attribute("static_strides", Attribute.denseI64(host.scope(), dynamic))
                        .operandGroups(List.of(List.of(memref), List.of(operand.offset()), sizes, strides))
                        .results(host.type("memref<%s%s, strided<[%s], offset: ?>%s>"
                                .formatted(
                                        "?x".repeat(rank),
                                        element,
                                        String.join(", ", Collections.nCopies(rank, "?")),
                                        space))))
                .result();
        return host.op(Memref.CAST, host.type("memref<*x" + element + space + ">"), ranked);
    }
}
