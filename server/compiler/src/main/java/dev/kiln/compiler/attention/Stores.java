package dev.kiln.compiler.attention;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.compiler.plan.Parallelize;
import dev.kiln.compiler.plan.Reindex;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
/** Finds the store from which a load in one of a block's planned loops has its element. */
final class Stores {
    /** A softmax has fewer loops between its scores and its weights. */
    private static final int MAX_CHAIN = 8;

    private final Block block;
    private final Aliasing aliasing;
    private final EqualSizes sizes;
    private final Map<Operation, Integer> order = new HashMap<>();

    Stores(Block block, Aliasing aliasing, EqualSizes sizes) {
        this.block = block;
        this.aliasing = aliasing;
        this.sizes = sizes;
        block.operations().stream()
                .filter(Parallelize::isChosen)
                .flatMap(loop -> loop.walk().stream())
                .forEach(op -> order.put(op, order.size()));
    }

    /** The planned loop that holds an op. */
    Operation nestOf(Operation op) {
        return op.block().equals(block) ? op : nestOf(op.parent());
    }

    /** The store, if its value comes from some reduction, and each element is one iteration's. */
    Optional<Access> reducedSourceOf(Access load) {
        return sourceOf(load).filter(store -> comesFromReduction(nestOf(store.op()), MAX_CHAIN));
    }

    private boolean comesFromReduction(Operation nest, int chain) {
        return nest.walk(Scf.PARALLEL).size() + nest.walk(Scf.FOR).size() > 1
                || (chain > 0
                        && Access.within(nest).stream()
                                .filter(access -> !access.isStore())
                                .flatMap(load -> sourceOf(load).stream())
                                .map(store -> nestOf(store.op()))
                                .distinct()
                                .anyMatch(earlier -> !earlier.equals(nest) && comesFromReduction(earlier, chain - 1)));
    }

    private Optional<Access> sourceOf(Access load) {
        Integer position = order.get(load.op());
        if (position == null || !load.isSingle() || !aliasing.isTemporary(load.memref())) {
            return Optional.empty();
        }
        List<Operation> writers = Aliasing.users(Buffers.root(load.memref())).stream()
                .filter(user -> user.effects().writes())
                .toList();
        return writers.stream()
                .filter(writer -> order.getOrDefault(writer, position) < position)
                .max(Comparator.comparing(order::get))
                .filter(_ -> order.keySet().containsAll(writers))
                .flatMap(Access::of)
                .filter(store -> store.isSingle() && Reindex.reaches(load.memref(), store.memref()) && coversOnce(store));
    }

    /** The indices of the loops around an op. */
    List<Value> indicesAround(Operation op) {
        return loopsAround(op).flatMap(loop -> new ParallelLoop(loop).indices().stream()).toList();
    }

    private Stream<Operation> loopsAround(Operation op) {
        return Stream.iterate(op.parent(), outer -> !outer.equals(block.owner()), Operation::parent);
    }

    private boolean coversOnce(Access store) {
        Operation nest = nestOf(store.op());
        var indices = new Indices(new ParallelLoop(nest), sizes.at(nest));
        List<Value> place = store.indices();
        if (!loopsAround(store.op()).allMatch(loop -> loop.is(Scf.PARALLEL))
                || !Views.isDense(store.memref())
                || !Views.unshaped(store.memref()).equals(Buffers.root(store.memref()))) {
            return false;
        }
        List<Value> around = indicesAround(store.op());
        return around.stream().allMatch(index -> Collections.frequency(place, index) == 1)
                && IntStream.range(0, place.size())
                        .allMatch(i -> around.contains(place.get(i))
                                ? indices.spans(place.get(i), store.memref(), i)
                                : Constants.is(place.get(i), 0)
                                        && indices.size(store.memref(), i).equals(Linear.of(1)));
    }
}
