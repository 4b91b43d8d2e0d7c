package dev.kiln.compiler.parallel;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Repeats;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.compiler.kernel.Coordinates;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.Masks;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Emits the kernel that {@link Rows} has chosen. A thread has some tiles of its team's row. Where the row is aligned, a
 * tile is a vector of adjacent elements. Elsewhere its elements lie a team apart, so that single accesses coalesce.
 */
final class RowKernel {
    /**
     * @param team the threads for each row
     * @param tiles how many each thread has, of {@code width} elements
     * @param wide the accesses that move a tile at once
     */
    record Shape(Value team, int tiles, int width, List<Access> wide) {}

    private final ParallelLoop loop;
    private final NewKernel kernel;
    private final int threads;
    private final Shape shape;
    private final Emitter at;
    private final Indices indices;
    private final Value member;
    private final Value exists;
    private final Mapping row;
    private final Value isAligned;

    /** For each of the thread's elements, its column and whether the row has that. */
    private final List<Value> columns = new ArrayList<>();

    private final List<Value> inside = new ArrayList<>();

    /** What the thread has loaded or stored, by its {@link #place}. */
    private final Map<List<Object>, List<Value>> registers = new HashMap<>();

    RowKernel(Group group, NewKernel kernel, int threads, Shape shape) {
        this.kernel = kernel;
        this.threads = threads;
        this.shape = shape;
        loop = group.loop();
        indices = group.indices();
        at = kernel.body();
        Value thread = kernel.thread();
        member = Collectives.lowBits(at, thread, shape.team);
        Value number = Collectives.highBits(at, thread, shape.team);
        Value rows = loop.count(at);
        boolean fillsBlocks = Constants.integer(at.multiply(rows, shape.team))
                .filter(all -> all % threads == 0)
                .isPresent();
        exists = fillsBlocks ? Numbers.truth(at, true) : Numbers.less(at, number, rows);
        row = Coordinates.of(at, number, loop, Layout.scalar(loop).order());
        Value length = loop.innerLoops().getFirst().ranges().getFirst().count(at);
        isAligned = isAligned(length);
        placeElements(length);
    }

    private Value isAligned(Value length) {
        var conditions = new ArrayList<>(
                List.of(Numbers.truth(at, !shape.wide.isEmpty()), Numbers.isMultiple(at, length, shape.width)));
        Mapping first = row.branch();
        loop.innerLoops().forEach(pass -> first.put(pass.indices().getFirst(), at.index(0)));
        for (Access access : shape.wide) {
            List<Value> place = access.indices().stream()
                    .map(index -> first.compute(index, loop.op(), at))
                    .toList();
            conditions.add(Numbers.isMultiple(at, Pointers.address(at, access.memref(), place), bytes(access)));
        }
        return Numbers.all(at, conditions);
    }

    private int bytes(Access access) {
        return shape.width * access.bytes();
    }

    private void placeElements(Value length) {
        Value own = at.select(isAligned, Numbers.times(at, member, shape.width), member);
        Value gap = at.select(isAligned, at.index(1), shape.team);
        Value span = Numbers.times(at, shape.team, shape.width);
        for (int tile = 0; tile < shape.tiles; tile++) {
            boolean isWhole = Numbers.known(Numbers.atLeast(at, length, Numbers.times(at, span, tile + 1)))
                    .orElse(false);
            Value first = Numbers.join(at, span, tile, own);
            for (int i = 0; i < shape.width; i++) {
                Value column = Numbers.join(at, gap, i, first);
                columns.add(column);
                inside.add(isWhole ? exists : Numbers.all(at, exists, Numbers.less(at, column, length)));
            }
        }
    }

    void emit() {
        for (Operation op : loop.body()) {
            Optional<Access> access = Access.of(op);
            if (op.is(Scf.PARALLEL)) {
                pass(new ParallelLoop(op));
            } else if (access.isEmpty()) {
                row.copy(op, at);
            } else if (access.get().isStore()) {
                at.when(Numbers.all(at, exists, Numbers.is(at, member, 0)), first -> row.copy(op, first));
            } else {
                row.put(op.result(), loadIf(at, exists, op, row));
            }
        }
        // The planner has each pass compute anew what an earlier one has in its registers.
        Repeats.remove(kernel.function().body());
    }

