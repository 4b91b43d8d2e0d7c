package dev.kiln.compiler.attention;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Skips the first and the last tiles of keys that masks hide from all of a block's queries. A finite mask leaves them some
 * weight unless other scores are far higher, so they get their turn after all if that does not come true.
 */
record VisibleTiles(NewKernel kernel, int threads, Scores scores) {
    /** Emits the work on some tiles, which wrap around after the last. */
    interface Pass {
        Running over(Emitter at, Value first, Value count, Running state);
    }

    /** In f32, exp is 0 for anything below minus this. */
    private static final double NEGLIGIBLE = 104;

    /** Does all the {@code tiles} that matter. */
    Running run(Emitter at, Value tiles, Running start, Pass pass) {
        Value zero = at.integer("i32", 0);
        List<Value> own =
                Numbers.loop(at, at.integer("i32", 2), List.of(zero, zero, Floats.lowest(at)), (body, side, soFar) -> {
                    List<Value> found = countHidden(body, tiles, Numbers.is(body, side, 1), soFar.get(2));
                    return List.of(soFar.get(1), found.get(0), found.get(1));
                });
        List<Value> hidden = overBlock(at, Arith.MINSI, own.subList(0, 2));
        Value first = hidden.getFirst();
        Value visible = at.max(at.subtract(at.subtract(tiles, first), hidden.getLast()), zero);
        return Running.of(Numbers.loop(at, at.integer("i32", 2), start.carried(), (body, turn, carried) -> {
            Running state = Running.of(carried);
            List<Value> span = body.choose(
                    Numbers.is(body, turn, 0),
                    Emitter.types(hidden),
                    _ -> List.of(first, visible),
                    then -> List.of(
                            then.add(first, visible),
                            then.select(matter(then, own.get(2), state), then.subtract(tiles, visible), zero)));
            return pass.over(body, span.getFirst(), span.getLast(), state).carried();
        }));
    }

    /** How many tiles from one end this lane does not see, and the highest of their scores and {@code highest}. */
    private List<Value> countHidden(Emitter at, Value tiles, Value fromEnd, Value highest) {
        return Numbers.loop(
                at,
                tiles,
                List.of(at.integer("i32", 0), highest),
                (body, number, soFar) -> body.choose(
                        body.compare(Compare.EQUAL, soFar.getFirst(), number),
                        Emitter.types(soFar),
                        then -> {
                            List<Value> tile = scores.hidden(
                                    then, then.select(fromEnd, then.subtract(plus(then, tiles, -1), number), number));
                            return List.of(
                                    then.select(tile.getFirst(), plus(then, number, 1), number),
                                    then.select(
                                            tile.getFirst(),
                                            Arith.maximumf(then, soFar.getLast(), tile.getLast()),
                                            soFar.getLast()));
                        },
                        _ -> soFar));
    }

    /** Whether scores as high as some lane's hidden ones would have weight. */
    private Value matter(Emitter at, Value highest, Running state) {
        Value lowest = state.maxima().stream()
                .reduce((a, b) -> Arith.minnumf(at, a, b))
                .orElseThrow();
        Value matters =
                Arith.cmpf(at, Arith.CmpFPredicate.ULE, lowest, Arith.addf(at, highest, Floats.of(at, NEGLIGIBLE)));
        return atLeast(
                at,
                overBlock(at, Arith.ORI, List.of(Arith.extui(at, at.type("i32"), matters)))
                        .getFirst(),
                1);
    }

    private List<Value> overBlock(Emitter at, String op, List<Value> parts) {
        Collectives.Combiner each = (here, a, b) -> IntStream.range(0, a.size())
                .mapToObj(i -> here.binary(op, a.get(i), b.get(i)))
                .toList();
        return new Collectives(kernel.function(), threads, each).overTeam(at, parts, at.index(threads));
    }
}
