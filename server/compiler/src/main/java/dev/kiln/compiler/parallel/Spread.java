package dev.kiln.compiler.parallel;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Emits one worker's share of a parallel loop.
 *
 * <p>The turns of all dimensions are numbered in one row, and worker {@code w} of {@code n} takes the numbers w, w + n,
 * and so on. So blocks are full whatever the loop's shape, any number of workers gives the right result, and the grid
 * needs no y or z. A wide layout gets two such loops: one over whole, aligned groups of turns, and one over the turns
 * that are left. If an address is not aligned, all are left.
 */
final class Spread {
    private final ParallelLoop loop;
    private final Layout layout;
    private final List<Range> ranges;

    Spread(ParallelLoop loop, Layout layout) {
        this.loop = loop;
        this.layout = layout;
        this.ranges = layout.order().stream().map(loop.ranges()::get).toList();
    }

    /** How many workers it takes to give each just one turn, or one group of turns. */
    Value size(Emitter at) {
        List<Value> counts = counts(at);
        counts.set(0, at.divideUp(counts.getFirst(), at.index(layout.width())));
        return product(at, counts);
    }

    /** Emits the share of {@code worker}, and returns its part of each reduction. */
    List<Value> emit(Emitter at, Value worker, Value workers) {
        List<Value> counts = counts(at);
        List<Value> partial = loop.identities(at);
        Value done = at.index(0);
        if (layout.width() > 1) {
            Value width = at.index(layout.width());
            Value groups = at.select(isAligned(at), at.divide(counts.getFirst(), width), done);
            partial = turns(at, worker, workers, with(counts, groups), partial, layout.width(), done);
            done = at.multiply(groups, width);
        }
        return turns(at, worker, workers, with(counts, at.subtract(counts.getFirst(), done)), partial, 1, done);
    }

    private List<Value> turns(
            Emitter at,
            Value worker,
            Value workers,
            List<Value> counts,
            List<Value> initial,
            int width,
            Value skipped) {
        return at.loop(worker, product(at, counts), workers, initial, (body, number, carried) -> {
            List<Value> steps = coordinates(body, number, counts);
            Value first = body.add(skipped, body.multiply(steps.getFirst(), body.index(width)));
            Mapping shared = indicesAt(body, with(steps, first));
            List<Mapping> turns = IntStream.range(0, width)
                    .mapToObj(turn -> turn == 0 ? shared : next(body, shared, turn))
                    .toList();
            loop.body().forEach(op -> copy(body, op, turns));
            List<Value> partial = carried;
            for (Mapping turn : turns) {
                partial = loop.combine(body, partial, turn.get(loop.yielded()));
            }
            return partial;
        });
    }

    /** Splits a turn's number into the steps taken along each dimension. */
    private static List<Value> coordinates(Emitter at, Value number, List<Value> counts) {
        var steps = new ArrayList<Value>();
        Value rest = number;
        for (Value count : counts.subList(0, counts.size() - 1)) {
            steps.add(at.remainder(rest, count));
            rest = at.divide(rest, count);
        }
        steps.add(rest);
        return steps;
    }

    private Mapping indicesAt(Emitter at, List<Value> steps) {
        var mapping = new Mapping();
        for (int i = 0; i < steps.size(); i++) {
            mapping.put(index(i), ranges.get(i).value(at, steps.get(i)));
        }
        return mapping;
    }

    private Mapping next(Emitter at, Mapping first, int turns) {
        Value distance = at.multiply(at.index(turns), ranges.getFirst().step());
        return new Mapping()
                .putAll(loop.indices(), first.get(loop.indices()))
                .put(index(0), at.add(first.get(index(0)), distance));
    }

    /** Turns are independent, so their ops may be interleaved: each op is copied for all turns before the next. */
    private void copy(Emitter at, Operation op, List<Mapping> turns) {
        Optional<Access> wide =
                layout.wide().stream().filter(access -> access.op().equals(op)).findFirst();
        if (turns.size() == 1 || wide.isEmpty()) {
            turns.forEach(turn -> turn.copy(op, at));
            return;
        }
        Access access = wide.get();
        UnaryOperator<OperationState> place = state -> state.operands(access.memref())
                .operands(turns.getFirst().get(access.indices()))
                .attribute("alignment", at.i64(bytes(access)));
        if (access.isStore()) {
            Value elements = at.vector(
                    turns.stream().map(turn -> turn.get(op.operand(0))).toList());
            at.create(place.apply(at.state("vector.store").operands(elements)));
        } else {
            Value elements = at.create(place.apply(
                            at.state("vector.load").results(op.result().type().vector(turns.size()))))
                    .result();
            for (int i = 0; i < turns.size(); i++) {
                turns.get(i).put(op.result(), at.extract(elements, i));
            }
        }
    }

    /** Addresses are affine in the indices, so it is enough to look at the first turn, and one step along each row. */
    private Value isAligned(Emitter at) {
        Value zero = at.index(0);
        Value strayBits = zero;
        for (int probe = 0; probe < ranges.size(); probe++) {
            var steps = new ArrayList<Value>();
            for (int i = 0; i < ranges.size(); i++) {
                steps.add(i == probe && i > 0 ? at.index(1) : zero);
            }
            Mapping turn = indicesAt(at, steps);
            for (Access access : layout.wide()) {
                List<Value> indices = access.indices().stream()
                        .map(index -> turn.compute(index, loop.op(), at))
                        .toList();
                Value address = Pointers.address(at, access.memref(), indices);
                strayBits = at.binary(
                        "arith.ori", strayBits, at.binary("arith.andi", address, at.index(bytes(access) - 1)));
            }
        }
        return at.compare(Compare.EQUAL, strayBits, zero);
    }

    private long bytes(Access access) {
        return (long) Layout.elementBytes(access) * layout.width();
    }

    private Value index(int position) {
        return loop.indices().get(layout.order().get(position));
    }

    private List<Value> counts(Emitter at) {
        return new ArrayList<>(ranges.stream().map(range -> range.count(at)).toList());
    }

    private static List<Value> with(List<Value> values, Value first) {
        var changed = new ArrayList<>(values);
        changed.set(0, first);
        return changed;
    }

    private static Value product(Emitter at, List<Value> counts) {
        return counts.stream().reduce(at::multiply).orElseThrow();
    }
}
