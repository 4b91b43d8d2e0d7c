package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.AffineMap;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * MLIR discards the values of an output that a linalg op's body does not read, even if the op writes only some of it: a
 * diagonal, every other element, or nothing at all. Until bufferization is over, such a body seems to read its output.
 */
final class PartialWrites {
    private static final String CAST = "builtin.unrealized_conversion_cast";
    private static final String MARK = "kiln.partial";

    private PartialWrites() {}

    static void protect(Unit unit) {
        for (Operation op : unit.hostOps("linalg.generic")) {
            if (op.operands().stream().anyMatch(each -> Tensors.isSparse(each.type()))) {
                continue;
            }
            int inputs = op.operands().size() - op.results().size();
            List<Attribute> maps = op.attribute("indexing_maps").asArray();
            Operation last = op.body().operations().getLast();
            for (int i = 0; i < op.results().size(); i++) {
                if (!isPermutation(maps.get(inputs + i).asAffineMap())) {
                    Emitter at = Emitter.before(last);
                    Value old = op.body().arguments().get(inputs + i);
                    last.setOperand(
                            i,
                            at.create(at.state(CAST)
                                            .operands(last.operand(i), old)
                                            .attribute(MARK, Attribute.unit(at.scope()))
                                            .results(old.type()))
                                    .result());
                }
            }
        }
    }

    private static boolean isPermutation(AffineMap map) {
        long plain = IntStream.range(0, map.resultCount())
                .mapToObj(map::plainDimension)
                .flatMap(Optional::stream)
                .distinct()
                .count();
        return plain == map.resultCount() && plain == map.inputCount();
    }

    static void release(Unit unit) {
        for (Operation cast : unit.hostOps(CAST)) {
            if (cast.hasAttribute(MARK)) {
                cast.replaceWith(List.of(cast.operand(0)));
            }
        }
    }
}
