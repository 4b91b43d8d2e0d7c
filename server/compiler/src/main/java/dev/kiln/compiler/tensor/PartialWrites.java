package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.ExpandVectors;
import dev.kiln.mlir.AffineMap;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** MLIR takes some ops to overwrite a whole tensor that write only a part of it. This keeps the values of the rest. */
final class PartialWrites {
    private static final String CAST = "builtin.unrealized_conversion_cast";
    private static final String MARK = "kiln.partial";

    private PartialWrites() {}

    /** A linalg op may write a diagonal, or every other element. Until {@link #release}, its body seems to read that output. */
    static void protect(Unit unit) {
        unit.hostOps("vector.mask").stream()
                .filter(op -> !Tensors.among(op.results()).isEmpty())
                .forEach(ExpandVectors::unmask);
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

    /** Gives a copy to each write of a vector that MLIR might take to fill its tensor. Run it once all is folded. */
    static void copyTargets(Unit unit) {
        for (Operation op : unit.hostOps("vector.transfer_write")) {
            Value target = op.operand(1);
            if (target.type().isTensor() && seemsToFill(op) && !fills(op)) {
                op.setOperand(1, Tensors.copy(Emitter.before(op), target));
            }
        }
    }

    private static boolean seemsToFill(Operation write) {
        List<Long> written = write.operand(0).type().shape();
        List<Long> whole = write.operand(1).type().shape();
        return !whole.contains(Type.DYNAMIC)
                && write.operandGroups().get(2).stream()
                        .allMatch(index -> Constants.integer(index).equals(Optional.of(0L)))
                && IntStream.range(0, written.size())
                        .allMatch(i -> i >= whole.size() || written.get(i) >= whole.get(i));
    }

    private static boolean fills(Operation write) {
        AffineMap map = write.attribute("permutation_map").asAffineMap();
        return write.operandGroups().getLast().isEmpty()
                && map.resultCount() == map.inputCount()
                && IntStream.range(0, map.resultCount())
                        .allMatch(i -> map.plainDimension(i).equals(Optional.of(i)));
    }

    static void release(Unit unit) {
        for (Operation cast : unit.hostOps(CAST)) {
            if (cast.hasAttribute(MARK)) {
                cast.replaceWith(List.of(cast.operand(0)));
            }
        }
    }
}
