package dev.kiln.compiler.attention;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Epilogue;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Emits what lies between a lane's products and its softmax: the scale and the masks.
 *
 * @param first the place of the lane's first score, in the first tile of keys
 * @param keys how many a tile has
 */
record Scores(Heads heads, Epilogue epilogue, Corner first, int keys, Share share) {
    static Scores of(Emitter host, Heads heads, Corner first, int keys) {
        var epilogue = new Epilogue(heads.attention().scores().nest(), heads.scores());
        Share share = Share.ofTensorCores(keys).narrowedUnless(Numbers.holds(epilogue.isAligned(host, 2)));
        return new Scores(heads, epilogue, first, keys, share);
    }

    /** A tile's scores in f32, which are -inf past the last key. */
    List<Value> of(Emitter at, Value tile, List<Value> products) {
        List<Value> scores = widen(
                at,
                compute(at, tile, products, List.of(heads.attention().score())).getFirst());
        if (Numbers.holds(Numbers.isMultiple(at, heads.length(), keys))) {
            return scores;
        }
        Value room = at.subtract(Numbers.narrow(at, heads.length()), join(at, tile, keys, first.column()));
        return IntStream.range(0, scores.size())
                .mapToObj(i -> at.select(atLeast(at, room, i / 4 * 8 + i % 2 + 1), scores.get(i), Floats.lowest(at)))
                .toList();
    }

    /** Whether masks hide all the lane's scores of a tile, and the highest that those then are. */
    List<Value> hidden(Emitter at, Value tile) {
        List<List<Value>> both = compute(
                at,
                tile,
                Collections.nCopies(keys / 2, Floats.of(at, 0)),
                List.of(
                        heads.attention().hidden().orElseThrow(),
                        heads.attention().score()));
        return List.of(
                Numbers.all(at, both.getFirst()),
                widen(at, both.getLast()).stream()
                        .reduce((a, b) -> Arith.maximumf(at, a, b))
                        .orElseThrow());
    }

    private List<List<Value>> compute(Emitter at, Value tile, List<Value> products, List<Value> goals) {
        return epilogue.compute(
                at, first.plus(at, at.integer("i32", 0), times(at, tile, keys)), share, products, goals);
    }

    private static List<Value> widen(Emitter at, List<Value> scores) {
        return scores.stream()
                .map(score -> at.convert(Arith.EXTF, score, at.type("f32")))
                .toList();
    }
}
