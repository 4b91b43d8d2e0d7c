package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The kernel that moves rows to their places by one digit of their first column, keeping the order of equal digits.
 *
 * <p>A block takes a tile at a time, of which each warp has a range. Lanes find those with the same digit by votes, and so rank
 * their rows within the warp. Thread d then adds up the warps' counts of digit d. The tile is put in order in shared memory, a
 * column at a time, so that rows of one digit leave in adjacent lanes.
 */
final class Scatter {
    private final BlockKernel kernel;
    private final Digits digits;
    private final Value shift;
    private final List<Value> from;
    private final List<Value> to;

    private Scatter(BlockKernel kernel, Digits digits, Value shift, List<Value> from, List<Value> to) {
        this.kernel = kernel;
        this.digits = digits;
        this.shift = shift;
        this.from = from;
        this.to = to;
    }

    static void launch(Job job, Digits digits, Value shift, List<Value> from, List<Value> to) {
        var scatter = new Scatter(job.kernel("_scatter"), digits, shift, from, to);
        if (job.isSerial()) {
            scatter.rowByRow(scatter.kernel.body());
        } else {
            scatter.new Tiles().emit(scatter.kernel.body());
        }
        scatter.kernel.launch(
                job.host(),
                digits.blocks(),
                "Moves rows to their places by one digit. The number of blocks is among its arguments.");
    }

    private void rowByRow(Emitter at) {
        Value next = kernel.shared(Digits.RADIX, at.type("index"));
        kernel.striped(
                at, Digits.RADIX, (body, digit) -> body.store(digits.blockStart(body, digit), next, List.of(digit)));
        at.loop(digits.firstRow(at), digits.endRow(at), at.index(1), List.of(), (body, row, none) -> {
            List<Value> values = Lists.load(body, from, row);
            List<Value> digit = List.of(Digits.of(body, values.getFirst(), shift));
            Value place = body.load(next, digit);
            body.store(plus(body, place, 1), next, digit);
            Lists.store(body, values, to, place);
            return none;
        });
    }

    /** For blocks with a thread for each digit. */
    private final class Tiles {
        private static final int WARPS = Digits.RADIX / WARP;
        private static final int ROWS = Digits.ITEMS * Digits.RADIX;

        private final Emitter start = kernel.body();
        private final Value thread = kernel.thread(start);
        private final Value lane = modulo(start, thread, WARP);
        private final Value warp = over(start, thread, WARP);
        private final Value end = digits.endRow(start);
        /** By warp and digit: first the count, and then the place of those rows in the ordered tile. */
        private final Value counts = kernel.shared(WARPS * Digits.RADIX, start.type("i32"));
        /** By digit: what to add to a place in the ordered tile, to get one in the output. */
        private final Value moves = kernel.shared(Digits.RADIX, start.type("index"));

        private final Map<Type, Value> ordered = new HashMap<>();

        void emit(Emitter at) {
            kernel.kernel().fit(2);
            at.loop(
                    digits.firstRow(at),
                    end,
                    at.index(ROWS),
                    List.of(digits.blockStart(at, thread)),
                    (body, first, next) -> List.of(tile(body, first, next.getFirst())));
        }

        /** {@code next} is where the next row with this thread's digit goes. Returns that for the tile after. */
        private Value tile(Emitter at, Value first, Value next) {
            Value own = at.add(first, join(at, warp, (long) Digits.ITEMS * WARP, lane));
            List<Value> rows = items(item -> plus(at, own, (long) item * WARP));
            List<Value> sources =
                    rows.stream().map(row -> at.min(row, plus(at, end, -1))).toList();
            // Rows past the end get the last digit, and so the last places.
            List<Value> words = Lists.zip(rows, sources, (row, source) -> {
                Value word = at.load(from.getFirst(), List.of(source));
                return at.select(less(at, row, end), word, Numbers.like(at, word, -1));
            });
            IntStream.range(0, Digits.RADIX / WARP)
                    .forEach(i ->
                            at.store(at.integer("i32", 0), counts, counter(at, warp, plus(at, lane, (long) i * WARP))));
            waitForWarp(at);
            List<Value> ranks = words.stream()
                    .map(word -> rank(at, Digits.of(at, word, shift)))
                    .toList();
            kernel.barrier(at);
            Value total = placeDigits(at, next);
            kernel.barrier(at);
            List<Value> places = Lists.zip(
                    words,
                    ranks,
                    (word, rank) -> Numbers.widen(
                            at, at.add(rank, at.load(counts, counter(at, warp, Digits.of(at, word, shift))))));
            List<Value> sorted = reorder(at, words, places);
            List<Value> targets = items(item ->
                    at.add(place(at, item), at.load(moves, List.of(Digits.of(at, sorted.get(item), shift)))));
            write(at, first, sorted, to.getFirst(), targets);
            for (int column = 1; column < from.size(); column++) {
                Value source = from.get(column);
                List<Value> values = sources.stream()
                        .map(row -> at.load(source, List.of(row)))
                        .toList();
                kernel.barrier(at);
                write(at, first, reorder(at, values, places), to.get(column), targets);
            }
            return at.add(next, Numbers.widen(at, total));
        }

