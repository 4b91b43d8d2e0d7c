package dev.kiln.compiler.primitives;

import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;

/**
 * One pass over some rows in which each learns the combination of those before it. Scans, compactions and joins are made of this.
 *
 * <p>A block stages a tile in shared memory with coalesced reads. Each thread scans a run of adjacent rows there, whose odd
 * length keeps the threads on different banks. The runs' totals are scanned, first within the block and then across tiles.
 * Last, the rows are visited again in the coalesced order.
 */
final class TileScan {
    private static final int MAX_RUN = 15;
    private static final int MAX_SERIAL_RUN = 1024;

    /** What a pass does with its rows. */
    interface Rows extends Collectives.Combiner {
        /** The types that are scanned. */
        List<Type> state();

        /** The types that are only kept from {@link #load} to {@link #store}. */
        List<Type> payload();

        /** Gives the state and then the payload. Places past the last row repeat it, and {@code exists} is false for them. */
        List<Value> load(Emitter at, Value row, Value exists);

        /** The state of many rows may need wider types than that of a thread's run. */
        default List<Value> widen(Emitter at, List<Value> state) {
            return state;
        }

        void store(Emitter at, Value row, Prefix prefix, List<Value> payload);
    }

    /** Emits the combinations that end at one row. */
    interface Prefix {
        List<Value> inclusive(Emitter at);

        /** Not for row 0. */
        List<Value> exclusive(Emitter at);
    }

    private final Job job;
    private final Rows rows;
    private final int run;
    private final BlockKernel kernel;
    private final List<Value> states;
    private final List<Value> payloads;

    TileScan(Job wanted, Rows rows, String suffix) {
        this.rows = rows;
        int rowBytes = bytes(Lists.concat(rows.state(), rows.payload()));
        // Each run also has a prefix, which may be twice as wide as its state.
        int runBytes = 2 * bytes(rows.state());
        int fitting = Integer.highestOneBit(Job.SHARED_BYTES / (rowBytes + runBytes));
        if (fitting < Math.min(wanted.threads(), Threads.WARP)) {
            throw wanted.unit()
                    .unsupported(
                            wanted.op(),
                            "has rows of " + rowBytes
                                    + " bytes, which are too wide for shared memory; have it yield row numbers, and gather the columns in a loop");
        }
        job = wanted.withThreads(Math.min(wanted.threads(), fitting));
        int room = (Job.SHARED_BYTES / job.threads() - runBytes) / rowBytes;
        run = job.isSerial() ? Math.min(room, MAX_SERIAL_RUN) : Math.min((room - 1) | 1, MAX_RUN);
        kernel = job.kernel(suffix);
        states = kernel.shared(run * job.threads(), rows.state());
        payloads = kernel.shared(run * job.threads(), rows.payload());
    }

    private static int bytes(List<Type> types) {
        return types.stream().mapToInt(type -> (int) Bytes.padded(type)).sum();
    }

    /** Generates the kernel, and launches it for so many rows. */
    void launch(Value count, String purpose) {
        Emitter host = job.host();
        Emitter at = kernel.body();
        int tileRows = run * job.threads();
        Value tiles = host.divideUp(count, host.index(tileRows));
        var lookBack = new LookBack(job, kernel, tiles, rows);
        Value tile = lookBack.takeTile(at);
        Value start = Numbers.times(at, tile, tileRows);
        Value last = Numbers.plus(at, count, -1);
        kernel.striped(at, run, (body, place) -> {
            Value row = body.add(start, place);
            Lists.store(
                    body,
                    rows.load(body, body.min(row, last), Numbers.less(body, row, count)),
                    Lists.concat(states, payloads),
                    place);
        });
        kernel.barrier(at);
        List<Value> withinTile = kernel.scan(at, rows.widen(at, scanRun(at)), rows);
        List<Value> beforeRuns = kernel.shared(job.threads() + 1, Emitter.types(withinTile));
        List<Value> whole = lookBack.extend(
                at,
                tile,
                withinTile,
                (later, before) -> Numbers.when(
                        later,
                        kernel.isThread(later, 0),
                        first -> Lists.store(first, before, beforeRuns, first.index(0))));
        Lists.store(at, whole, beforeRuns, Numbers.plus(at, kernel.thread(at), 1));
        kernel.barrier(at);
        kernel.striped(at, run, (body, place) -> {
            Value row = body.add(start, place);
            body.when(
                    Numbers.less(body, row, count),
                    then -> rows.store(
                            then, row, new Staged(beforeRuns, start, place), Lists.load(then, payloads, place)));
        });
        kernel.launch(host, tiles, purpose + " Launch exactly one block for every " + tileRows + " rows.");
        lookBack.free();
    }

    /** Scans this thread's run in place, and returns its total. */
    private List<Value> scanRun(Emitter at) {
        Value first = Numbers.times(at, kernel.thread(at), run);
        return at.loop(at.index(1), at.index(run), at.index(1), Lists.load(at, states, first), (body, step, soFar) -> {
            Value place = body.add(first, step);
            List<Value> next = rows.combine(body, soFar, Lists.load(body, states, place));
            Lists.store(body, next, states, place);
            return next;
        });
    }

    private final class Staged implements Prefix {
        private final List<Value> beforeRuns;
        private final Value start;
        private final Value place;

        Staged(List<Value> beforeRuns, Value start, Value place) {
            this.beforeRuns = beforeRuns;
            this.start = start;
            this.place = place;
        }

        @Override
        public List<Value> inclusive(Emitter at) {
            return upTo(at, place);
        }

        @Override
        public List<Value> exclusive(Emitter at) {
            return at.choose(
                    Numbers.is(at, at.subtract(place, Numbers.times(at, runNumber(at), run)), 0),
                    Lists.elements(beforeRuns),
                    this::beforeRun,
                    within -> upTo(within, Numbers.plus(within, place, -1)));
        }

        private List<Value> upTo(Emitter at, Value end) {
            List<Value> withinRun = rows.widen(at, Lists.load(at, states, end));
            return Lists.replaceIf(
                    at,
                    Numbers.atLeast(at, at.add(start, place), run),
                    withinRun,
                    later -> rows.combine(later, beforeRun(later), withinRun));
        }

        private List<Value> beforeRun(Emitter at) {
            return Lists.load(at, beforeRuns, runNumber(at));
        }

        private Value runNumber(Emitter at) {
            return job.isSerial() ? at.index(0) : Numbers.widen(at, Numbers.over(at, Numbers.narrow(at, place), run));
        }
    }
}
