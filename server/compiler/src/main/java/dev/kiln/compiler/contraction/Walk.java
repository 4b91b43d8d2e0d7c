package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.Coordinates;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * How an operand moves through memory along an axis.
 *
 * @param legs the fastest first; indices that together have one stride are one leg
 */
public record Walk(Axis axis, List<Leg> legs) {
    /** The host's values; the stride counts elements. */
    record Leg(Value count, Value stride) {}

    /** An index that is {@code masked} keeps a leg to itself, so that a piece never straddles two of its values. */
    static Walk of(Emitter host, Axis axis, Function<Value, Value> strideOf, Predicate<Value> masked) {
        var legs = new ArrayList<Leg>();
        boolean mayGrow = false;
        for (Value index : axis.indices().reversed()) {
            var leg = new Leg(Axis.countOf(index), strideOf.apply(index));
            if (mayGrow && !masked.test(index) && continues(host, legs.getLast(), leg)) {
                Leg faster = legs.removeLast();
                leg = new Leg(host.multiply(faster.count, leg.count), faster.stride);
            }
            legs.add(leg);
            mayGrow = !masked.test(index);
        }
        return new Walk(axis, legs.isEmpty() ? List.of(new Leg(axis.count(), host.index(0))) : legs);
    }

    private static boolean continues(Emitter host, Leg faster, Leg slower) {
        return Constants.integer(host.multiply(faster.count, faster.stride))
                .filter(end -> Constants.is(slower.stride, end))
                .isPresent();
    }

    /** Whether one stride describes it. */
    public boolean isStraight() {
        return legs.size() == 1;
    }

    /** That of the fastest leg. */
    public Value stride() {
        return legs.getFirst().stride;
    }

    List<Value> strides() {
        return legs.stream().map(Leg::stride).toList();
    }

    /** Whether each {@code width} numbers from a multiple of it are adjacent elements. */
    Value isAdjacent(Emitter host, int width) {
        return all(
                host,
                Numbers.is(host, stride(), 1),
                isStraight() ? Numbers.truth(host, true) : Numbers.isMultiple(host, legs.getFirst().count, width));
    }

    /** The same, where {@link #isAdjacent} is known to hold. */
    Walk withUnitStride(Emitter at) {
        var known = new ArrayList<>(legs);
        known.set(0, new Leg(legs.getFirst().count, at.index(1)));
        return new Walk(axis, known);
    }

    /** The elements from the start to the i32 {@code number} plus a constant, which LLVM can fold into an address. */
    Value offset(Emitter at, Value number, int further) {
        if (isStraight()) {
            Value offset = at.multiply(Numbers.widen(at, number), stride());
            return further == 0 ? offset : join(at, stride(), further, offset);
        }
        List<Value> steps = Coordinates.of(
                at,
                Numbers.widen(at, plus(at, number, further)),
                legs.stream().map(Leg::count).toList());
        return IntStream.range(0, legs.size())
                .mapToObj(i -> at.multiply(steps.get(i), legs.get(i).stride))
                .reduce(at::add)
                .orElseThrow();
    }
}
