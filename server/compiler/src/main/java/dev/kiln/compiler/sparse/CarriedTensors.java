package dev.kiln.compiler.sparse;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.Sizes;
import dev.kiln.compiler.tensor.Tensors;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/** The sparsifier's bufferization takes only loops that carry each tensor in the same memory throughout. */
final class CarriedTensors {
    private CarriedTensors() {}

    /** Has each loop copy its next dense tensors into its last ones, unless it computes them there. */
    static void keepInPlace(Unit unit) {
        for (Operation op : unit.hostOpsPrefixed("scf.")) {
            if (op.is("scf.for") || op.is("scf.while")) {
                op.blocks().forEach(CarriedTensors::keepInPlace);
            }
        }
    }

    private static void keepInPlace(Block block) {
        Operation last = block.operations().getLast();
        int first = last.is("scf.condition") ? 1 : 0;
        List<Value> next = last.operands().subList(first, last.operands().size());
        List<Value> carried = block.arguments()
                .subList(block.owner().is("scf.for") ? 1 : 0, block.arguments().size());
        if (!Emitter.types(next).equals(Emitter.types(carried))) {
            return;
        }
        Emitter at = Emitter.before(last);
        var copies = new TreeMap<Integer, Value>();
        for (int i = 0; i < next.size(); i++) {
            Type type = next.get(i).type();
            if (type.isTensor()
                    && type.hasRank()
                    && !Sparsify.isSparse(type)
                    && !next.get(i).equals(carried.get(i))
                    && !isInsertedInto(next.get(i), carried.get(i))) {
                copies.put(i, Tensors.copy(at, next.get(i)));
            }
        }
        copies.forEach((i, copy) -> {
            for (int dimension = 0; dimension < copy.type().rank(); dimension++) {
                Sizes.requireEqual(
                        at, Sizes.of(at, carried.get(i), dimension), Sizes.of(at, copy, dimension), i, dimension);
            }
            last.setOperand(
                    first + i, at.op("bufferization.materialize_in_destination", copy.type(), copy, carried.get(i)));
        });
    }

    /** A loop that sets one element at a time must not copy all in each turn. */
    private static boolean isInsertedInto(Value tensor, Value carried) {
        return tensor.definition()
                .flatMap(op -> switch (op.name()) {
                    case "tensor.insert", "tensor.insert_slice" -> Optional.of(op.operand(1));
                    case "scf.for" -> Optional.of(op.operand(3 + op.results().indexOf(tensor)));
                    default -> Optional.empty();
                })
                .filter(earlier -> earlier.equals(carried) || isInsertedInto(earlier, carried))
                .isPresent();
    }
}
