package dev.kiln.compiler.attention;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Epilogue;
import dev.kiln.compiler.contraction.Feed;
import dev.kiln.compiler.contraction.Mma;
import dev.kiln.compiler.contraction.Patches;
import dev.kiln.compiler.contraction.Place;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A block keeps some queries in shared memory, and goes through the keys and values in tiles, with the next on their way. Each
 * warp has 16 queries, and their scores, weights and sums in its registers.
 */
final class AttentionKernel {
    private static final int MANY_ROWS = 128;
    private static final int FEW_ROWS = 64;
    private static final int KEYS = 64;

    /** The elements of a whole box's line. */
    private static final int LINE = SharedTile.SPAN / Short.BYTES;

    /** With wider heads, only sm_90a has the shared memory for whole tiles. */
    private static final int USUAL_HEAD = 128;

    private final Heads heads;
    private final int rows;
    private final int keys;
    private final boolean usesWgmma;
    private final Optional<SplitKeys> split;
    private final Engine.Layout layout;
    private final int threads;
    private final NewKernel kernel;
    private final Value shared;
    private final Value thread;

    private AttentionKernel(Emitter host, Heads heads, int rows, boolean usesWgmma, boolean splits) {
        this.heads = heads;
        this.rows = rows;
        this.usesWgmma = usesWgmma;
        keys = usesWgmma || hasRoomForMore(heads) ? KEYS : KEYS / 2;
        split = splits ? Optional.of(SplitKeys.allocate(host, heads, keys)) : Optional.empty();
        layout = new Engine.Layout(
                heads.queries().tile(rows, padded(heads.keySize())),
                heads.keys().tile(keys, padded(heads.keySize())),
                heads.values().tile(padded(heads.valueSize()), keys));
        threads = rows / Patches.BREADTH * WARP;
        String name =
                "_attention_%s_%dx%d%s".formatted(usesWgmma ? "wgmma" : "mma", rows, keys, splits ? "_parts" : "");
        kernel = new NewKernel(heads.group().unit(), heads.group().loop().op(), name, threads);
        kernel.fit(1);
        heads.queries().operand().explain(kernel, "the queries'", "rows");
        heads.keys().operand().explain(kernel, "the keys'", "rows");
        heads.values().operand().explain(kernel, "the values'", "columns");
        shared = SharedMemory.dynamic(kernel.body(), kernel.function());
        thread = Numbers.narrow(kernel.body(), kernel.body().id(Gpu.THREAD_ID, "x"));
    }

    static List<Variant> variants(Heads heads, Emitter host) {
        Value queries = heads.output().rows().count();
        Value fills = all(
                host,
                atLeast(host, queries, FEW_ROWS + 1),
                atLeast(
                        host,
                        host.multiply(heads.output().batch().count(), queries),
                        3L * MANY_ROWS * heads.group().multiprocessors().orElseThrow() / 4));
        Value suits = heads.suits(host);
        var variants = new ArrayList<>(List.of(new Variant(
                at -> all(at, suits, less(at, queries, FEW_ROWS + 1)),
                at -> SplitKeys.pays(at, heads),
                at -> new AttentionKernel(at, heads, FEW_ROWS, false, true).launch(at))));
        for (boolean usesWgmma : heads.chip().name().equals(Wgmma.CHIP) ? List.of(true, false) : List.of(false)) {
            // Dynamic sizes are taken to be large.
            for (int rows : usesWgmma || hasRoomForMore(heads) ? List.of(MANY_ROWS, FEW_ROWS) : List.of(FEW_ROWS)) {
                variants.add(new Variant(
                        _ -> suits,
                        at -> Numbers.truth(at, rows == FEW_ROWS || Numbers.mayHold(fills)),
                        at -> new AttentionKernel(at, heads, rows, usesWgmma, false).launch(at)));
            }
        }
        // The later ones share the guard of the first that is usual, and so could only be timed.
        return heads.group().unit().tuning().autotunes()
                ? variants
                : variants.subList(0, variants.size() > 2 && !Numbers.mayHold(fills) ? 3 : 2);
    }

    private static boolean hasRoomForMore(Heads heads) {
        return !heads.isOnTuring() && heads.widest() <= USUAL_HEAD;
    }

    /** A head's size in shared memory. */
    private int padded(int size) {
        return size <= LINE / 2 && !usesWgmma ? LINE / 2 : Math.ceilDiv(size, LINE) * LINE;
    }

    private int stageBytes() {
        return layout.keys().size() + layout.values().size();
    }

    private int ringEnd() {
        return layout.queries().size() + 2 * stageBytes();
    }

    private void launch(Emitter host) {
        // A part's queries are one tile.
        Value each = split.map(SplitKeys::parts)
                .orElseGet(() -> host.divideUp(heads.output().rows().count(), host.index(rows)));
        kernel.explain(each, "the blocks for each head");
        emit(host, kernel.body(), Numbers.narrow(kernel.body(), each));
        int sharedBytes =
                ringEnd() + (usesWgmma ? Engine.Warpgroup.weights(layout).size() : 0);
        kernel.launch(
                host,
                host.multiply(heads.output().batch().count(), each),
                sharedBytes,
                "Computes attention. Launch a block for each %s of each head, with %d bytes of dynamic shared memory."
                        .formatted(split.isPresent() ? "part of the keys" : rows + " queries", sharedBytes));
        split.ifPresent(parts -> parts.combine(host));
    }

