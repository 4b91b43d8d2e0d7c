package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Affine;
import dev.kiln.compiler.ops.Linalg;
import dev.kiln.mlir.AffineMap;
import dev.kiln.mlir.Attribute;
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
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Turns linalg ops on memrefs into parallel loops. MLIR's own lowering makes every reduction a sequential loop through
 * memory, and checks no sizes; this one declares the reductions that it recognises, so that threads can share them.
 */
public final class LowerLinalg {
    private static final String GENERIC = Linalg.GENERIC;

    /** An argmax of fewer terms is quicker in one thread. */
    private static final int MIN_CONTEST = 32;

    private final Operation op;
    private final List<Value> operands;
    private final List<AffineMap> maps;
    private final int inputs;
    private final Map<Integer, Value> sizes = new HashMap<>();
    private final Map<Integer, Value> indices = new HashMap<>();
    private final List<Integer> parallel = new ArrayList<>();
    private final List<Integer> reduced = new ArrayList<>();

    private LowerLinalg(Operation op) {
        this.op = op;
        operands = op.operands();
        inputs = op.operandGroups().getFirst().size();
        maps = op.attribute("indexing_maps").asArray().stream()
                .map(Attribute::asAffineMap)
                .toList();
        List<Attribute> iterators = op.attribute("iterator_types").asArray();
        for (int i = 0; i < iterators.size(); i++) {
            (iterators.get(i).toString().contains("parallel") ? parallel : reduced).add(i);
        }
    }

    public static void run(Unit unit) {
        if (!unit.module().walkPrefixed("linalg.").isEmpty()) {
            unit.module().walk(Linalg.SOFTMAX).forEach(op -> Softmax.lower(unit, op));
            Generalize.maps(unit);
            Generalize.named(unit);
            unit.module().walk(GENERIC).reversed().forEach(op -> new LowerLinalg(op).lower());
        }
    }

    private void lower() {
        Emitter at = Emitter.before(op);
        readSizes(at);
        checkWindows(at);
        Optional<List<Reduction>> reductions = reductions();
        if (parallel.isEmpty() && reductions.isPresent()) {
            reduce(at, reductions.get());
        } else {
            loop(at, parallel, List.of(), List.of(), body -> {
                reductions.ifPresentOrElse(
                        known -> reduce(body, known),
                        () -> winner().ifPresentOrElse(winner -> pick(body, winner), () -> inOrder(body, reduced)));
                return List.of();
            });
        }
        op.erase();
    }

    /** Takes each loop's size from the first operand that has it, and asserts that the others agree. */
    private void readSizes(Emitter at) {
        for (int operand = 0; operand < operands.size(); operand++) {
            for (int dimension = 0; dimension < maps.get(operand).resultCount(); dimension++) {
                Optional<Integer> loop = maps.get(operand).plainDimension(dimension);
                if (loop.isEmpty()) {
                    continue;
                }
                Value size = at.size(operands.get(operand), dimension);
                Value known = sizes.putIfAbsent(loop.get(), size);
                if (known != null) {
                    Sizes.requireEqual(at, known, size, operand, dimension);
                }
            }
        }
    }

    /** Asserts that computed indices, such as a convolution's, stay within their operands in the first and last iterations. */
    private void checkWindows(Emitter at) {
        boolean allStatic = operands.stream()
                .noneMatch(each -> each.type().isMemRef() && each.type().shape().contains(Type.DYNAMIC));
        for (int operand = 0; operand < operands.size() && !allStatic; operand++) {
            AffineMap map = maps.get(operand);
            for (int dimension = 0; dimension < map.resultCount(); dimension++) {
                if (map.plainDimension(dimension).isEmpty()) {
                    List<Value> counts = IntStream.range(0, map.inputCount())
                            .mapToObj(this::size)
                            .toList();
                    List<Value> first = Collections.nCopies(counts.size(), at.index(0));
                    List<Value> last = counts.stream()
                            .map(count -> at.subtract(count, at.index(1)))
                            .toList();
                    Sizes.requireWithin(
                            at,
                            counts.stream().reduce(at.index(1), at::min),
                            List.of(apply(at, map, dimension, first), apply(at, map, dimension, last)),
                            at.size(operands.get(operand), dimension),
                            operand,
                            dimension);
                }
            }
        }
    }

    /** How each output gathers its values, if all do so by one known op, and nothing else looks at them meanwhile. */
    private Optional<List<Reduction>> reductions() {
        var found = new ArrayList<Reduction>();
        for (int operand = inputs; operand < operands.size() && !reduced.isEmpty(); operand++) {
            List<Value.Use> uses = op.body().arguments().get(operand).uses();
            Value yielded = terminator().operand(operand - inputs);
            AffineMap map = maps.get(operand);
            boolean gathers = uses.size() == 1
                    && uses.getFirst().user().results().equals(List.of(yielded))
                    && yielded.uses().size() == 1
                    && reduced.stream().noneMatch(map::uses);
            if (gathers) {
                Reduction.of(uses.getFirst().user()).ifPresent(found::add);
            }
        }
        return Optional.<List<Reduction>>of(found)
                .filter(all -> !all.isEmpty() && all.size() == operands.size() - inputs);
    }

