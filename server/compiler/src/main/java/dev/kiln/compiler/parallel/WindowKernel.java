package dev.kiln.compiler.parallel;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.contraction.Term;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.kernel.Coordinates;
import dev.kiln.compiler.kernel.Masks;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Emits a thread's tile for {@link Windows}. Each op is copied for all the tile's iterations before the next, so that a weight
 * lives only briefly. The last tile along a dimension moves back to lie within the loop, and stores only what the one before does not.
 */
final class WindowKernel {
    private static final int SECTOR_BYTES = 32;

    /** A shorter row would lose too many lanes to its padding. */
    private static final int MIN_PADDED_ROW = 48;

    /**
     * @param site its indices' distances from the tile's first, and the values of the inner loops' indices
     * @param isOwn whether this thread is the one to store its results
     */
    private record Iteration(Map<Value, Long> site, Mapping values, Value isOwn) {}

    private final Taps taps;
    private final ParallelLoop loop;
    private final List<Integer> order;
    private final List<Integer> tile;
    private final Value fastest;
    private final int width;

    /** How many elements a sector has, if rows are padded to whole ones, and else 1. */
    private final int grain;

    /** How many idle lanes come before a row's first iteration, so that a warp's accesses start where sectors do. */
    private final long skew;

    private final Map<Object, Value> loaded = new HashMap<>();

