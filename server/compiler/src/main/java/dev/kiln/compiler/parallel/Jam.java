package dev.kiln.compiler.parallel;

import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Reducer;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Has one reduction loop do the work of several iterations, so that a matrix times a few vectors reads the matrix once, and
 * narrow columns are read as vectors. The generators of reductions then take that loop.
 */
public final class Jam {
    public static final int MAX_VECTORS = 8;

    /** Of a thread's load from adjacent columns. */
    private static final int PIECE_BYTES = 8;

    /** Of all a thread's totals, each of which takes an array in shared memory. */
    private static final int MAX_TOTAL_BYTES = 128;

    /** With fewer terms in all, the launch takes longer than the work. */
    private static final int MIN_TERMS = 1 << 16;

    private static final long LIKELY_SIZE = 1024;
    private static final int MAX_COPIED_OPS = 1024;

    private final Group group;
    private final Reducer reducer;
    private final Indices indices;
    private final List<Access> loads;

    /** For each of the loop's dimensions, how many of its iterations become one. */
    private final List<Integer> sides;

    /** The loads that then take a vector, along the fastest dimension. */
    private List<Access> wide = List.of();

    private Jam(Group group, Reducer reducer) {
        this.group = group;
        this.reducer = reducer;
        indices = group.indices();
        loads = Access.within(reducer.inner().op());
        sides = new ArrayList<>(Collections.nCopies(group.loop().indices().size(), 1));
    }

    public static List<Variant> variants(Group group, Emitter host) {
        return SplitReduction.match(group)
                .filter(reducer -> reducer.inner().hasKnownReductions()
                        && reducer.inner().body().stream()
                                .allMatch(op -> Traps.isHarmless(op)
                                        || Access.ofElement(op, group.loop()).isPresent())
                        && group.loop().likelyCount(LIKELY_SIZE)
                                        * reducer.inner().likelyCount(LIKELY_SIZE)
                                >= MIN_TERMS)
                .flatMap(reducer -> new Jam(group, reducer).variant(host))
                .stream()
                .toList();
    }

    private Optional<Variant> variant(Emitter host) {
        ParallelLoop loop = group.loop();
        IntStream.range(0, sides.size())
                .filter(this::countsVectors)
                .findFirst()
                .ifPresent(dimension -> sides.set(
                        dimension,
                        loop.ranges().get(dimension).staticCount().orElseThrow().intValue()));
        // A product of dynamic sizes has tiles for all but small ones, and takes long enough to compile.
        Value isAligned =
                reducer.isAlongRows() || (!loop.isStatic() && Product.of(loop).isPresent())
                        ? Numbers.truth(host, true)
                        : widen(host);
        return Optional.of(new Variant(_ -> isAligned, this::launch)).filter(_ -> copies() > 1);
    }

    private int copies() {
        return sides.stream().reduce(1, Math::multiplyExact);
    }

    private boolean hasRoomFor(long times) {
        double bytes = reducer.inner().initial().stream()
                .mapToDouble(start -> Bytes.of(start.type()))
                .sum();
        return times * copies() * bytes <= MAX_TOTAL_BYTES
                && times * copies() * group.loop().op().walk().size() <= MAX_COPIED_OPS;
    }

    /** Whether a dimension is short, and some load that moves with a longer one is the same all along it. */
    private boolean countsVectors(int dimension) {
        ParallelLoop loop = group.loop();
        long count = loop.ranges().get(dimension).staticCount().orElse(Long.MAX_VALUE);
        return count > 1
                && count <= MAX_VECTORS
                && hasRoomFor(count)
                && loads.stream()
                        .anyMatch(load -> !indices.uses(load, loop.indices().get(dimension))
                                && IntStream.range(0, sides.size())
                                        .anyMatch(other -> indices.uses(
                                                        load, loop.indices().get(other))
                                                && loop.ranges()
                                                                .get(other)
                                                                .staticCount()
                                                                .orElse(Long.MAX_VALUE)
                                                        > MAX_VECTORS));
    }

