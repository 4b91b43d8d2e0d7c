package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Counts the digits of some rows. Each block takes a range of whole tiles, and the counts are scanned by digit and then by block.
 * That gives each block the place where its rows of each digit go.
 */
final class Digits {
    static final int BITS = 8;
    static final int RADIX = 1 << BITS;
    /** The rows that a thread has of each tile. */
    static final int ITEMS = 12;

    private static final int SERIAL_TILE = 1 << 14;

    /** Emits a row's digit as an index. A greater number leaves the row out. */
    interface Reader {
        Value digit(Emitter at, Value row);
    }

    private final Job job;
    private final Value count;
    private final Value blocks;
    private final Value blockRows;
    /** One longer than there are counts, so that it ends with their total. */
    private final Value starts;

    Digits(Job job, Value count) {
        this.job = job;
        this.count = count;
        Emitter host = job.host();
        Value tile = host.index(job.isSerial() ? SERIAL_TILE : (long) ITEMS * job.threads());
        Value tiles = host.max(host.divideUp(count, tile), host.index(1));
        Value most = host.index(job.blocks());
        Value tilesEach = host.divideUp(tiles, most);
        blocks = host.divideUp(tiles, tilesEach);
        blockRows = host.multiply(tilesEach, tile);
        starts = host.allocate(List.of(plus(host, times(host, blocks, RADIX), 1)), host.type("index"));
    }

    Value blocks() {
        return blocks;
    }

    /** The digit of a word that starts {@code shift} bits, an index, above its lowest. */
    static Value of(Emitter at, Value word, Value shift) {
        Value lowered = Arith.shrui(at, word, Arith.indexCast(at, word.type(), shift));
        return Numbers.widen(at, Arith.andi(at, Bits.resize(at, lowered, Integer.SIZE), at.integer("i32", RADIX - 1)));
    }

    /** Where the rows with this digit start among all, or for {@link #RADIX} how many were counted. */
    Value start(Emitter at, Value digit) {
        return at.load(starts, List.of(at.multiply(digit, blocks)));
    }

    /** Where this block's rows with this digit start. */
    Value blockStart(Emitter at, Value digit) {
        return at.load(starts, List.of(slot(at, digit)));
    }

    private Value slot(Emitter at, Value digit) {
        return at.add(at.multiply(digit, blocks), at.id(Gpu.BLOCK_ID, "x"));
    }

    Value firstRow(Emitter at) {
        return at.multiply(at.id(Gpu.BLOCK_ID, "x"), blockRows);
    }

    Value endRow(Emitter at) {
        return at.min(at.add(firstRow(at), blockRows), count);
    }

    /** {@code isNeeded} tells the kernel whether to read the rows at all. */
    void count(Emitter host, Function<Emitter, Value> isNeeded, Reader reader) {
        BlockKernel kernel = job.kernel("_count");
        Emitter at = kernel.body();
        int items = job.isSerial() ? 1 : ITEMS;
        Atomics atomics = job.blockAtomics();
        Value counts = kernel.shared(RADIX, at.type("i32"));
        kernel.striped(
                at, RADIX / job.threads(), (body, digit) -> body.store(body.integer("i32", 0), counts, List.of(digit)));
        kernel.barrier(at);
        Value end = at.select(isNeeded.apply(at), endRow(at), at.index(0));
        at.loop(firstRow(at), end, at.index((long) items * job.threads()), List.of(), (tile, start, none) -> {
            List<Value> rows = IntStream.range(0, items)
                    .mapToObj(item -> plus(tile, tile.add(start, kernel.thread(tile)), (long) item * job.threads()))
                    .toList();
            List<Value> digits = rows.stream()
                    .map(row -> reader.digit(tile, tile.min(row, plus(tile, end, -1))))
                    .toList();
            for (int item = 0; item < items; item++) {
                Value digit = digits.get(item);
                tile.when(
                        all(tile, less(tile, rows.get(item), end), less(tile, digit, RADIX)),
                        then -> atomics.update(
                                then, Reduction.ADDI, Atomics.address(then, counts, digit), then.integer("i32", 1)));
            }
            return none;
        });
        kernel.barrier(at);
        kernel.striped(
                at,
                RADIX / job.threads(),
                (body, digit) -> body.store(
                        Numbers.widen(body, body.load(counts, List.of(digit))),
                        starts,
                        List.of(plus(body, slot(body, digit), 1))));
        kernel.launch(
                host, blocks, "Counts the digits of each block's rows. The number of blocks is among its arguments.");
        new TileScan(job.at(host), new Offsets(), "_offsets")
                .launch(plus(host, times(host, blocks, RADIX), 1), "Adds up the counts of digits.");
    }

    void free() {
        job.host().free(starts);
    }

    /** An inclusive scan in place, of counts that stand one place late. */
    private final class Offsets implements TileScan.Rows {
        @Override
        public List<Type> state() {
            return List.of(count.type());
        }

        @Override
        public List<Type> payload() {
            return List.of();
        }

        @Override
        public List<Value> load(Emitter at, Value row, Value exists) {
            return Lists.replaceIf(
                    at, atLeast(at, row, 1), List.of(at.index(0)), later -> Lists.load(later, List.of(starts), row));
        }

        @Override
        public List<Value> combine(Emitter at, List<Value> a, List<Value> b) {
            return List.of(at.add(a.getFirst(), b.getFirst()));
        }

        @Override
        public void store(Emitter at, Value row, TileScan.Prefix prefix, List<Value> payload) {
            Lists.store(at, prefix.inclusive(at), List.of(starts), row);
        }
    }
}
