package dev.kiln.compiler.attention;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.contraction.Axis;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.kernel.Coordinates;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The proof that a store's iterations are the elements of its memref, and the way back from an element to its iteration.
 *
 * @param parts the memref's dimensions, in groups that some of the loops' indices number together
 */
record Coverage(Access store, List<Part> parts) {
    /** The dimensions from {@code first} up to {@code end}, and those indices, the fastest first. */
    record Part(int first, int end, List<Value> indices) {}

    /** {@code around} has the indices of the loops around the store, which may see its memref in another shape. */
    static Optional<Coverage> of(Access store, Indices facts, List<Value> around) {
        var parts = new ArrayList<Part>();
        var left = new HashSet<>(around);
        int end = store.indices().size();
        Linear number = Linear.of(0);
        Linear size = Linear.of(1);
        for (int i = end - 1; i >= 0 && number.isSmall() && size.isSmall(); i--) {
            number = number.plus(facts.form(store.indices().get(i)).times(size));
            size = size.times(facts.size(store.memref(), i));
            Optional<List<Value>> indices = digits(number, size, facts, left);
            if (indices.isPresent()) {
                parts.add(new Part(i, end, indices.get()));
                indices.get().forEach(left::remove);
                end = i;
                number = Linear.of(0);
                size = Linear.of(1);
            }
        }
        return end == 0 && left.isEmpty() ? Optional.of(new Coverage(store, parts)) : Optional.empty();
    }

    /** The indices that are the digits of a number, the fastest first, if that takes each value below {@code size} once. */
    private static Optional<List<Value>> digits(Linear number, Linear size, Indices facts, Set<Value> candidates) {
        var digits = new ArrayList<Value>();
        Linear rest = number;
        Linear weight = Linear.of(1);
        while (!rest.equals(Linear.of(0)) && weight.isSmall()) {
            Linear before = rest;
            Linear unit = weight;
            Optional<Value> next = candidates.stream()
                    .filter(index -> Range.of(index).filter(Range::countsUp).isPresent())
                    .filter(index -> before.minus(Linear.unknown(index).times(unit))
                                    .terms()
                                    .size()
                            < before.terms().size())
                    .findFirst();
            if (next.isEmpty()) {
                return Optional.empty();
            }
            digits.add(next.get());
            rest = rest.minus(Linear.unknown(next.get()).times(weight));
            weight = weight.times(facts.form(Axis.countOf(next.get())));
        }
        return rest.equals(Linear.of(0)) && weight.equals(size) ? Optional.of(digits) : Optional.empty();
    }

    /** The iteration that stores the element at this place. */
    Mapping iterationOf(Emitter at, List<Value> place) {
        var iteration = new Mapping();
        for (Part part : parts) {
            if (!part.indices.isEmpty()) {
                Value number = place.get(part.first);
                for (int i = part.first + 1; i < part.end; i++) {
                    number = at.add(at.multiply(number, Views.size(at, store.memref(), i)), place.get(i));
                }
                iteration.putAll(
                        part.indices,
                        Coordinates.of(
                                at,
                                number,
                                part.indices.stream().map(Axis::countOf).toList()));
            }
        }
        return iteration;
    }
}
