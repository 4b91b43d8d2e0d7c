package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** An {@code scf.parallel}: the one form that every parallel loop takes before it is mapped. */
public record ParallelLoop(Operation op) {
    /** Marks a loop whose last result says whether the others hold a value, for combiners with no known identity. */
    public static final String FLAGGED = "kiln.flagged";

    /** Emits one step of a reduction. */
    public interface Combiner {
        Value combine(Emitter at, Value a, Value b);
    }

    /** The values from {@code lower} up to but without {@code upper}. */
    public record Range(Value lower, Value upper, Value step) {
        public static Range upTo(Emitter at, Value count) {
            return new Range(at.index(0), count, at.index(1));
        }

        /** That of an index of an {@code scf.parallel}, or of an {@code scf.for} with signed bounds. */
        public static Optional<Range> of(Value index) {
            Block block = index.block();
            Operation owner = block.owner();
            List<Value> indices = block.arguments();
            int position = indices.indexOf(index);
            if (position >= 0 && owner.is(Scf.PARALLEL)) {
                // Lower bounds, upper bounds and steps are its first operands.
                return Optional.of(new Range(
                        owner.operand(position),
                        owner.operand(indices.size() + position),
                        owner.operand(2 * indices.size() + position)));
            }
            return Scf.For.match(owner)
                    .filter(loop -> position == 0 && !loop.unsignedCmp())
                    .map(Range::of);
        }

        public static Range of(Scf.For loop) {
            return new Range(loop.lowerBound(), loop.upperBound(), loop.step());
        }

        /** Whether it goes from 0 by 1. */
        public boolean countsUp() {
            return Constants.is(lower, 0) && Constants.is(step, 1);
        }

        public List<Value> values() {
            return List.of(lower, upper, step);
        }

        /** How many values there are. The distance between the bounds is unsigned, so that it cannot overflow. */
        public Value count(Emitter at) {
            Value distance = at.subtract(at.max(upper, lower), lower);
            return Constants.is(step, 1)
                            || Constants.integer(lower)
                                    .filter(from -> from >= 0)
                                    .isPresent()
                    ? at.divideUp(distance, step)
                    : at.add(at.divide(distance, step), at.min(at.remainder(distance, step), at.index(1)));
        }

        /** The value after {@code steps} steps. */
        public Value value(Emitter at, Value steps) {
            return at.add(lower, at.multiply(steps, step));
        }

        public Optional<Long> staticCount() {
            return Constants.integer(lower)
                    .flatMap(from -> Constants.integer(upper)
                            .map(to -> Math.max(to, from) - from)
                            .filter(distance -> distance >= 0)
                            .flatMap(distance -> Constants.integer(step).map(by -> Math.ceilDiv(distance, by))));
        }
    }

    /** Whether {@code op} lies in a parallel loop of any dialect, or in a launch. */
    public static boolean encloses(Operation op) {
        return around(op).isPresent();
    }

    /** The innermost of those. */
    public static Optional<Operation> around(Operation op) {
        return op.ancestors()
                .filter(outer -> outer.is(Scf.FORALL)
                        || outer.is(Gpu.LAUNCH)
                        || outer.name().endsWith(".parallel"))
                .findFirst();
    }

    /** Emits a loop. {@code body} takes the indices, and returns a value for each reduction. */
    public static ParallelLoop emit(
            Emitter at,
            List<Range> ranges,
            List<Reduction> reductions,
            List<Value> initial,
            BiFunction<Emitter, List<Value>, List<Value>> body) {
        return emitWith(
                at,
                ranges,
                reductions.stream().<Combiner>map(each -> each::combine).toList(),
                initial,
                body);
    }

    /** Emits a loop with no results. With no ranges it has one iteration, and {@code body} gets no index. */
    public static ParallelLoop emit(Emitter at, List<Range> ranges, BiConsumer<Emitter, List<Value>> body) {
        List<Range> some = ranges.isEmpty() ? List.of(Range.upTo(at, at.index(1))) : ranges;
        return emitWith(at, some, List.of(), List.of(), (inside, indices) -> {
            body.accept(inside, indices.subList(0, ranges.size()));
            return List.of();
        });
    }

    /** Emits a loop that has this one's reductions. */
    public ParallelLoop emitLike(
            Emitter at, List<Range> ranges, List<Value> initial, BiFunction<Emitter, List<Value>, List<Value>> body) {
        ParallelLoop loop = emitWith(at, ranges, combiners(), initial, body);
        op.findAttribute(FLAGGED).ifPresent(mark -> loop.op.setAttribute(FLAGGED, mark));
        return loop;
    }

    /** Moves the body into a loop over other ranges, which takes this one's place. {@code bind} replaces the old indices. */
    public ParallelLoop rebuild(List<Range> ranges, Consumer<List<Value>> bind) {
        ParallelLoop loop = emitLike(Emitter.before(op), ranges, initial(), (inside, indices) -> {
            bind.accept(indices);
            body().forEach(inside::move);
            return yielded();
        });
        op.discardableAttributeNames().stream()
                .filter(name -> name.startsWith("kiln."))
                .forEach(name -> loop.op.setAttribute(name, op.attribute(name)));
        op.replaceWith(loop.op.results());
        return loop;
    }

    /** Copies one iteration, whose indices {@code values} has, and returns what it gives to the reductions. */
    public List<Value> copyBody(Emitter at, Mapping values) {
        body().forEach(inner -> values.copy(inner, at));
        return values.get(yielded());
    }