    WindowKernel(Taps taps, List<Integer> order, List<Integer> tile) {
        this.taps = taps;
        this.order = order;
        this.tile = tile;
        loop = taps.indices().loop();
        fastest = loop.indices().get(order.getFirst());
        width = tile.get(order.getFirst());
        Range row = loop.ranges().get(order.getFirst());
        List<Access> along = taps.accesses().stream()
                .filter(access -> access.isPackable() && taps.indices().walksRow(access, order.getFirst()))
                .toList();
        boolean pads = width == 1 && row.staticCount().orElse(Long.MAX_VALUE) >= MIN_PADDED_ROW;
        grain = pads
                ? SECTOR_BYTES / along.stream().mapToInt(Access::bytes).min().orElse(SECTOR_BYTES)
                : 1;
        skew = along.stream()
                .map(access -> (long) Math.floorMod(firstColumn(access, row), grain))
                .collect(Collectors.groupingBy(Function.identity(), TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(0L);
    }

    /** As far as it is static. */
    private long firstColumn(Access access, Range row) {
        long offset = access.memref().type().layout().orElseThrow().offset();
        return (offset == Type.DYNAMIC ? 0 : offset)
                + taps.indices().form(access.indices().getLast()).constant()
                + Constants.integer(row.lower()).orElse(0L);
    }

    /** How many threads lie along each dimension, the fastest first. */
    List<Value> counts(Emitter at) {
        var counts = new ArrayList<>(order.stream()
                .map(i -> at.divideUp(loop.ranges().get(i).count(at), at.index(tile.get(i))))
                .toList());
        counts.set(0, times(at, at.divideUp(plus(at, counts.getFirst(), skew), at.index(grain)), grain));
        return counts;
    }

    void emit(Emitter at, Value thread) {
        List<Value> counts = counts(at);
        var steps = new ArrayList<>(Coordinates.of(at, thread, counts));
        steps.set(0, plus(at, steps.getFirst(), -skew));
        Value column = times(at, steps.getFirst(), width);
        Value exists = all(
                at,
                less(at, thread, Numbers.product(at, counts)),
                atLeast(at, column, 0),
                less(at, column, loop.ranges().get(order.getFirst()).count(at)));
        at.when(exists, then -> {
            List<Iteration> iterations = iterations(then, steps);
            run(then, loop.body(), iterations);
            taps.accesses().stream().filter(Access::isStore).forEach(store -> store(then, store, iterations));
        });
    }

    /** The lanes of a vector follow each other. */
    private List<Iteration> iterations(Emitter at, List<Value> steps) {
        var corner = new HashMap<Value, Value>();
        var repeated = new HashMap<Value, Value>();
        for (int i = 0; i < order.size(); i++) {
            Range range = loop.ranges().get(order.get(i));
            int side = tile.get(order.get(i));
            Value index = loop.indices().get(order.get(i));
            Value start = times(at, steps.get(i), side);
            if (i > 0 && side > 1 && !Numbers.holds(Numbers.isMultiple(at, range.count(at), side))) {
                Value within = at.min(start, plus(at, range.count(at), -side));
                repeated.put(index, at.subtract(start, within));
                start = within;
            }
            corner.put(index, range.value(at, start));
        }
        List<Value> indices = order.reversed().stream().map(loop.indices()::get).toList();
        return Taps.sites(indices, order.reversed().stream().map(tile::get).toList()).stream()
                .map(site -> {
                    var values = new Mapping();
                    var isOwn = new ArrayList<Value>();
                    for (Value index : indices) {
                        long distance = site.getOrDefault(index, 0L);
                        values.put(index, plus(at, Objects.requireNonNull(corner.get(index)), distance));
                        Optional.ofNullable(repeated.get(index))
                                .ifPresent(count -> isOwn.add(less(at, count, distance + 1)));
                    }
                    return new Iteration(site, values, Numbers.all(at, isOwn));
                })
                .toList();
    }

    /** Does the loads and the inner loops. Arithmetic is copied only when its result is needed. */
    private void run(Emitter at, List<Operation> ops, List<Iteration> iterations) {
        for (Operation op : ops) {
            taps.termOf(op)
                    .ifPresent(term -> iterations.forEach(
                            iteration -> iteration.values.put(op.result(), load(at, term, iteration))));
            InnerLoop.of(op, Integer.MAX_VALUE).ifPresent(inner -> unroll(at, inner, iterations));
        }
    }

    private void unroll(Emitter at, InnerLoop inner, List<Iteration> iterations) {
        var results = new ArrayList<>(iterations.stream()
                .map(iteration -> compute(at, iteration, inner.initial()))
                .toList());
        for (Map<Value, Long> site : inner.sites()) {
            var inside = new ArrayList<Iteration>();
            for (Iteration outer : iterations) {
                Mapping values = outer.values.branch().putAll(inner.carried(), results.get(inside.size()));
                inner.op().body().arguments().stream()
                        .filter(site::containsKey)
                        .forEach(index -> values.put(index, at.index(site.getOrDefault(index, 0L))));
                inside.add(new Iteration(Taps.join(outer.site, site), values, outer.isOwn));
            }
            run(at, inner.body(), inside);
            for (int i = 0; i < inside.size(); i++) {
                results.set(i, inner.next(at, results.get(i), compute(at, inside.get(i), inner.yielded())));
            }
        }
        IntStream.range(0, results.size())
                .forEach(i -> iterations.get(i).values.putAll(inner.op().results(), results.get(i)));
    }

    /** A vector is loaded for its first lane, which comes first. Another thread may be storing an element that is not this one's. */
    private Value load(Emitter at, Term term, Iteration iteration) {
        Access access = term.load();
        boolean isWide = isWide(access);
        Object key = taps.key(term, isWide ? Taps.join(iteration.site, Map.of(fastest, 0L)) : iteration.site);
        Value value = loaded.computeIfAbsent(key, _ -> {
            Value isRead = all(
                    at,
                    taps.isStored(access.memref()) ? iteration.isOwn : Numbers.truth(at, true),
                    term.mask()
                            .map(mask -> compute(at, iteration, mask.condition()))
                            .orElseGet(() -> Numbers.truth(at, true)));
            List<Value> place = compute(at, iteration, access.indices());
            Type type = isWide ? access.type().vector(width) : access.type();
            Function<Emitter, Value> load = here -> isWide
                    ? here.create(access.asVector(place, width, Optional.empty(), width * access.bytes()))
                            .result()
                    : here.load(access.memref(), place);
            return term.mask()
                    .map(mask -> compute(at, iteration, mask.padding()))
                    .map(padding -> isWide ? at.vector(Collections.nCopies(width, padding)) : padding)
                    .map(padding -> Numbers.choose(
                                    at, isRead, List.of(type), here -> List.of(load.apply(here)), _ -> List.of(padding))
                            .getFirst())
                    .orElseGet(() -> Masks.load(at, isRead, type, load));
        });
        return isWide ? at.extract(value, iteration.site.getOrDefault(fastest, 0L)) : value;
    }

    private void store(Emitter at, Access store, List<Iteration> iterations) {
        int lanes = isWide(store) ? width : 1;
        for (int i = 0; i < iterations.size(); i += lanes) {
            List<Value> values = iterations.subList(i, i + lanes).stream()
                    .map(iteration -> compute(at, iteration, store.value()))
                    .toList();
            List<Value> place = compute(at, iterations.get(i), store.indices());
            Numbers.when(at, iterations.get(i).isOwn, then -> {
                if (lanes > 1) {
                    then.create(store.asVector(place, lanes, Optional.of(then.vector(values)), lanes * store.bytes()));
                } else {
                    then.store(values.getFirst(), store.memref(), place);
                }
            });
        }
    }

    private boolean isWide(Access access) {
        return width > 1 && taps.indices().uses(access, fastest);
    }

    private Value compute(Emitter at, Iteration iteration, Value value) {
        return iteration.values.compute(value, loop.op(), at);
    }

    private List<Value> compute(Emitter at, Iteration iteration, List<Value> values) {
        return values.stream().map(value -> compute(at, iteration, value)).toList();
    }
}