    /** Takes narrow columns several at a time, if they may be aligned for that. Gives the condition. */
    private Value widen(Emitter host) {
        int fastest = Layout.scalar(group.loop()).order().getFirst();
        Value column = group.loop().indices().get(fastest);
        List<Access> along =
                loads.stream().filter(load -> indices.uses(load, column)).toList();
        if (!along.stream().allMatch(this::dependsOnIndicesAlone)) {
            return Numbers.truth(host, true);
        }
        int bytes = along.stream()
                .filter(Access::isPackable)
                .mapToInt(Access::bytes)
                .max()
                .orElse(PIECE_BYTES);
        int width = PIECE_BYTES / bytes;
        if (bytes >= Float.BYTES
                || sides.get(fastest) > 1
                || !hasRoomFor(width)
                || !along.stream()
                        .allMatch(load -> load.isPackable()
                                && indices.walksRow(load, fastest)
                                && load.indices().getLast().equals(column))) {
            return Numbers.truth(host, true);
        }
        var conditions = new ArrayList<>(List.of(
                Numbers.isMultiple(host, group.loop().ranges().get(fastest).upper(), width)));
        for (Access load : along) {
            List<Value> layout = Layouts.of(host, load.memref());
            conditions.add(Layouts.isAligned(
                    host, load.memref(), width, layout.getFirst(), layout.subList(1, layout.size() - 1)));
        }
        Value isAligned = Numbers.all(host, conditions);
        if (!Numbers.mayHold(isAligned)) {
            return Numbers.truth(host, true);
        }
        sides.set(fastest, width);
        wide = along;
        return isAligned;
    }

    private void launch(Emitter host) {
        ParallelLoop loop = group.loop();
        List<Range> ranges = IntStream.range(0, sides.size())
                .mapToObj(i ->
                        Range.upTo(host, Numbers.over(host, loop.ranges().get(i).count(host), sides.get(i))))
                .toList();
        ParallelLoop jammed = ParallelLoop.emit(host, ranges, (at, tile) -> {
            List<Mapping> iterations = Taps.sites(loop.indices(), sides).stream()
                    .map(site -> reducer.start(at, place(at, tile, site)))
                    .toList();
            List<Value> totals = reduce(at, iterations).op().results();
            int each = totals.size() / iterations.size();
            IntStream.range(0, iterations.size())
                    .forEach(i -> reducer.finish(at, iterations.get(i), totals.subList(i * each, (i + 1) * each)));
        });
        jammed.op().setAttribute(SplitReduction.SEPARATE, Attribute.unit(host.scope()));
        group.with(jammed).generate(List.of(SplitReduction::variants, Columns::variants, GridMapping::variants));
    }

    private Mapping place(Emitter at, List<Value> tile, Map<Value, Long> site) {
        var values = new Mapping();
        List<Value> own = group.loop().indices();
        IntStream.range(0, own.size())
                .forEach(i -> values.put(
                        own.get(i), plus(at, times(at, tile.get(i), sides.get(i)), site.getOrDefault(own.get(i), 0L))));
        return values;
    }

    private ParallelLoop reduce(Emitter at, List<Mapping> iterations) {
        ParallelLoop inner = reducer.inner();
        return ParallelLoop.emit(
                at,
                inner.ranges(),
                iterations.stream().flatMap(_ -> inner.reductions().stream()).toList(),
                iterations.stream().flatMap(_ -> inner.identities(at).stream()).toList(),
                (body, own) -> {
                    List<Mapping> inside = iterations.stream()
                            .map(iteration -> iteration.branch().putAll(inner.indices(), own))
                            .toList();
                    inner.body().forEach(op -> copy(body, op, inside));
                    return inside.stream()
                            .flatMap(iteration -> iteration.get(inner.yielded()).stream())
                            .toList();
                });
    }

    /** A load is made once for the iterations that differ only where it does not, or only in their lane of its vector. */
    private void copy(Emitter at, Operation op, List<Mapping> iterations) {
        Optional<Access> access = Access.of(op).filter(this::dependsOnIndicesAlone);
        List<Map<Value, Long>> sites = Taps.sites(group.loop().indices(), sides);
        var made = new HashMap<Map<Value, Long>, Value>();
        for (int i = 0; i < iterations.size(); i++) {
            Mapping values = iterations.get(i);
            if (access.isEmpty()) {
                values.copy(op, at);
                continue;
            }
            Access load = access.get();
            var site = new HashMap<>(sites.get(i));
            site.keySet().removeIf(index -> !indices.uses(load, index));
            if (wide.contains(load)) {
                long lane = Objects.requireNonNull(site.remove(load.indices().getLast()));
                int width =
                        sides.get(group.loop().indices().indexOf(load.indices().getLast()));
                Value vector = made.computeIfAbsent(
                        site,
                        _ -> at.create(load.asVector(
                                        values.get(load.indices()), width, Optional.empty(), width * load.bytes()))
                                .result());
                values.put(load.value(), at.extract(vector, lane));
            } else {
                values.put(
                        load.value(),
                        made.computeIfAbsent(site, _ -> values.copy(op, at).result()));
            }
        }
    }

    private boolean dependsOnIndicesAlone(Access load) {
        return load.indices().stream()
                .flatMap(index -> indices.sources(index).stream())
                .allMatch(source -> Range.of(source).isPresent());
    }
}