        /** How many of the warp's earlier rows have this digit. */
        private Value rank(Emitter at, Value digit) {
            Value all = at.integer("i32", -1);
            Value peers = all;
            for (int bit = 0; bit < Digits.BITS; bit++) {
                Value isSet = Bits.resize(at, Bits.right(at, Numbers.narrow(at, digit), bit), 1);
                Value votes = Nvvm.voteSync(at, all.type(), Nvvm.VoteSyncKind.BALLOT, all, isSet);
                peers = Arith.andi(at, peers, at.select(isSet, votes, Bits.not(at, votes)));
            }
            Value earlier = MathOps.ctpop(
                    at, Arith.andi(at, peers, Bits.not(at, Arith.shli(at, all, Numbers.narrow(at, lane)))));
            List<Value> counter = counter(at, warp, digit);
            Value before = at.load(counts, counter);
            waitForWarp(at);
            Value after = at.add(before, MathOps.ctpop(at, peers));
            at.when(Numbers.is(at, earlier, 0), leader -> leader.store(after, counts, counter));
            waitForWarp(at);
            return at.add(before, earlier);
        }

        /** Turns the counts into places. Returns how many rows of the tile have this thread's digit. */
        private Value placeDigits(Emitter at, Value next) {
            List<Value> ofWarps = IntStream.range(0, WARPS)
                    .mapToObj(i -> at.load(counts, counter(at, at.index(i), thread)))
                    .toList();
            Value total = ofWarps.stream().reduce(at::add).orElseThrow();
            Value upToHere = kernel.scan(
                            at, List.of(total), (here, a, b) -> List.of(here.add(a.getFirst(), b.getFirst())))
                    .getFirst();
            Value place = at.subtract(upToHere, total);
            at.store(at.subtract(next, Numbers.widen(at, place)), moves, List.of(thread));
            for (int i = 0; i < WARPS; i++) {
                at.store(place, counts, counter(at, at.index(i), thread));
                place = at.add(place, ofWarps.get(i));
            }
            return total;
        }

        private List<Value> reorder(Emitter at, List<Value> values, List<Value> places) {
            Value array = ordered.computeIfAbsent(values.getFirst().type(), type -> kernel.shared(ROWS, type));
            IntStream.range(0, Digits.ITEMS)
                    .forEach(item -> at.store(values.get(item), array, List.of(places.get(item))));
            kernel.barrier(at);
            return items(item -> at.load(array, List.of(place(at, item))));
        }

        private void write(Emitter at, Value first, List<Value> values, Value column, List<Value> targets) {
            IntStream.range(0, Digits.ITEMS)
                    .forEach(item -> at.when(
                            less(at, at.add(first, place(at, item)), end),
                            then -> then.store(values.get(item), column, List.of(targets.get(item)))));
        }

        private Value place(Emitter at, int item) {
            return plus(at, thread, (long) item * Digits.RADIX);
        }

        private static List<Value> counter(Emitter at, Value ofWarp, Value digit) {
            return List.of(join(at, ofWarp, Digits.RADIX, digit));
        }

        private static List<Value> items(IntFunction<Value> item) {
            return IntStream.range(0, Digits.ITEMS).mapToObj(item).toList();
        }

        private static void waitForWarp(Emitter at) {
            Nvvm.barWarpSync(at, at.integer("i32", -1));
        }
    }
}
