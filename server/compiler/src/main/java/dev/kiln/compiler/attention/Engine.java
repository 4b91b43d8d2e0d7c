package dev.kiln.compiler.attention;

import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Feed;
import dev.kiln.compiler.contraction.Mma;
import dev.kiln.compiler.contraction.Patches;
import dev.kiln.compiler.contraction.Place;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** A warp's part in the two products of one tile of keys. Sums are dealt out as {@link Mma} has them. */
sealed interface Engine {
    /** The tiles in shared memory. */
    record Layout(SharedTile queries, SharedTile keys, SharedTile values) {}

    /** The products of this warp's queries and the tile's keys. */
    List<Value> scores(Emitter at, Value queries, Value keys);

    /** Adds the product of the f32 {@code weights} and the tile's values to {@code sums}. */
    List<Value> add(Emitter at, List<Value> weights, Value values, List<Value> sums);

    /** How many {@code sums} a lane has. */
    int sums();

    private static List<Value> zeros(Emitter at, int count) {
        return new ArrayList<>(Collections.nCopies(count, Floats.of(at, 0)));
    }

    private static int wholePatches(int size) {
        return Math.ceilDiv(size, Patches.BREADTH);
    }

    /** A lane's registers of the weights, four for each patch. */
    private static List<Value> words(Emitter at, Heads heads, List<Value> weights) {
        return IntStream.range(0, weights.size() / 2)
                .mapToObj(i -> Patches.pack(
                        at,
                        weights.subList(2 * i, 2 * i + 2),
                        heads.values().factor().goal().type()))
                .toList();
    }

    /** By {@code mma.sync}, whose sums lie in registers just as its next left operand must. */
    record Warp(Heads heads, int keyPatches, Patches queries, Patches keys, Patches values) implements Engine {
        static Warp of(Emitter at, Heads heads, Layout layout, Value thread) {
            Value lane = modulo(at, thread, WARP);
            Value none = at.integer("i32", 0);
            return new Warp(
                    heads,
                    layout.keys.breadth() / Patches.BREADTH,
                    new Patches(at, layout.queries, lane, times(at, over(at, thread, WARP), Patches.BREADTH)),
                    new Patches(at, layout.keys, lane, none),
                    new Patches(at, layout.values, lane, none));
        }

        @Override
        public List<Value> scores(Emitter at, Value ofQueries, Value ofKeys) {
            List<Value> scores = zeros(at, keyPatches * Mma.SUMS);
            for (int deep = 0; deep < heads.keySize(); deep += Patches.BREADTH) {
                multiply(at, heads.keys(), queries.read(at, ofQueries, 0, deep), keys, ofKeys, deep, scores);
            }
            return scores;
        }

        @Override
        public List<Value> add(Emitter at, List<Value> weights, Value ofValues, List<Value> sums) {
            var more = new ArrayList<>(sums);
            List<Value> words = words(at, heads, weights);
            for (int patch = 0; patch < keyPatches; patch++) {
                multiply(
                        at,
                        heads.values(),
                        words.subList(4 * patch, 4 * patch + 4),
                        values,
                        ofValues,
                        patch * Patches.BREADTH,
                        more);
            }
            return more;
        }

        private void multiply(
                Emitter at, Feed.Route route, List<Value> left, Patches right, Value tile, int deep, List<Value> sums) {
            var mma = new Mma(route.factor().kind(), route.factor().kind(), route.generation());
            for (int patch = 0; patch < sums.size() / Mma.SUMS; patch++) {
                mma.multiply(
                        at,
                        left,
                        right.read(at, tile, patch * Patches.BREADTH, deep),
                        sums.subList(patch * Mma.SUMS, (patch + 1) * Mma.SUMS));
            }
        }

        @Override
        public int sums() {
            return wholePatches(heads.valueSize()) * Mma.SUMS;
        }
    }

    /**
     * By {@code wgmma}. MLIR's op takes both operands from shared memory, so the weights pass through a tile there.
     *
     * @param scratch where that lies
     */
    record Warpgroup(Heads heads, Layout layout, Value scratch, Value thread) implements Engine {
        static SharedTile weights(Layout layout) {
            return new SharedTile(layout.queries.breadth(), layout.keys.breadth(), Short.BYTES, true);
        }

        @Override
        public List<Value> scores(Emitter at, Value queries, Value keys) {
            Factor.Kind kind = heads.keys().factor().kind();
            return multiply(
                    at,
                    new Wgmma(kind, layout.queries, kind, layout.keys),
                    queries,
                    keys,
                    heads.keySize(),
                    zeros(at, layout.keys.breadth() / 2));
        }

        @Override
        public List<Value> add(Emitter at, List<Value> weights, Value values, List<Value> sums) {
            SharedTile tile = weights(layout);
            Value lane = modulo(at, thread, WARP);
            Value first = tile.offset(
                    at,
                    new Place(
                            join(at, over(at, thread, WARP), Patches.BREADTH, over(at, lane, 4)),
                            times(at, modulo(at, lane, 4), 2)));
            List<Value> words = words(at, heads, weights);
            for (int i = 0; i < words.size(); i++) {
                Pointers.store(at, words.get(i), tile.pointer(at, scratch, first, i % 2 * 8, i / 2 * 8), Integer.BYTES);
            }
            Wgmma.publish(at);
            at.statement(Gpu.BARRIER, List.of());
            Factor.Kind kind = heads.values().factor().kind();
            return multiply(at, new Wgmma(kind, tile, kind, layout.values), scratch, values, tile.depth(), sums);
        }

        private List<Value> multiply(Emitter at, Wgmma wgmma, Value left, Value right, int depth, List<Value> sums) {
            List<Value> more = wgmma.multiply(at, left, over(at, thread, Wgmma.THREADS), right, depth, sums);
            Wgmma.await(at, 0);
            return more;
        }

        @Override
        public int sums() {
            return layout.values.breadth() / 2;
        }
    }
}