    private void emit(Emitter host, Emitter at, Value blocksEach) {
        Value zero = at.integer("i32", 0);
        Value block = Numbers.narrow(at, at.id(Gpu.BLOCK_ID, "x"));
        // Under a causal mask the last queries have the most work, so they start first.
        Value number = at.subtract(plus(at, blocksEach, -1), at.remainder(block, blocksEach));
        var corner = new Corner(at.divide(block, blocksEach), split.isPresent() ? zero : times(at, number, rows), zero);
        Corner first = corner.plus(at, times(at, over(at, thread, WARP), Patches.BREADTH), zero)
                .ofLane(at, modulo(at, thread, WARP));
        new Feed(at, heads.queries(), layout.queries(), threads, thread, corner.batch())
                .start(at, new Place(corner.row(), zero), shared)
                .run();
        var pass = new Pass(at, corner.batch(), Scores.of(host, heads, first, keys));
        Running start = Running.start(at, pass.engine.sums());
        if (split.isPresent()) {
            Value each = Numbers.narrow(at, split.get().tilesEach());
            Value from = at.multiply(number, each);
            Running state = pass.over(at, from, at.min(each, at.subtract(pass.tiles, from)), start);
            split.get().store(at, first, number, state.gathered(at));
            return;
        }
        Running state = heads.attention().hidden().isPresent()
                ? new VisibleTiles(kernel, threads, pass.scores).run(at, pass.tiles, start, pass)
                : pass.over(at, zero, pass.tiles, start);
        finish(host, at, first, state.gathered(at).quotients(at));
    }

    private void finish(Emitter host, Emitter at, Corner first, List<Value> results) {
        int patches = Math.ceilDiv(heads.valueSize(), Patches.BREADTH);
        Epilogue epilogue = heads.epilogue();
        Share share = Share.ofTensorCores((patches % 2 == 0 ? 2 : 1) * Patches.BREADTH)
                .narrowedUnless(Numbers.holds(epilogue.isAligned(host, 2)));
        epilogue.emit(at, first, share, results.subList(0, patches * Mma.SUMS));
    }

    /** The main loop. */
    private final class Pass implements VisibleTiles.Pass {
        final Scores scores;
        final Engine engine;
        final Value tiles;
        private final Feed keyFeed;
        private final Feed valueFeed;

        Pass(Emitter at, Value batch, Scores scores) {
            this.scores = scores;
            engine = usesWgmma
                    ? new Engine.Warpgroup(heads, layout, Pointers.advance(at, shared, at.index(ringEnd())), thread)
                    : Engine.Warp.of(at, heads, layout, thread);
            tiles = Numbers.narrow(at, at.divideUp(heads.length(), at.index(keys)));
            keyFeed = new Feed(at, heads.keys(), layout.keys(), threads, thread, batch);
            valueFeed = new Feed(at, heads.values(), layout.values(), threads, thread, batch);
        }

        @Override
        public Running over(Emitter at, Value first, Value count, Running start) {
            Value zero = at.integer("i32", 0);
            fetch(at, tile(at, first, count, zero), zero).run();
            List<Value> carried = Numbers.loop(at, count, start.carried(), (body, number, soFar) -> {
                arrive(body);
                Value next = plus(body, number, 1);
                Runnable store = fetch(body, tile(body, first, count, next), next);
                List<Value> products = engine.scores(body, shared, keysOf(body, number));
                Running state = Running.of(soFar)
                        .add(
                                body,
                                scores.of(body, tile(body, first, count, number), products),
                                (weights, sums) -> engine.add(body, weights, valuesOf(body, number), sums));
                store.run();
                return state.carried();
            });
            arrive(at);
            return Running.of(carried);
        }

        /** Once the pass is over, it is the tile past the last, of which nothing is read. */
        private Value tile(Emitter at, Value first, Value count, Value number) {
            Value tile = at.add(first, number);
            return at.select(
                    less(at, number, count), at.select(less(at, tile, tiles), tile, at.subtract(tile, tiles)), tiles);
        }

        /** Afterwards all that was fetched is there, and no thread still reads the other stage. */
        private void arrive(Emitter at) {
            Feed.await(at, heads.routes(), 0);
            if (usesWgmma) {
                Wgmma.publish(at);
            }
            at.statement(Gpu.BARRIER, List.of());
        }

        private Runnable fetch(Emitter at, Value tile, Value number) {
            Value zero = at.integer("i32", 0);
            Value key = times(at, tile, keys);
            List<Runnable> stores = List.of(
                    keyFeed.start(at, new Place(key, zero), keysOf(at, number)),
                    valueFeed.start(at, new Place(zero, key), valuesOf(at, number)));
            Feed.commit(at, heads.routes());
            return () -> stores.forEach(Runnable::run);
        }

        private Value keysOf(Emitter at, Value number) {
            return Pointers.advance(
                    at,
                    shared,
                    plus(
                            at,
                            times(at, modulo(at, number, 2), stageBytes()),
                            layout.queries().size()));
        }

        private Value valuesOf(Emitter at, Value number) {
            return Pointers.advance(
                    at, keysOf(at, number), at.index(layout.keys().size()));
        }
    }
}
