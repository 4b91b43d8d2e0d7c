package dev.kiln.compiler.rewrite;

import static dev.kiln.compiler.rewrite.VectorElements.position;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Writes out the ops that combine a vector's elements, one element at a time, which is how a GPU's thread must do it.
 * MLIR lowers these only outside kernels, or only for sums in one type.
 */
final class VectorReductions {
    private final Operation op;
    private final Emitter at;
    private final List<Value> mask;

    /** {@code mask} has an element for each point of the op's iteration space, or none. */
    VectorReductions(Operation op, Emitter at, List<Value> mask) {
        this.op = op;
        this.at = at;
        this.mask = mask;
    }

    Value multiReduction() {
        List<Long> shape = op.operand(0).type().shape();
        List<Long> reduced = op.attribute("reduction_dims").asLongs();
        List<Integer> kept = dimensions(shape).stream()
                .filter(dimension -> !reduced.contains((long) dimension))
                .toList();
        List<Value> source = VectorElements.of(at, op.operand(0));
        return accumulate(op.operand(1), shape, kept, point -> source.get(position(point, shape, dimensions(shape))));
    }

    Value contraction() {
        List<List<Integer>> maps = op.attribute("indexing_maps").asArray().stream()
                .map(Attribute::asAffineMap)
                .map(map -> IntStream.range(0, map.resultCount())
                        .mapToObj(i -> map.plainDimension(i).orElseThrow())
                        .toList())
                .toList();
        var sizes = new TreeMap<Integer, Long>();
        for (int operand = 0; operand < 2; operand++) {
            List<Long> shape = VectorElements.shape(op.operand(operand));
            for (int i = 0; i < shape.size(); i++) {
                sizes.put(maps.get(operand).get(i), shape.get(i));
            }
        }
        List<Long> shape = List.copyOf(sizes.values());
        List<Value> left = factors(op.operand(0));
        List<Value> right = factors(op.operand(1));
        String multiply = op.result().type().element().isFloat() ? "arith.mulf" : "arith.muli";
        return accumulate(
                op.operand(2),
                shape,
                maps.get(2),
                point -> at.binary(
                        multiply,
                        left.get(position(point, shape, maps.get(0))),
                        right.get(position(point, shape, maps.get(1)))));
    }

    /** The elements, in the accumulator's type. */
    private List<Value> factors(Value vector) {
        Type wanted = op.result().type().element();
        Type type = vector.type().element();
        String direction = type.width() < wanted.width() ? "ext" : "trunc";
        String cast = "arith." + direction + (wanted.isFloat() ? "f" : direction.equals("ext") ? "si" : "i");
        return VectorElements.of(at, vector).stream()
                .map(element -> type.equals(wanted) ? element : at.op(cast, wanted, element))
                .toList();
    }

    /** The running totals, and the last of each row. As in MLIR's lowering, only an exclusive scan has an initial value. */
    List<Value> scan() {
        List<Long> shape = op.operand(0).type().shape();
        int along = (int) op.attribute("reduction_dim").asLong();
        boolean inclusive = op.attribute("inclusive").asLong() != 0;
        List<Integer> kept =
                dimensions(shape).stream().filter(each -> each != along).toList();
        List<Value> source = VectorElements.of(at, op.operand(0));
        var totals = new ArrayList<>(VectorElements.of(at, op.operand(1)));
        var last = new ArrayList<>(totals);
        var running = new ArrayList<Value>();
        for (List<Long> point : VectorElements.points(shape)) {
            int row = position(point, shape, kept);
            Value before = totals.get(row);
            Value element = source.get(running.size());
            totals.set(row, inclusive && point.get(along) == 0 ? element : kind().combine(at, before, element));
            running.add(inclusive ? totals.get(row) : before);
            last.set(row, running.getLast());
        }
        return List.of(
                VectorElements.join(at, running, op.operand(0).type()),
                VectorElements.join(at, last, op.operand(1).type()));
    }

    private Value accumulate(Value initial, List<Long> shape, List<Integer> kept, Function<List<Long>, Value> term) {
        var totals = new ArrayList<>(VectorElements.of(at, initial));
        Reduction kind = kind();
        List<List<Long>> points = VectorElements.points(shape);
        for (int i = 0; i < points.size(); i++) {
            int place = position(points.get(i), shape, kept);
            Value next = kind.combine(at, totals.get(place), term.apply(points.get(i)));
            totals.set(place, mask.isEmpty() ? next : at.select(mask.get(i), next, totals.get(place)));
        }
        return VectorElements.join(at, totals, initial.type());
    }

    private Reduction kind() {
        String name = op.findAttribute("kind")
                .map(kind -> kind.toString().replaceAll(".*<|>", ""))
                .orElse("add");
        return Reduction.ofKind(name, op.result().type().element());
    }

    private static List<Integer> dimensions(List<Long> shape) {
        return IntStream.range(0, shape.size()).boxed().toList();
    }
}
