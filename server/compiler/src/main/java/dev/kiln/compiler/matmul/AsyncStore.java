package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.contraction.Axes;
import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Epilogue;
import dev.kiln.compiler.contraction.Operand;
import dev.kiln.compiler.contraction.Patches;
import dev.kiln.compiler.contraction.Place;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.contraction.Term;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Hands a warp's results to the tensor copy engine, so that the tensor cores can start on the next tile. Each round of the
 * epilogue fills one of the warp's two boxes of 16 rows in shared memory.
 *
 * @param boxes where this warp's lie
 * @param corner that of the warp's rows
 */
record AsyncStore(Operand result, Value map, Value boxes, Corner corner, Value lane) implements Epilogue.Sink {
    static final int ROWS = Patches.BREADTH;
    static final int WARP_BYTES = 2 * ROWS * SharedTile.SPAN;

    /** The result as a matrix, if a box can hold a lane's pairs. */
    static Optional<Operand> result(Emitter host, Operands operands) {
        Product product = operands.product();
        Axes axes = operands.axes();
        return operands.epilogue()
                .soleStore()
                .filter(store -> product.nest().isAffine(store, product.batch())
                        && (store.bytes() == Short.BYTES || store.bytes() == Float.BYTES))
                .map(store -> new Term(store.value(), store, Optional.empty()))
                .map(term -> Operand.of(host, product.indices(), term, axes.batch(), axes.rows(), axes.columns()));
    }

    static Value suits(Emitter host, Operand result) {
        return all(
                host,
                TensorMap.suits(host, result),
                result.hasWholePieces(host, Layouts.WIDEST_BYTES / result.load().bytes()));
    }

    /** Those of a box. */
    int columns() {
        return SharedTile.SPAN / result.load().bytes();
    }

    @Override
    public void accept(Emitter at, Value round, List<Value> runs) {
        Value box = Pointers.advance(at, boxes, times(at, modulo(at, round, 2), WARP_BYTES / 2));
        await(at, 1, true);
        meet(at);
        fill(at, box, runs);
        Wgmma.publish(at);
        meet(at);
        var place = new ArrayList<>(List.of(join(at, round, columns(), corner.column()), corner.row()));
        if (result.isBatched()) {
            place.add(corner.batch());
        }
        at.when(Numbers.is(at, lane, 0), first -> {
            Nvvm.cpAsyncBulkTensorGlobalSharedCta(first, map, box, place, Optional.empty(), Optional.empty());
            first.statement(Nvvm.CP_ASYNC_BULK_COMMIT_GROUP, List.of());
        });
    }

    /** Pairs of words from adjacent rows would share banks, so odd rows store their halves of the box in the other order. */
    private void fill(Emitter at, Value box, List<Value> runs) {
        int bytes = result.load().bytes();
        var tile = new SharedTile(ROWS, columns(), bytes, true);
        Value row = over(at, lane, 4);
        Value swaps = bytes == Float.BYTES ? Numbers.is(at, modulo(at, row, 2), 1) : Numbers.truth(at, false);
        Value half = at.select(swaps, Numbers.like(at, row, columns() / 2), Numbers.like(at, row, 0));
        Value first = tile.offset(at, new Place(row, join(at, modulo(at, lane, 4), 2, half)));
        for (int run = 0; run < runs.size(); run++) {
            Value pair = at.select(swaps, runs.get(run ^ (runs.size() / 2)), runs.get(run));
            Pointers.store(at, pair, tile.pointer(at, box, first, run % 2 * 8, run / 2 * 8), 2 * bytes);
        }
    }

    /** Waits for all but this thread's last copies: until they end, or only until they have read their boxes. */
    static void await(Emitter at, int pending, boolean onlyReads) {
        var wait = Nvvm.CpAsyncBulkWaitGroup.create(at, pending);
        if (onlyReads) {
            wait.setRead();
        }
    }

    private static void meet(Emitter at) {
        at.statement(Nvvm.BAR_WARP_SYNC, List.of(at.integer("i32", -1)));
    }
}
