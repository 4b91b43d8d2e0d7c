package dev.kiln.compiler.parallel;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * A reduction or a sequential loop that is short enough to unroll.
 *
 * @param sites the values of its indices in each iteration, in order
 */
record InnerLoop(Operation op, List<Map<Value, Long>> sites) {
    /** Empty unless it has constant bounds, results, and at most so many iterations. */
    static Optional<InnerLoop> of(Operation op, int most) {
        if (op.results().isEmpty()
                || !(op.is(Scf.FOR) || (op.is(Scf.PARALLEL) && new ParallelLoop(op).hasKnownReductions()))) {
            return Optional.empty();
        }
        List<Value> indices =
                op.is(Scf.FOR) ? op.body().arguments().subList(0, 1) : op.body().arguments();
        List<Map<Value, Long>> sites = List.of(Map.of());
        for (Value index : indices) {
            Optional<Range> range = Range.of(index).filter(_ -> index.type().isIndex());
            long count = range.flatMap(Range::staticCount).orElse(Long.MAX_VALUE);
            if (count == 0 || count > most / sites.size()) {
                return Optional.empty();
            }
            long lower = Constants.integer(range.orElseThrow().lower()).orElseThrow();
            long step = Constants.integer(range.get().step()).orElseThrow();
            sites = sites.stream()
                    .flatMap(site ->
                            LongStream.range(0, count).mapToObj(i -> Taps.join(site, Map.of(index, lower + i * step))))
                    .toList();
        }
        return Optional.of(new InnerLoop(op, sites));
    }

    /** Without its terminator. */
    List<Operation> body() {
        List<Operation> ops = op.body().operations();
        return ops.subList(0, ops.size() - 1);
    }

    List<Value> initial() {
        return op.operands()
                .subList(
                        op.operands().size() - op.results().size(),
                        op.operands().size());
    }

    /** The block arguments that carry values from iteration to iteration; a reduction has none. */
    List<Value> carried() {
        List<Value> arguments = op.body().arguments();
        return op.is(Scf.FOR) ? arguments.subList(1, arguments.size()) : List.of();
    }

    List<Value> yielded() {
        return op.body().operations().getLast().operands();
    }

    /** Its results after one more iteration, which has yielded these values. */
    List<Value> next(Emitter at, List<Value> soFar, List<Value> yielded) {
        return op.is(Scf.FOR) ? yielded : new ParallelLoop(op).combine(at, soFar, yielded);
    }
}
