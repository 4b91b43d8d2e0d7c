package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Mends what MLIR's lowering assumes of views: one dynamic size in a group, and no stride below zero. */
final class ExpandViews {
    private static final int NSW = 1;
    private static final int NUW = 2;

    private ExpandViews() {}

    static void reshapes(Operation module) {
        for (Operation op : module.walk("memref.expand_shape")) {
            List<Long> shape = op.result().type().shape();
            List<List<Long>> groups = op.attribute("reassociation").asArray().stream()
                    .map(Attribute::asLongs)
                    .toList();
            if (groups.stream()
                    .anyMatch(group -> group.stream()
                                    .filter(i -> shape.get(i.intValue()) == Type.DYNAMIC)
                                    .count()
                            > 1)) {
                expand(op, groups);
            }
        }
    }

    private static void expand(Operation op, List<List<Long>> groups) {
        Emitter at = Emitter.before(op);
        Type type = op.result().type();
        List<Value> sizes = Mixed.values(
                at,
                op.attribute("static_output_shape"),
                op.operands().subList(1, op.operands().size()));
        List<Value> layout = Pointers.offsetAndStrides(at, op.operand(0));
        var strides = new ArrayList<>(sizes);
        for (int group = 0; group < groups.size(); group++) {
            Value stride = layout.get(group + 1);
            for (long dimension : groups.get(group).reversed()) {
                strides.set((int) dimension, stride);
                stride = at.multiply(stride, sizes.get((int) dimension));
            }
        }
        Type.Layout known = type.layout().orElseThrow();
        List<Long> offset = List.of(known.offset());
        op.replaceWith(at.create(at.state("memref.reinterpret_cast")
                        .operandGroups(List.of(
                                List.of(op.operand(0)),
                                dynamic(offset, layout),
                                dynamic(type.shape(), sizes),
                                dynamic(known.strides(), strides)))
                        .attribute("static_offsets", numbers(at, offset))
                        .attribute("static_sizes", numbers(at, type.shape()))
                        .attribute("static_strides", numbers(at, known.strides()))
                        .results(type))
                .results());
    }

    private static List<Value> dynamic(List<Long> numbers, List<Value> values) {
        return IntStream.range(0, numbers.size())
                .filter(i -> numbers.get(i) == Type.DYNAMIC)
                .mapToObj(values::get)
                .toList();
    }

    private static Attribute numbers(Emitter at, List<Long> numbers) {
        return Attribute.denseI64(
                at.scope(), numbers.stream().mapToLong(Long::longValue).toArray());
    }

    /** Whether a load or a store goes through a memref whose strides are not known to be positive. */
    static boolean mayRunBackwards(Operation module) {
        return Stream.concat(
                        module.walk("memref.load").stream().map(op -> op.operand(0)),
                        module.walk("memref.store").stream().map(op -> op.operand(1)))
                .map(Value::type)
                .distinct()
                .filter(type -> !type.hasIdentityLayout())
                .flatMap(type -> type.layout().stream())
                .anyMatch(layout -> layout.strides().stream().anyMatch(stride -> stride < 0));
    }

    /** For a lowered module. MLIR says that no address wraps as an unsigned number, which makes each step back poison. */
    static void allowStepsBack(Operation module) {
        Type flags = module.scope().type("i32");
        Attribute signed = Attribute.integer(flags, NSW);
        Attribute both = Attribute.integer(flags, NSW | NUW);
        for (Operation op : module.walkPrefixed("llvm.")) {
            if (op.is("llvm.getelementptr")) {
                op.setProperty("noWrapFlags", Attribute.integer(flags, 0));
            } else if ((op.is("llvm.add") || op.is("llvm.mul"))
                    && op.findProperty("overflowFlags").equals(Optional.of(both))) {
                op.setProperty("overflowFlags", signed);
            }
        }
    }
}
