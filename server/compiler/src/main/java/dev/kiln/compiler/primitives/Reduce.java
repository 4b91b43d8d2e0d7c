package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.function.BiFunction;

/** Turns {@code kiln.reduce} into a parallel loop, which the planner fuses and spreads as any other. */
final class Reduce {
    private final Kiln.Reduce op;
    private final Combining combining;
    private final List<Type> types;

    private Reduce(Kiln.Reduce op) {
        this.op = op;
        combining = new Combining(op.operation());
        types = Emitter.types(op.totals());
    }

    static void lower(Kiln.Reduce op) {
        var reduce = new Reduce(op);
        Emitter at = Emitter.before(op.operation());
        List<ParallelLoop.Range> ranges = op.sizes().stream()
                .map(size -> ParallelLoop.Range.upTo(at, size))
                .toList();
        op.operation()
                .replaceWith(
                        reduce.combining.reductions().isEmpty()
                                ? reduce.packed(at, ranges)
                                : reduce.separate(at, ranges));
    }

    private List<Value> separate(Emitter at, List<ParallelLoop.Range> ranges) {
        List<Reduction> kinds = combining.reductions();
        List<Value> identities = Lists.zip(kinds, types, (kind, type) -> kind.identity(at, type));
        List<Value> initial = op.initial().isEmpty() ? combining.ofNone(at) : op.initial();
        return ParallelLoop.emit(
                        at,
                        ranges,
                        kinds,
                        initial,
                        (body, indices) -> term(body, indices, identities, (_, values) -> values))
                .op()
                .results();
    }

    /** A loop's reductions cannot see each other, so the values travel as one integer. Its lowest bit says that it holds any. */
    private List<Value> packed(Emitter at, List<ParallelLoop.Range> ranges) {
        int width = Math.max(2 * Integer.highestOneBit(Bits.width(types)), Integer.SIZE);
        List<Value> none = List.of(at.integer("i" + width, 0));
        BiFunction<Emitter, List<Value>, List<Value>> pack = (here, values) ->
                List.of(Bits.pack(here, Lists.concat(values, List.of(Numbers.truth(here, true))), width));
        ParallelLoop.Combiner combiner = (here, a, b) -> Lists.replaceIf(
                        here,
                        all(here, holdsAny(here, a), holdsAny(here, b)),
                        List.of(Arith.ori(here, a, b)),
                        both -> pack.apply(both, combining.combine(both, unpack(both, a), unpack(both, b))))
                .getFirst();
        Value total = ParallelLoop.emitWith(
                        at, ranges, List.of(combiner), none, (body, indices) -> term(body, indices, none, pack))
                .op()
                .result();
        return Lists.replaceIf(
                at,
                holdsAny(at, total),
                op.initial(),
                some -> combining.combine(some, op.initial(), unpack(some, total)));
    }

    private List<Value> term(
            Emitter at, List<Value> indices, List<Value> none, BiFunction<Emitter, List<Value>, List<Value>> encode) {
        var row = new Row(op.operation(), indices.toArray(Value[]::new));
        return Lists.replaceIf(at, row.passes(at), none, then -> encode.apply(then, row.values(then)));
    }

    private static Value holdsAny(Emitter at, Value packed) {
        return Bits.resize(at, packed, 1);
    }

    private List<Value> unpack(Emitter at, Value packed) {
        return Bits.unpack(at, Bits.right(at, packed, 1), types);
    }
}