    private void pass(ParallelLoop pass) {
        List<Mapping> elements = columns.stream()
                .map(column -> row.branch().put(pass.indices().getFirst(), column))
                .toList();
        for (Operation op : pass.body()) {
            Access.of(op)
                    .ifPresentOrElse(
                            access -> move(access, elements), () -> elements.forEach(element -> element.copy(op, at)));
        }
        if (pass.initial().isEmpty()) {
            return;
        }
        List<Value> identities = pass.identities(at);
        List<Value> parts = IntStream.range(0, elements.size())
                .mapToObj(element -> IntStream.range(0, identities.size())
                        .mapToObj(i -> at.select(
                                inside.get(element),
                                elements.get(element).get(pass.yielded().get(i)),
                                identities.get(i)))
                        .toList())
                .reduce((a, b) -> pass.combine(at, a, b))
                .orElseThrow();
        List<Value> totals = new Collectives(kernel.function(), threads, pass::combine).overTeam(at, parts, shape.team);
        row.putAll(pass.op().results(), pass.combine(at, row.get(pass.initial()), totals));
    }

    /** The index of the pass that an access is in. */
    static Optional<Value> column(Access access, ParallelLoop loop) {
        return Optional.of(access.op().block())
                .filter(block -> !block.equals(loop.op().body()))
                .map(block -> block.arguments().getFirst());
    }

    /** An access's memref and indices, in terms that all passes share. */
    static List<Object> place(Access access, Indices indices) {
        var place = new ArrayList<Object>(List.of(access.memref()));
        for (Value index : access.indices()) {
            Linear form = indices.form(index);
            place.add(column(access, indices.loop())
                    .map(column -> form.rename(column, "column"))
                    .orElse(form));
        }
        return place;
    }

    private void move(Access access, List<Mapping> elements) {
        List<Object> key = place(access, indices);
        if (access.isStore()) {
            registers.put(
                    key, elements.stream().map(each -> each.get(access.value())).toList());
            if (isLastStore(access) && !access.op().hasAttribute(Group.SCRATCH)) {
                Numbers.branch(
                        at,
                        isWide(access),
                        here -> storeTiles(here, access, elements),
                        here -> store(here, access, elements));
            }
            return;
        }
        List<Value> values = registers.computeIfAbsent(key, _ -> load(access, elements));
        IntStream.range(0, values.size()).forEach(i -> elements.get(i).put(access.value(), values.get(i)));
    }

    private List<Value> load(Access access, List<Mapping> elements) {
        if (access.indices().stream()
                .flatMap(index -> indices.sources(index).stream())
                .allMatch(loop.indices()::contains)) {
            return Collections.nCopies(
                    elements.size(), loadIf(at, inside.getFirst(), access.op(), elements.getFirst()));
        }
        return Numbers.choose(
                at,
                isWide(access),
                Collections.nCopies(elements.size(), access.type()),
                here -> loadTiles(here, access, elements),
                here -> IntStream.range(0, elements.size())
                        .mapToObj(i -> loadIf(here, inside.get(i), access.op(), elements.get(i)))
                        .toList());
    }

    private Value isWide(Access access) {
        return shape.wide.contains(access) ? isAligned : Numbers.truth(at, false);
    }

    private boolean isLastStore(Access store) {
        return Access.within(loop.op()).reversed().stream()
                .filter(access -> access.isStore() && access.memref().equals(store.memref()))
                .findFirst()
                .equals(Optional.of(store));
    }

    private static Value loadIf(Emitter here, Value condition, Operation load, Mapping values) {
        return Masks.load(
                here,
                condition,
                load.result().type(),
                then -> values.copy(load, then).result());
    }

    private List<Value> loadTiles(Emitter here, Access access, List<Mapping> elements) {
        var values = new ArrayList<Value>();
        for (int first = 0; first < elements.size(); first += shape.width) {
            OperationState load = access.asVector(
                    elements.get(first).get(access.indices()), shape.width, Optional.empty(), bytes(access));
            Type tile = access.type().vector(shape.width);
            values.addAll(here.elements(Masks.load(
                    here, inside.get(first), tile, then -> then.create(load).result())));
        }
        return values;
    }

    private void storeTiles(Emitter here, Access access, List<Mapping> elements) {
        for (int first = 0; first < elements.size(); first += shape.width) {
            List<Mapping> tile = elements.subList(first, first + shape.width);
            Value vector = here.vector(
                    tile.stream().map(each -> each.get(access.value())).toList());
            OperationState store = access.asVector(
                    tile.getFirst().get(access.indices()), shape.width, Optional.of(vector), bytes(access));
            Numbers.when(here, inside.get(first), then -> then.create(store));
        }
    }

    private void store(Emitter here, Access access, List<Mapping> elements) {
        IntStream.range(0, elements.size())
                .forEach(i -> Numbers.when(
                        here, inside.get(i), then -> elements.get(i).copy(access.op(), then)));
    }
}
