package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Rewrites the vector ops that MLIR's conversions leave alone or get wrong, for kernels and the host alike. */
public final class ExpandVectors {
    private ExpandVectors() {}

    public static void run(Unit unit) {
        List<Operation> ops = unit.module().walkPrefixed("vector.");
        ops.forEach(op -> refuseScalable(unit, op));
        ops.stream().filter(op -> op.is("vector.mask")).toList().forEach(ExpandVectors::unmask);
        if (!ops.isEmpty()) {
            unit.module().walkPrefixed("vector.").forEach(ExpandVectors::expand);
        }
    }

    private static void refuseScalable(Unit unit, Operation op) {
        if (op.is("vector.vscale")
                || Stream.concat(op.operands().stream(), op.results().stream())
                        .map(Value::type)
                        .anyMatch(type -> type.isVector() && type.toString().contains("["))) {
            throw unit.unsupported(op, "needs scalable vectors, which no device has");
        }
    }

    private static void expand(Operation op) {
        Emitter at = Emitter.before(op);
        switch (op.name()) {
            case "vector.multi_reduction", "vector.contract" -> op.replaceWith(reduce(op, at, List.of()));
            case "vector.scan" -> op.replaceWith(new VectorReductions(op, at, List.of()).scan());
            case "vector.to_elements" -> op.replaceWith(VectorElements.of(at, op.operand(0)));
            case "vector.load" -> loadRows(op, at);
            case "vector.store" -> storeRows(op, at);
            case "vector.extract" -> extractAnywhere(op, at);
            case "vector.insert" -> insertAnywhere(op, at);
            default -> {}
        }
    }

    private static List<Value> reduce(Operation op, Emitter at, List<Value> mask) {
        var reductions = new VectorReductions(op, at, mask);
        return List.of(op.is("vector.contract") ? reductions.contraction() : reductions.multiReduction());
    }

    /** MLIR can lower a masked {@code vector.reduction} or {@code vector.outerproduct}, so those stay. */
    public static void unmask(Operation masking) {
        Emitter at = Emitter.before(masking);
        Value mask = masking.operand(0);
        Operation op = masking.body().operations().getFirst();
        List<Value> results;
        switch (op.name()) {
            case "vector.multi_reduction", "vector.contract" -> results = reduce(op, at, VectorElements.of(at, mask));
            case "vector.yield" -> results = op.operands();
            case "vector.transfer_read", "vector.transfer_write" -> {
                var groups = new ArrayList<>(op.operandGroups());
                groups.set(groups.size() - 1, List.of(mask));
                results = at.create(at.state(op.name())
                                .operandGroups(groups)
                                .attribute("permutation_map", op.attribute("permutation_map"))
                                .attribute("in_bounds", op.attribute("in_bounds"))
                                .results(Emitter.types(op.results())))
                        .results();
            }
            case "vector.gather" -> {
                int own = op.operands().size() - 2;
                op.setOperand(own, at.binary("arith.andi", op.operand(own), mask));
                results = at.copy(op).results();
            }
            default -> {
                return;
            }
        }
        boolean passesThrough = masking.operands().size() > 1;
        masking.replaceWith(passesThrough ? List.of(at.select(mask, results.getFirst(), masking.operand(1))) : results);
    }

    private static void loadRows(Operation load, Emitter at) {
        Type type = load.result().type();
        if (hasRows(type, load.operand(0))) {
            var elements = new ArrayList<Value>();
            for (List<Value> place : rows(at, type, load.operands())) {
                Value row = at.op(
                        "vector.load", type.element().vector(type.shape().getLast()), place.toArray(Value[]::new));
                elements.addAll(VectorElements.of(at, row));
            }
            load.replaceWith(List.of(VectorElements.join(at, elements, type)));
        }
    }

    private static void storeRows(Operation store, Emitter at) {
        Type type = store.operand(0).type();
        if (hasRows(type, store.operand(1))) {
            List<Value> elements = VectorElements.of(at, store.operand(0));
            int length = Math.toIntExact(type.shape().getLast());
            int first = 0;
            for (List<Value> place :
                    rows(at, type, store.operands().subList(1, store.operands().size()))) {
                Value row = at.vector(elements.subList(first, first + length));
                at.create(at.state("vector.store").operands(row).operands(place));
                first += length;
            }
            store.erase();
        }
    }

    private static boolean hasRows(Type vector, Value memref) {
        return vector.rank() > 1 && !memref.type().element().isVector();
    }

    /** The memref and the indices of each of a vector's rows, from those of the first. */
    private static List<List<Value>> rows(Emitter at, Type vector, List<Value> first) {
        return VectorElements.points(vector.shape().subList(0, vector.rank() - 1)).stream()
                .<List<Value>>map(row -> {
                    var place = new ArrayList<>(first);
                    for (int i = 0; i < row.size(); i++) {
                        int index = first.size() - vector.rank() + i;
                        place.set(index, at.add(first.get(index), at.index(row.get(i))));
                    }
                    return place;
                })
                .toList();
    }

    /** LLVM can index only a vector's last dimension by a value. */
    private static void extractAnywhere(Operation op, Emitter at) {
        if (op.operands().size() > 1 && op.operand(0).type().rank() > 1) {
            Value flat = VectorElements.flat(at, op.operand(0));
            Value first = offset(op, at, 0);
            Type type = op.result().type();
            List<Value> elements = LongStream.range(0, type.isVector() ? type.elementCount() : 1)
                    .mapToObj(i -> atValue(at, "vector.extract", type.element(), flat, at.add(first, at.index(i))))
                    .toList();
            op.replaceWith(List.of(VectorElements.join(at, elements, type)));
        }
    }

    private static void insertAnywhere(Operation op, Emitter at) {
        if (op.operands().size() > 2 && op.operand(1).type().rank() > 1) {
            Value flat = VectorElements.flat(at, op.operand(1));
            Value next = offset(op, at, 1);
            for (Value element : VectorElements.of(at, op.operand(0))) {
                flat = atValue(at, "vector.insert", flat.type(), element, flat, next);
                next = at.add(next, at.index(1));
            }
            op.replaceWith(List.of(VectorElements.reshape(at, flat, op.result().type())));
        }
    }

    /** Where an op's position starts among the elements of its operand number {@code vector}. */
    private static Value offset(Operation op, Emitter at, int vector) {
        List<Value> position = Mixed.values(
                at,
                op.attribute("static_position"),
                op.operands().subList(vector + 1, op.operands().size()));
        List<Long> shape = op.operand(vector).type().shape();
        Value offset = at.index(0);
        for (int i = 0; i < shape.size(); i++) {
            offset = at.add(
                    at.multiply(offset, at.index(shape.get(i))), i < position.size() ? position.get(i) : at.index(0));
        }
        return offset;
    }

    private static Value atValue(Emitter at, String name, Type result, Value... operands) {
        return at.create(at.state(name)
                        .attribute("static_position", Attribute.denseI64(at.scope(), Type.DYNAMIC))
                        .operands(operands)
                        .results(result))
                .result();
    }
}
