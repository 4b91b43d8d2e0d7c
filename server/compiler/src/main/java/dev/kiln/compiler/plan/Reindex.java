package dev.kiln.compiler.plan;

import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.kernel.Reciprocals;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.rewrite.Mixed;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Emits the indices that an element of one view has in another view of the same buffer. */
public record Reindex(Emitter at, Indices facts) {
    /** Whether it can go from {@code view} to {@code target}. */
    public static boolean reaches(Value view, Value target) {
        return Views.unshaped(view).equals(Views.unshaped(target))
                || view.definition()
                        .filter(op -> Views.RESHAPES.contains(op.name()) || op.is(Memref.SUBVIEW))
                        .map(_ -> Views.source(view))
                        .filter(source -> source.type().isMemRef() && reaches(source, target))
                        .isPresent();
    }

    public List<Value> of(Value view, List<Value> indices, Value target) {
        if (Views.unshaped(view).equals(Views.unshaped(target))) {
            return regroup(view, indices, target);
        }
        Value source = Views.source(view);
        List<Value> place = Memref.Subview.defining(view)
                .map(subview -> inSource(subview, indices))
                .orElseGet(() -> regroup(view, indices, source));
        return of(source, place, target);
    }

    /** A subview may drop dimensions of size 1, in which the index is 0 anyway. */
    private List<Value> inSource(Memref.Subview subview, List<Value> indices) {
        var place = new ArrayList<>(Mixed.values(at, subview.staticOffsets(), subview.offsets()));
        List<Value> strides = Mixed.values(at, subview.staticStrides(), subview.strides());
        List<Integer> outer = Views.longerThanOne(subview.staticSizes());
        List<Integer> inner = Views.longerThanOne(subview.result().type().shape());
        for (int i = 0; i < outer.size(); i++) {
            int dimension = outer.get(i);
            place.set(
                    dimension,
                    at.add(place.get(dimension), at.multiply(indices.get(inner.get(i)), strides.get(dimension))));
        }
        return place;
    }

    /** For two shapes of one sequence of elements. It matches their dimensions in the smallest groups that it can prove. */
    private List<Value> regroup(Value from, List<Value> indices, Value to) {
        List<Integer> sources = Views.longerThanOne(from.type().shape());
        List<Integer> targets = Views.longerThanOne(to.type().shape());
        var place = new ArrayList<>(Collections.nCopies(to.type().rank(), at.index(0)));
        while (!sources.isEmpty() && !targets.isEmpty()) {
            var some = new ArrayList<>(List.of(sources.removeLast()));
            var others = new ArrayList<>(List.of(targets.removeLast()));
            while (!(sources.isEmpty() && targets.isEmpty())
                    && !size(from, some).equals(size(to, others))) {
                boolean isShorter =
                        size(from, some).constant() < size(to, others).constant();
                boolean isKnown =
                        size(from, some).isConstant() && size(to, others).isConstant();
                if (targets.isEmpty() || (!sources.isEmpty() && (isShorter || !isKnown))) {
                    some.addFirst(sources.removeLast());
                } else {
                    others.addFirst(targets.removeLast());
                }
            }
            Value number = indices.get(some.getFirst());
            for (int dimension : some.subList(1, some.size())) {
                number = at.add(at.multiply(number, Views.size(at, from, dimension)), indices.get(dimension));
            }
            for (int dimension : others.subList(1, others.size()).reversed()) {
                Value size = Views.size(at, to, dimension);
                Value quotient = Reciprocals.divide(at, number, size);
                place.set(dimension, at.subtract(number, at.multiply(quotient, size)));
                number = quotient;
            }
            place.set(others.getFirst(), number);
        }
        return place;
    }

    private Linear size(Value memref, List<Integer> dimensions) {
        return dimensions.stream().map(each -> facts.size(memref, each)).reduce(Linear.of(1), Linear::times);
    }
}