    /** Emits a loop with any combiners. */
    public static ParallelLoop emitWith(
            Emitter at,
            List<Range> ranges,
            List<Combiner> reductions,
            List<Value> initial,
            BiFunction<Emitter, List<Value>, List<Value>> body) {
        Operation op = at.create(at.state(Scf.PARALLEL)
                .operandGroups(List.of(
                        ranges.stream().map(Range::lower).toList(),
                        ranges.stream().map(Range::upper).toList(),
                        ranges.stream().map(Range::step).toList(),
                        initial))
                .results(Emitter.types(initial))
                .regions(1));
        Emitter inside = at.inNewBlock(op, 0, Collections.nCopies(ranges.size(), at.type("index")));
        List<Value> yielded = body.apply(inside, op.body().arguments());
        Operation reduce =
                inside.create(inside.state(Scf.REDUCE).operands(yielded).regions(yielded.size()));
        for (int i = 0; i < yielded.size(); i++) {
            Type type = yielded.get(i).type();
            Emitter combiner = at.inNewBlock(reduce, i, List.of(type, type));
            List<Value> pair = combiner.block().arguments();
            combiner.statement(
                    Scf.REDUCE_RETURN, List.of(reductions.get(i).combine(combiner, pair.get(0), pair.get(1))));
        }
        return new ParallelLoop(op);
    }

    public List<Range> ranges() {
        List<List<Value>> groups = op.operandGroups();
        return IntStream.range(0, groups.getFirst().size())
                .mapToObj(i -> new Range(
                        groups.get(0).get(i),
                        groups.get(1).get(i),
                        groups.get(2).get(i)))
                .toList();
    }

    public List<Value> indices() {
        return op.body().arguments();
    }

    /** The indices that may take more than one value. */
    public List<Value> movingIndices() {
        List<Range> ranges = ranges();
        return IntStream.range(0, ranges.size())
                .filter(i -> ranges.get(i).staticCount().orElse(0L) != 1)
                .mapToObj(indices()::get)
                .toList();
    }

    /** How many iterations there are. */
    public Value count(Emitter at) {
        return Numbers.product(
                at, ranges().stream().map(range -> range.count(at)).toList());
    }

    /** The same, taking each dynamic count to be {@code guess}. */
    public double likelyCount(long guess) {
        return ranges().stream()
                .mapToDouble(range -> range.staticCount().orElse(guess))
                .reduce(1, (a, b) -> a * b);
    }

    public boolean isStatic() {
        return ranges().stream().allMatch(range -> range.staticCount().isPresent());
    }

    /** The parallel loops that stand directly in the body. */
    public List<ParallelLoop> innerLoops() {
        return body().stream()
                .filter(inner -> inner.is(Scf.PARALLEL))
                .map(ParallelLoop::new)
                .toList();
    }

    /** What each result starts from. */
    public List<Value> initial() {
        return op.operandGroups().getLast();
    }

    /** The body's ops, without its terminator. */
    public List<Operation> body() {
        List<Operation> ops = op.body().operations();
        return ops.subList(0, ops.size() - 1);
    }

    /** What one iteration gives to each reduction. */
    public List<Value> yielded() {
        return terminator().operands();
    }

    public Operation terminator() {
        return op.body().operations().getLast();
    }

    /** Whether each result is one of the {@link Reduction}s, so that its values may combine in any order. */
    public boolean hasKnownReductions() {
        return terminator().blocks().stream()
                .allMatch(combiner -> Reduction.of(combiner).isPresent());
    }

    public List<Reduction> reductions() {
        return terminator().blocks().stream()
                .map(combiner -> Reduction.of(combiner).orElseThrow())
                .toList();
    }

    /** Whether threads can each start a part of every reduction, and then {@link #combine} those. */
    public boolean hasSharableReductions() {
        return (hasKnownReductions() || op.hasAttribute(FLAGGED))
                && initial().stream()
                        .allMatch(value -> value.type().part().width() <= Long.SIZE
                                || Integer.bitCount(value.type().part().width()) == 1);
    }

    /** What a part of each reduction starts from: its identity, or else a zero that the flag disowns. */
    public List<Value> identities(Emitter at) {
        return terminator().blocks().stream()
                .map(combiner -> {
                    Type type = combiner.arguments().getFirst().type();
                    return Reduction.of(combiner)
                            .orElseGet(() -> Reduction.sum(type))
                            .identity(at, type);
                })
                .toList();
    }

    /** Each copies a region of the loop's {@code scf.reduce}. */
    public List<Combiner> combiners() {
        return terminator().blocks().stream()
                .<Combiner>map(block -> (at, a, b) -> Reduction.of(block)
                        .map(known -> known.combine(at, a, b))
                        .orElseGet(() -> Mapping.apply(block, List.of(a, b), at).getFirst()))
                .toList();
    }

    /** Combines two values of each reduction. */
    public List<Value> combine(Emitter at, List<Value> a, List<Value> b) {
        List<Combiner> combiners = combiners();
        Function<Emitter, List<Value>> both = here -> IntStream.range(0, a.size())
                .mapToObj(i -> combiners.get(i).combine(here, a.get(i), b.get(i)))
                .toList();
        if (!op.hasAttribute(FLAGGED)) {
            return both.apply(at);
        }
        return at.choose(
                at.binary(Arith.ANDI, a.getLast(), b.getLast()),
                Emitter.types(a),
                both,
                one -> IntStream.range(0, a.size())
                        .mapToObj(i -> one.select(a.getLast(), a.get(i), b.get(i)))
                        .toList());
    }
}
