package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.GeneratedKernels;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;

/**
 * {@code kiln.group_by}. A row goes to its thread's registers if it can, else to its block's table in shared memory, and else to
 * the global table. The first two are merged into the last as a block ends. If that was too small, the host starts again with a larger one.
 */
final class GroupBy {
    private static final int MIN_ROOM = 1024;
    private static final int GROWTH = 8;
    /** A thread takes this many rows between looks at whether the global table has overflowed. */
    private static final int ROWS_PER_LOOK = 16;

    private static final int SERIAL_ROWS_PER_LOOK = 4096;

    private static final int PREFETCH_ROWS = 64;

    private final Job job;
    private final Keys keys;
    private final List<Aggregate> aggregates;
    private final GroupTable.Layout layout;

    private GroupBy(Job job) {
        this.job = job;
        keys = new Keys(job.types(KilnOps.KEYS));
        aggregates = Lists.zip(new Combining(job.op()).reductions(), job.types(KilnOps.VALUES), Aggregate::new);
        layout = new GroupTable.Layout(keys.words().size(), aggregates);
    }

    static Value generate(Job job) {
        Emitter host = job.host();
        Value capacity = job.capacity();
        return host.doWhile(List.of(host.max(capacity, host.index(MIN_ROOM)), host.index(0)), (body, carried) -> {
                    Value room = body.max(body.min(carried.getFirst(), job.rows()), body.index(1));
                    Value groups = new GroupBy(job.at(body)).attempt(room, capacity);
                    return List.of(less(body, room, groups), times(body, room, GROWTH), groups);
                })
                .getLast();
    }

    /** Returns the number of groups, or more than {@code room} if they did not fit. */
    private Value attempt(Value room, Value capacity) {
        Emitter host = job.host();
        Value shift = Keys.shift(host, plus(host, times(host, room, 4), -1));
        var table = new GroupTable(
                layout,
                Atomics.DEVICE,
                job.zeros(plus(host, Arith.shrui(host, host.index(-1), shift), 1), "i64"),
                host.allocate(List.of(times(host, room, layout.words())), host.type("i64")),
                job.zeros(host.index(1), "i64"),
                room,
                shift);
        aggregate(table);
        Value groups = Numbers.widen(host, host.load(table.count(), List.of(host.index(0))));
        job.forEach(host.select(less(host, room, groups), host.index(0), host.min(groups, capacity)), (body, entry) -> {
            GroupTable.Group group = table.read(body, entry);
            List<Value> results =
                    Lists.zip(aggregates, group.values(), (aggregate, value) -> aggregate.result(body, value));
            Lists.store(body, Lists.concat(keys.decode(body, group.key()), results), job.outputs(), entry);
        });
        List.of(table.slots(), table.entries(), table.count()).forEach(host::free);
        return groups;
    }

    private void aggregate(GroupTable global) {
        BlockKernel kernel = job.kernel("_group");
        Emitter at = kernel.body();
        Optional<GroupTable> shared = sharedTable(kernel);
        var cache = new GroupCache(kernel, keys, aggregates, (here, key, values) -> {
            var group = new GroupTable.Group(
                    Keys.widen(here, key),
                    Lists.zip(aggregates, values, (aggregate, value) -> aggregate.widen(here, value)));
            Value isLeft = shared.map(table -> Bits.not(here, table.add(here, group)))
                    .orElseGet(() -> Numbers.truth(here, true));
            Numbers.when(here, isLeft, then -> global.add(then, group));
        });
        cache.flush(at, addRows(kernel, global, cache));
        shared.ifPresent(table -> {
            kernel.barrier(at);
            at.loop(
                    kernel.thread(at),
                    at.min(table.count(at), table.room()),
                    at.index(job.threads()),
                    List.of(),
                    (body, entry, none) -> {
                        global.add(body, table.read(body, entry));
                        return none;
                    });
        });
        Emitter host = job.host();
        kernel.kernel().function().setAttribute(GeneratedKernels.ANY_ORDER, Attribute.unit(at.scope()));
        kernel.kernel().fit(2);
        Value tiles = host.divideUp(job.rows(), host.index(tileRows()));
        kernel.launch(
                host,
                host.min(tiles, host.index(job.blocks())),
                "Aggregates rows by their keys, on any number of blocks.");
    }

    /** Returns the cache's last state. */
    private List<Value> addRows(BlockKernel kernel, GroupTable global, GroupCache cache) {
        Emitter at = kernel.body();
        // The first row that fails must be found, even by an attempt whose table overflows.
        boolean mayStop = job.op().walk(Kiln.FAIL).isEmpty();
        Value first = times(at, at.id(Gpu.BLOCK_ID, "x"), tileRows());
        return at.loop(
                first,
                job.rows(),
                times(at, at.id(Gpu.GRID_DIM, "x"), tileRows()),
                cache.initial(),
                (tile, start, before) -> {
                    Value end = tile.select(
                            mayStop ? less(tile, global.room(), global.count(tile)) : Numbers.truth(tile, false),
                            start,
                            tile.min(plus(tile, start, tileRows()), job.rows()));
                    return tile.loop(
                            tile.add(start, kernel.thread(tile)),
                            end,
                            tile.index(job.threads()),
                            before,
                            (body, index, state) -> {
                                Row row = job.row(index);
                                if (job.isSerial()) {
                                    prefetch(body, index);
                                }
                                return Lists.replaceIf(body, row.passes(body), state, then -> {
                                    List<Value> key = keys.encode(then, row.keys(then));
                                    return cache.add(
                                            then,
                                            state,
                                            key,
                                            Lists.zip(
                                                    aggregates,
                                                    row.values(then),
                                                    (aggregate, value) -> aggregate.term(then, value)));
                                });
                            });
                });
    }

    /** The table's branches and stores keep a CPU from reading far enough ahead by itself. */
    private void prefetch(Emitter at, Value row) {
        Memref.Load.in(job.op()).stream()
                .map(load -> Row.column(job.op(), load.result()))
                .flatMap(Optional::stream)
                .distinct()
                .filter(column -> column.type().element().width() >= Long.SIZE)
                .forEach(column -> Memref.prefetch(at, false, 3, true, column, List.of(plus(at, row, PREFETCH_ROWS))));
    }

    private long tileRows() {
        return job.isSerial() ? SERIAL_ROWS_PER_LOOK : (long) job.threads() * ROWS_PER_LOOK;
    }

    /** None for entries so wide that few would fit. */
    private Optional<GroupTable> sharedTable(BlockKernel kernel) {
        int room = Integer.highestOneBit(Job.SHARED_BYTES / (Long.BYTES * layout.words() + 2 * Integer.BYTES));
        if (room < 2) {
            return Optional.empty();
        }
        Emitter at = kernel.body();
        Value zero = at.integer("i32", 0);
        Value slots = kernel.shared(2 * room, zero.type());
        Value count = kernel.shared(1, zero.type());
        at.loop(kernel.thread(at), at.index(2L * room), at.index(job.threads()), List.of(), (body, slot, none) -> {
            body.store(zero, slots, List.of(slot));
            return none;
        });
        at.when(kernel.isThread(at, 0), first -> first.store(zero, count, List.of(first.index(0))));
        kernel.barrier(at);
        return Optional.of(new GroupTable(
                layout,
                job.blockAtomics(),
                slots,
                kernel.shared(room * layout.words(), at.type("i64")),
                count,
                at.index(room),
                Keys.shift(at, at.index(2L * room))));
    }
}
