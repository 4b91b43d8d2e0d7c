package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.Overlap;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.Masks;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Emits all that a product's loop does besides the sums, for the sums that one thread has in its registers.
 *
 * <p>It takes them in rounds. A round starts all its loads before it stores anything, so that they overlap. A thread past
 * the matrix's edge computes on what it finds at the edge, or on zeros where another thread may be storing that, and stores
 * nothing.
 */
public final class Epilogue {
    /** Takes what a round would store, in place of global memory: a vector for each of its runs. */
    public interface Sink {
        void accept(Emitter at, Value round, List<Value> runs);
    }

    private record Stored(Access access, List<Value> values) {}

    private final SumLoop nest;
    private final Axes axes;
    private final Operation loop;
    private final boolean hasStores;

    public Epilogue(SumLoop nest, Axes axes) {
        this.nest = nest;
        this.axes = axes;
        loop = nest.loop().op();
        hasStores = nest.accesses().stream().anyMatch(Access::isStore);
    }

    /** The last store to the one memref that it leaves a result in, if that is all, and lies along the columns. */
    public Optional<Access> soleStore() {
        List<Access> stores = nest.accesses().stream()
                .filter(access -> access.isStore() && !access.op().hasAttribute(Group.SCRATCH))
                .toList();
        return stores.reversed().stream()
                .findFirst()
                .filter(last -> isWide(last)
                        && stores.stream().allMatch(store -> store.memref().equals(last.memref())));
    }

    /** Stores are delayed to the end of a round, so they must not alias what is accessed after them. */
    public Set<Overlap> overlaps(Aliasing aliasing) {
        var overlaps = new LinkedHashSet<Overlap>();
        var stored = new ArrayList<Value>();
        for (Access access : nest.accesses()) {
            overlaps.addAll(aliasing.overlaps(stored, List.of(access.memref())));
            if (access.isStore()) {
                stored.add(access.memref());
            }
        }
        return overlaps;
    }

    /** A sum's start plus its terms, which may have been added in a wider type. */
    private static Value add(Emitter at, Value start, Value sum) {
        Type type = start.type();
        if (type.equals(sum.type())) {
            return Reduction.sum(type).combine(at, start, sum);
        }
        return at.op(Arith.TRUNCF, type, at.binary(Arith.ADDF, at.op(Arith.EXTF, sum.type(), start), sum));
    }

    /** Whether runs may be this wide. */
    public Value isAligned(Emitter host, int width) {
        var conditions = new ArrayList<>(List.of(Numbers.isMultiple(host, Axis.countOf(column()), width)));
        var seen = new HashSet<Value>();
        for (Access access : nest.accesses()) {
            if (isWide(access) && seen.add(access.memref())) {
                List<Value> layout = Layouts.of(host, access.memref());
                conditions.add(Layouts.isAligned(
                        host, access.memref(), width, layout.getFirst(), layout.subList(1, layout.size() - 1)));
            }
        }
        return Numbers.all(host, conditions);
    }

    /** The index along which a run lies. */
    private Value column() {
        return axes.columns().indices().getLast();
    }

    private boolean isWide(Access access) {
        List<Value> indices = access.indices();
        return access.isPackable()
                && access.hasUnitStride()
                && indices.getLast().equals(column())
                && !nest.indices().uses(indices.subList(0, indices.size() - 1), column());
    }

    /** Does the rest of one iteration, whose terms add up to {@code sum}. */
    public void emitOne(Emitter at, Mapping iteration, Value sum) {
        for (Operation effect : nest.effects()) {
            if (effect.equals(nest.sum().total())) {
                iteration.put(
                        effect.result(), add(at, iteration.compute(nest.sum().start(), loop, at), sum));
            } else {
                effect.operands().forEach(operand -> iteration.compute(operand, loop, at));
                iteration.copy(effect, at);
            }
        }
    }

    public void emit(Emitter at, Corner first, Share share, List<Value> sums) {
        emit(at, first, share, sums, Optional.empty());
    }

    /** Registers cannot be indexed, so the loop over rounds moves the later sums to the front. A sink needs a {@link #soleStore}. */
    public void emit(Emitter at, Corner first, Share share, List<Value> sums, Optional<Sink> sink) {
        int size = share.width() * share.runs().size();
        Numbers.loop(at, at.integer("i32", sums.size() / size), sums, (body, round, left) -> {
            Corner corner = first.plus(
                    body,
                    Numbers.times(body, round, share.step().rows()),
                    Numbers.times(body, round, share.step().columns()));
            List<Run> runs = apply(body, corner, share, left);
            sink.ifPresentOrElse(
                    taker -> taker.accept(
                            body, round, runs.stream().map(Run::result).toList()),
                    () -> runs.forEach(Run::store));
            return Stream.concat(left.stream().skip(size), left.stream().skip(sums.size() - size))
                    .toList();
        });
    }

