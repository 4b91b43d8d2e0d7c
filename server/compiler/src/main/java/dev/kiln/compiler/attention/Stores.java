package dev.kiln.compiler.attention;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.compiler.plan.Parallelize;
import dev.kiln.compiler.plan.Reindex;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        return op.block().equals(block) ? op : nestOf(op.block().owner());
    }

    /** The store, if its value comes from some reduction, and each element is one iteration's. */
    Optional<Coverage> reducedSourceOf(Access load) {
        return sourceOf(load)
                .filter(source -> comesFromReduction(nestOf(source.store().op()), MAX_CHAIN));
    }

    private boolean comesFromReduction(Operation nest, int chain) {
        return nest.walk(Scf.PARALLEL).size() + nest.walk(Scf.FOR).size() > 1
                || (chain > 0
                        && Access.within(nest).stream()
                                .filter(access -> !access.isStore())
                                .flatMap(load -> sourceOf(load).stream())
                                .map(source -> nestOf(source.store().op()))
                                .distinct()
                                .anyMatch(earlier -> !earlier.equals(nest) && comesFromReduction(earlier, chain - 1)));
    }

    private Optional<Coverage> sourceOf(Access load) {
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
                .filter(store -> store.isSingle() && Reindex.reaches(load.memref(), store.memref()))
                .flatMap(this::coverage);
    }

    private Optional<Coverage> coverage(Access store) {
        Operation nest = nestOf(store.op());
        List<Operation> loops = Stream.iterate(store.op().parent(), nest::contains, Operation::parent)
                .toList();
        if (!loops.stream().allMatch(loop -> loop.is(Scf.PARALLEL))
                || !Views.isDense(store.memref())
                || !Views.unshaped(store.memref()).equals(Buffers.root(store.memref()))) {
            return Optional.empty();
        }
        return Coverage.of(
                store,
                new Indices(new ParallelLoop(nest), sizes.at(nest)),
                loops.stream().flatMap(loop -> loop.body().arguments().stream()).toList());
    }
}
