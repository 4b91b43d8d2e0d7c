package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Turns the making of a tensor map into a runtime call. */
final class TensorMapCalls {
    static final String CREATE = "nvgpu.tma.create.descriptor";

    /** This and the others are in the order of the driver's enums. The sign of an integer means nothing to a copy. */
    private static final List<String> DATA_TYPES =
            List.of("i8", "i16", "i32", "", "i64", "", "f16", "f32", "f64", "bf16");

    private static final List<List<String>> OPTIONS = List.of(
            List.of("interleave = none", "interleave = interleave_16b", "interleave = interleave_32b"),
            List.of("swizzle = none", "swizzle = swizzle_32b", "swizzle = swizzle_64b", "swizzle = swizzle_128b"),
            List.of("l2promo = none", "l2promo = l2promo_64b", "l2promo = l2promo_128b", "l2promo = l2promo_256b"),
            List.of("oob = zero", "oob = nan"));

    private TensorMapCalls() {}

    static void lower(Unit unit, Operation op) {
        Emitter at = Emitter.before(op);
        Type element = op.operand(0).type().element();
        int dataType = DATA_TYPES.indexOf(element.isInteger() ? "i" + element.width() : element.toString());
        if (dataType < 0) {
            throw unit.unsupported(op, "cannot map elements of " + element);
        }
        var words = new ArrayList<>(List.of(
                at.retype(op.operand(0), at.type("!llvm.struct<(i64, ptr)>")),
                at.index(element.width() / Byte.SIZE),
                at.index(dataType)));
        String type = op.result().type().toString();
        for (List<String> choices : OPTIONS) {
            words.add(at.index(IntStream.range(0, choices.size())
                    .filter(i -> type.contains(choices.get(i)))
                    .findFirst()
                    .orElseThrow()));
        }
        List<Value> box = op.operands().subList(1, op.operands().size());
        words.add(at.index(box.size()));
        words.addAll(box);
        var lengths = new ArrayList<>(Collections.nCopies(words.size(), 1));
        lengths.set(0, 2);
        Value handle =
                RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_CREATE_TENSOR_MAP, unit.addSite(op, ""), words, lengths);
        op.replaceWith(List.of(at.retype(handle, op.result().type())));
    }
}