    /** For each of some values of the loop, what it is in each iteration of one round. Nothing is stored. */
    public List<List<Value>> compute(Emitter at, Corner first, Share share, List<Value> sums, List<Value> goals) {
        List<Run> runs = apply(at, first, share, sums);
        return goals.stream()
                .map(goal ->
                        runs.stream().flatMap(run -> run.compute(goal).stream()).toList())
                .toList();
    }

    private List<Run> apply(Emitter at, Corner corner, Share share, List<Value> sums) {
        int width = share.width();
        List<Run> runs = IntStream.range(0, share.runs().size())
                .mapToObj(i ->
                        new Run(at, corner.plus(at, share.runs().get(i)), sums.subList(i * width, (i + 1) * width)))
                .toList();
        nest.effects().forEach(effect -> runs.forEach(run -> run.apply(effect)));
        return runs;
    }

    /** The iterations of some adjacent columns. */
    private final class Run {
        private final Emitter at;
        private final List<Value> sums;
        private final Value inside;
        private final List<Mapping> iterations = new ArrayList<>();

        /** For each memref that these iterations have written, its last store. */
        private final Map<Value, Stored> stores = new LinkedHashMap<>();

        Run(Emitter at, Corner corner, List<Value> sums) {
            this.at = at;
            this.sums = sums;
            Value rows = Numbers.narrow(at, axes.rows().count());
            Value columns = Numbers.narrow(at, axes.columns().count());
            inside = Numbers.all(at, less(at, corner.row(), rows), less(at, corner.column(), columns));
            Mapping first = axes.at(
                    at,
                    corner.batch(),
                    at.min(corner.row(), plus(at, rows, -1)),
                    at.min(corner.column(), plus(at, columns, -sums.size())));
            for (int i = 0; i < sums.size(); i++) {
                iterations.add(first.branch().put(column(), plus(at, first.get(column()), i)));
            }
        }

        Value result() {
            return at.vector(
                    Objects.requireNonNull(stores.get(soleStore().orElseThrow().memref())).values);
        }

        void apply(Operation effect) {
            Optional<Access> access = Access.of(effect);
            if (access.isEmpty()) {
                List<Value> starts = compute(nest.sum().start());
                define(
                        effect.result(),
                        IntStream.range(0, sums.size())
                                .mapToObj(i -> add(at, starts.get(i), sums.get(i)))
                                .toList());
            } else if (access.get().isStore()) {
                stores.put(
                        access.get().memref(),
                        new Stored(access.get(), compute(access.get().value())));
            } else {
                Stored known = stores.get(access.get().memref());
                define(effect.result(), known == null ? load(access.get()) : known.values);
            }
        }

        private List<Value> load(Access access) {
            boolean mayBeStored = hasStores
                    && Stream.of(axes.rows().indices(), axes.columns().indices())
                            .flatMap(List::stream)
                            .allMatch(index -> nest.indices().uses(access, index));
            Value wanted = mayBeStored ? inside : Numbers.truth(at, true);
            if (!movesAtOnce(access)) {
                return iterations.stream()
                        .map(iteration -> indices(at, iteration, access))
                        .map(indices ->
                                Masks.load(at, wanted, access.type(), here -> here.load(access.memref(), indices)))
                        .toList();
            }
            OperationState load = asVector(at, access, Optional.empty());
            return at.elements(Masks.load(
                    at,
                    wanted,
                    access.type().vector(iterations.size()),
                    here -> here.create(load).result()));
        }

        void store() {
            at.when(
                    inside,
                    then -> stores.values().stream()
                            .filter(stored -> !stored.access.op().hasAttribute(Group.SCRATCH))
                            .forEach(stored -> store(then, stored.access, stored.values)));
        }

        private void store(Emitter here, Access access, List<Value> values) {
            if (movesAtOnce(access)) {
                here.create(asVector(here, access, Optional.of(here.vector(values))));
            } else {
                IntStream.range(0, values.size())
                        .forEach(i ->
                                here.store(values.get(i), access.memref(), indices(here, iterations.get(i), access)));
            }
        }

        private boolean movesAtOnce(Access access) {
            return iterations.size() > 1 && isWide(access);
        }

        private OperationState asVector(Emitter here, Access access, Optional<Value> stored) {
            int width = iterations.size();
            return access.asVector(
                    indices(here, iterations.getFirst(), access),
                    width,
                    stored,
                    Layouts.alignment(access.bytes(), width));
        }

        private List<Value> indices(Emitter here, Mapping iteration, Access access) {
            return access.indices().stream()
                    .map(index -> iteration.compute(index, loop, here))
                    .toList();
        }

        private List<Value> compute(Value value) {
            return iterations.stream()
                    .map(iteration -> iteration.compute(value, loop, at))
                    .toList();
        }

        private void define(Value original, List<Value> values) {
            IntStream.range(0, iterations.size()).forEach(i -> iterations.get(i).put(original, values.get(i)));
        }
    }
}