    private void reduce(Emitter at, List<Reduction> reductions) {
        reduced.forEach(dimension -> indices.put(dimension, at.index(0)));
        List<Value> initial = IntStream.range(inputs, operands.size())
                .mapToObj(operand -> load(at, operand))
                .toList();
        List<List<Value>> places = IntStream.range(inputs, operands.size())
                .mapToObj(operand -> place(at, operand))
                .toList();
        List<Operation> combiners = terminator().operands().stream()
                .map(total -> total.definition().orElseThrow())
                .toList();
        List<Value> totals = loop(at, reduced, reductions, initial, body -> {
            Mapping values = copyBody(body, inputs, combiners);
            return IntStream.range(0, combiners.size())
                    .mapToObj(i -> {
                        int total = combiners
                                .get(i)
                                .operands()
                                .indexOf(op.body().arguments().get(inputs + i));
                        return values.get(combiners.get(i).operand(1 - total));
                    })
                    .toList();
        });
        IntStream.range(0, totals.size())
                .forEach(i -> at.store(totals.get(i), operands.get(inputs + i), places.get(i)));
    }

    private Optional<Winner> winner() {
        boolean suits = reduced.size() == 1
                && Constants.integer(size(reduced.getFirst())).orElse(Long.MAX_VALUE) >= MIN_CONTEST
                && maps.subList(inputs, operands.size()).stream().noneMatch(map -> map.uses(reduced.getFirst()))
                && operands.stream().distinct().count() == operands.size();
        return suits ? Winner.of(op.body(), op.body().arguments().subList(inputs, operands.size())) : Optional.empty();
    }

    /** Finds the winner, and then runs the body for it. */
    private void pick(Emitter at, Winner winner) {
        int dimension = reduced.getFirst();
        Type ranks = winner.ranks(size(dimension));
        Value best = loop(at, reduced, List.of(Reduction.MAXU), List.of(Reduction.MAXU.identity(at, ranks)), body -> {
                    Value term = bind(body, inputs).compute(winner.term(), op, body);
                    return List.of(winner.rank(body, term, index(dimension), ranks));
                })
                .getFirst();
        Numbers.when(at, Numbers.atLeast(at, size(dimension), 1), some -> {
            indices.put(dimension, Winner.position(some, best));
            inOrder(some, List.of());
        });
    }

    private void inOrder(Emitter at, List<Integer> dimensions) {
        if (!dimensions.isEmpty()) {
            at.repeat(size(dimensions.getFirst()), (body, index) -> {
                indices.put(dimensions.getFirst(), index);
                inOrder(body, dimensions.subList(1, dimensions.size()));
            });
            return;
        }
        List<Value> results =
                copyBody(at, operands.size(), List.of()).get(terminator().operands());
        IntStream.range(0, results.size())
                .forEach(i -> at.store(results.get(i), operands.get(inputs + i), place(at, inputs + i)));
    }

    /** With no dimensions, the loop has one iteration, so that the work is still the device's. */
    private List<Value> loop(
            Emitter at,
            List<Integer> dimensions,
            List<Reduction> reductions,
            List<Value> initial,
            Function<Emitter, List<Value>> iteration) {
        List<Range> ranges = dimensions.isEmpty()
                ? List.of(Range.upTo(at, at.index(1)))
                : dimensions.stream()
                        .map(dimension -> Range.upTo(at, size(dimension)))
                        .toList();
        return ParallelLoop.emit(at, ranges, reductions, initial, (body, own) -> {
                    IntStream.range(0, dimensions.size()).forEach(i -> indices.put(dimensions.get(i), own.get(i)));
                    return iteration.apply(body);
                })
                .op()
                .results();
    }

    /** Loads those of the first {@code loaded} operands that the body uses, and gives it its indices. */
    private Mapping bind(Emitter at, int loaded) {
        var values = new Mapping();
        List<Value> arguments = op.body().arguments();
        IntStream.range(0, loaded)
                .filter(operand -> !arguments.get(operand).uses().isEmpty())
                .forEach(operand -> values.put(arguments.get(operand), load(at, operand)));
        op.walk(Linalg.INDEX)
                .forEach(index -> values.put(
                        index.result(), index((int) index.attribute("dim").asLong())));
        return values;
    }

    /** Then copies the body's ops, but the {@code skipped}. */
    private Mapping copyBody(Emitter at, int loaded, List<Operation> skipped) {
        Mapping values = bind(at, loaded);
        op.body().operations().stream()
                .filter(inner -> inner.next() != null && !skipped.contains(inner) && !inner.is(Linalg.INDEX))
                .forEach(inner -> values.copy(inner, at)
                        .walk(Linalg.INDEX)
                        .forEach(nested -> nested.replaceWith(
                                List.of(index((int) nested.attribute("dim").asLong())))));
        return values;
    }

    private Value load(Emitter at, int operand) {
        Value source = operands.get(operand);
        return source.type().isMemRef() ? at.load(source, place(at, operand)) : source;
    }

    private List<Value> place(Emitter at, int operand) {
        AffineMap map = maps.get(operand);
        List<Value> all =
                IntStream.range(0, map.inputCount()).mapToObj(this::index).toList();
        return IntStream.range(0, map.resultCount())
                .mapToObj(i -> apply(at, map, i, all))
                .toList();
    }

    private static Value apply(Emitter at, AffineMap map, int result, List<Value> inputs) {
        return at.create(at.state(Affine.APPLY)
                        .attribute("map", map.slice(result, 1).toAttribute())
                        .operands(inputs)
                        .results(at.type("index")))
                .result();
    }

    private Value size(int dimension) {
        return Objects.requireNonNull(sizes.get(dimension));
    }

    private Value index(int dimension) {
        return Objects.requireNonNull(indices.get(dimension));
    }

    private Operation terminator() {
        return op.body().operations().getLast();
    }
}
