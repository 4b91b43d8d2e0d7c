package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Repeats;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Linalg;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Drops the outputs of a {@code linalg.generic} that nothing needs. PyTorch's exporter takes a maximum together with its position,
 * which would keep the loop from being a plain reduction.
 */
final class UnusedOutputs {
    private UnusedOutputs() {}

    static void drop(Unit unit) {
        for (Operation op : unit.hostOps(Linalg.GENERIC)) {
            List<Value> results = op.results();
            if (results.size() > 1 && op.operands().stream().map(Value::type).noneMatch(Tensors::isSparse)) {
                List<Integer> kept = IntStream.range(0, results.size())
                        .filter(i -> !results.get(i).uses().isEmpty())
                        .boxed()
                        .toList();
                if (!kept.isEmpty() && kept.size() < results.size()) {
                    rebuild(op, kept);
                }
            }
        }
    }

    /** The others become inputs, so that their sizes still count. That is right only if the body then needs none of them. */
    private static void rebuild(Operation op, List<Integer> kept) {
        int inputs = op.operands().size() - op.results().size();
        List<Integer> outputs = kept.stream().map(i -> inputs + i).toList();
        List<Integer> others = IntStream.range(0, op.operands().size())
                .filter(i -> !outputs.contains(i))
                .boxed()
                .toList();
        List<Integer> order = Stream.concat(others.stream(), outputs.stream()).toList();
        Emitter at = Emitter.before(op);
        Operation smaller = at.create(at.state(Linalg.GENERIC)
                .attribute(
                        "indexing_maps",
                        Attribute.array(
                                at.scope(), pick(op.attribute("indexing_maps").asArray(), order)))
                .attribute("iterator_types", op.attribute("iterator_types"))
                .operandGroups(List.of(pick(op.operands(), others), pick(op.operands(), outputs)))
                .results(Emitter.types(pick(op.results(), kept)))
                .regions(1));
        List<Value> arguments = pick(op.body().arguments(), order);
        Emitter body = at.inNewBlock(smaller, 0, Emitter.types(arguments));
        List<Value> own = smaller.body().arguments();
        List<Value> yielded = Mapping.apply(
                op.body(), new Mapping().putAll(arguments, own).get(op.body().arguments()), body);
        body.statement(Linalg.YIELD, pick(yielded, kept));
        Repeats.removeUnused(smaller.body());
        if (own.subList(inputs, others.size()).stream()
                .allMatch(argument -> argument.uses().isEmpty())) {
            IntStream.range(0, kept.size())
                    .forEach(i -> op.results()
                            .get(kept.get(i))
                            .replaceUsesWith(smaller.results().get(i)));
            op.erase();
        } else {
            smaller.erase();
        }
    }

    private static <T> List<T> pick(List<T> all, List<Integer> positions) {
        return positions.stream().map(all::get).toList();
    }
}
