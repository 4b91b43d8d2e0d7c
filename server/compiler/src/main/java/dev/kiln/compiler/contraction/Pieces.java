package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One thread's share of the tiles of an operand that its block fetches. */
public final class Pieces {
    /**
     * A block's threads share tiles of this size, in pieces of {@code width} elements along the lines. {@code perLine}
     * adjacent threads take adjacent pieces.
     */
    public record Cut(int threads, int breadth, int depth, int width, int perLine) {}

    private final Operand operand;
    private final Cut cut;
    private final Value batch;
    private final Value matrix;
    private final Place first;

    /** The numbers are in i32. {@link Operand#isAligned} must hold for the cut's width. */
    public Pieces(Emitter at, Operand operand, Cut cut, Value thread, Value batch) {
        this.operand = operand;
        this.cut = cut;
        this.batch = batch;
        matrix = operand.matrix(at, batch);
        first = Place.of(
                operand.deepIsAdjacent(),
                over(at, thread, cut.perLine),
                times(at, modulo(at, thread, cut.perLine), cut.width));
    }

    /** Where the thread's first piece lies in a tile. */
    public Place first() {
        return first;
    }

    /** Those of the tile that starts at {@code origin}. LLVM hoists what does not change from tile to tile. */
    public List<Piece> locate(Emitter at, Place origin) {
        boolean deepIsAdjacent = operand.deepIsAdjacent();
        Place start = origin.plus(at, first);
        int step = cut.threads / cut.perLine;
        List<Stop> lines = stops(
                at,
                operand.lines(),
                deepIsAdjacent ? start.across() : start.deep(),
                deepIsAdjacent ? cut.breadth : cut.depth,
                step);
        List<Stop> parts = stops(
                at,
                cut.width > 1 ? operand.along().withUnitStride(at) : operand.along(),
                deepIsAdjacent ? start.deep() : start.across(),
                deepIsAdjacent ? cut.depth : cut.breadth,
                cut.perLine * cut.width);
        var pieces = new ArrayList<Piece>();
        for (Stop line : lines) {
            for (Stop part : parts) {
                Stop across = deepIsAdjacent ? line : part;
                Stop deep = deepIsAdjacent ? part : line;
                pieces.add(new Piece(
                        operand,
                        cut.width,
                        across.distance,
                        deep.distance,
                        Pointers.advance(at, Pointers.advance(at, matrix, across.bytes), deep.bytes),
                        at.select(atLeast(at, line.room, 1), part.room, at.integer("i32", 0)),
                        isUnmasked(at, across.number, deep.number)));
            }
        }
        return pieces;
    }

    /** A position on one axis, which lies {@code distance} past the thread's first and has {@code room} before the end. */
    private record Stop(int distance, Value number, Value bytes, Value room) {}

    private List<Stop> stops(Emitter at, Walk walk, Value start, int length, int step) {
        Value room = at.subtract(Numbers.narrow(at, walk.axis().count()), start);
        return IntStream.iterate(0, distance -> distance < length, distance -> distance + step)
                .mapToObj(distance -> new Stop(
                        distance,
                        plus(at, start, distance),
                        times(
                                at,
                                walk.offset(at, start, distance),
                                operand.load().bytes()),
                        plus(at, room, -distance)))
                .toList();
    }

    private Value isUnmasked(Emitter at, Value across, Value deep) {
        return operand.term()
                .mask()
                .map(mask -> {
                    Mapping values = operand.batch().bind(at, new Mapping(), batch);
                    operand.across().axis().bind(at, values, across);
                    operand.deep().axis().bind(at, values, deep);
                    return values.compute(
                            mask.condition(), operand.indices().loop().op(), at);
                })
                .orElseGet(() -> Numbers.truth(at, true));
    }
}
