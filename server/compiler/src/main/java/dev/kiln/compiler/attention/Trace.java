package dev.kiln.compiler.attention;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.contraction.Sum;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ops.Builtin;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.compiler.plan.Reindex;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Writes out, in the body of a new loop, how one weight of a product comes about. It follows loads back through the loops that
 * stored their elements, however the planner has grouped those. A reduction over all keys becomes a {@link Total} of this key's
 * term, so that it can be compared with the weight's own.
 */
final class Trace {
    /** The weight is not made in a way that can be followed. */
    static final class Lost extends RuntimeException {
        private static final long serialVersionUID = 1;

        Lost() {
            super(null, null, false, false);
        }
    }

    /** Stands for a reduction, over all keys, of what {@code term} is for one. */
    record Total(Reduction kind, Value start, Value term) {
        private static final String KIND = "kiln.total";

        Value emit(Emitter at) {
            return at.create(at.state(Builtin.UNREALIZED_CONVERSION_CAST)
                            .attribute(KIND, at.string(kind.name()))
                            .operands(start, term)
                            .results(start.type()))
                    .result();
        }

        static Optional<Total> of(Value value) {
            return value.definition()
                    .flatMap(op -> op.findAttribute(KIND)
                            .map(kind -> new Total(
                                    Reduction.valueOf(kind.asString()),
                                    op.operands().getFirst(),
                                    op.operands().getLast())));
        }
    }

    private static final int MAX_OPS = 1000;

    private final Stores stores;
    private final EqualSizes.View sizes;
    private final ParallelLoop loop;
    private final Emitter at;
    private final Value key;
    private final Set<Operation> nests = new LinkedHashSet<>();
    private int ops;

    /** The last index of the empty {@code loop} counts the keys. */
    Trace(Stores stores, EqualSizes.View sizes, ParallelLoop loop) {
        this.stores = stores;
        this.sizes = sizes;
        this.loop = loop;
        at = Emitter.before(loop.terminator());
        key = loop.indices().getLast();
    }

    /** The planned loops that it has gone through. */
    Set<Operation> nests() {
        return nests;
    }

    /** The copy of a value of {@code nest}, with no op made twice. {@code values} has that loop's indices. */
    Value copy(Value value, Operation nest, Mapping values) {
        Operation holder = at.create(at.state(Builtin.UNREALIZED_CONVERSION_CAST)
                .operands(compute(value, nest, values))
                .results(value.type()));
        var seen = new HashMap<List<Object>, List<Operation>>();
        for (Operation op : loop.body()) {
            List<Operation> alike =
                    seen.computeIfAbsent(List.of(op.name(), Buffers.outerValues(op.walk())), _ -> new ArrayList<>());
            alike.stream()
                    .filter(op::isEquivalentTo)
                    .findFirst()
                    .ifPresentOrElse(earlier -> op.replaceWith(earlier.results()), () -> alike.add(op));
        }
        Value copy = holder.operands().getFirst();
        holder.erase();
        return copy;
    }

    private Value compute(Value value, Operation nest, Mapping values) {
        if (!nest.defines(value) || !values.get(value).equals(value)) {
            return values.get(value);
        }
        Operation op = value.definition().filter(_ -> ++ops < MAX_OPS).orElseThrow(Lost::new);
        Optional<Coverage> store = Access.of(op).flatMap(stores::reducedSourceOf);
        if (store.isPresent()) {
            values.put(value, follow(Access.of(op).orElseThrow(), store.get(), nest, values));
        } else if (op.is(Scf.PARALLEL)
                && Sum.of(op, new Indices(new ParallelLoop(nest))).isEmpty()) {
            values.put(value, total(new ParallelLoop(op), op.results().indexOf(value), nest, values));
        } else {
            Buffers.outerValues(op.walk()).forEach(operand -> compute(operand, nest, values));
            values.copy(op, at);
        }
        return values.get(value);
    }

    private Value follow(Access load, Coverage coverage, Operation nest, Mapping values) {
        Access store = coverage.store();
        List<Value> indices = load.indices().stream()
                .map(index -> compute(index, nest, values))
                .toList();
        List<Value> place = new Reindex(at, new Indices(loop, sizes)).of(load.memref(), indices, store.memref());
        Operation source = stores.nestOf(store.op());
        nests.add(source);
        return compute(store.value(), source, coverage.iterationOf(at, place));
    }

    private Value total(ParallelLoop pass, int result, Operation nest, Mapping values) {
        var indices = new Indices(loop, sizes);
        List<Value> ofRow = loop.indices().subList(0, loop.indices().size() - 1);
        if (!nest.equals(pass.op().parent())
                || !pass.hasKnownReductions()
                || pass.indices().size() != 1
                || !indices.form(pass.ranges().getFirst())
                        .equals(indices.form(loop.ranges().getLast()))
                || !values.get(new ParallelLoop(nest).indices()).stream()
                        .allMatch(index -> ofRow.containsAll(indices.sources(index)))) {
            throw new Lost();
        }
        Value start = compute(pass.initial().get(result), nest, values);
        Value term = compute(
                pass.yielded().get(result),
                nest,
                values.branch().put(pass.indices().getFirst(), key));
        return new Total(pass.reductions().get(result), start, term).emit(at);
    }
}
