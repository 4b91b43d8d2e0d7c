package dev.kiln.compiler.attention;

import dev.kiln.compiler.contraction.SumLoop;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Op;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Works out where a mask makes a score the same whatever its product is. */
final class Hidden {
    /** Beside so low a mask, f32 has no bit left for a product that is below 10^22. */
    private static final double ABSORBING = -1e30;

    private static final Set<String> KEEPING =
            Set.of(Arith.EXTF, Arith.TRUNCF, Arith.MULF, Arith.ADDF, Arith.SUBF, Arith.DIVF, Arith.SELECT);

    private Hidden() {}

    /** Adds that condition to the loop of the scores; empty if no mask changes from key to key. */
    static Optional<Value> emit(SumLoop scores, Value score) {
        Emitter at = Emitter.before(scores.loop().terminator());
        Set<Value> ofProduct = Dependents.of(scores.sum().total().result());
        Set<Value> ofKey = Dependents.of(scores.loop().indices().getLast());
        var conditions = new ArrayList<Value>();
        Optional<Operation> next = score.definition();
        while (next.filter(op -> KEEPING.contains(op.name())).isPresent()) {
            Operation op = next.orElseThrow();
            List<Value> moving =
                    op.operands().stream().filter(ofProduct::contains).toList();
            if (moving.size() != 1
                    || (op.is(Arith.DIVF) && !op.operands().getFirst().equals(moving.getFirst()))) {
                break;
            }
            hides(at, op, moving.getFirst(), ofKey).ifPresent(conditions::add);
            next = moving.getFirst().definition();
        }
        return conditions.stream().reduce((a, b) -> Numbers.either(at, a, b));
    }

    private static Optional<Value> hides(Emitter at, Operation op, Value product, Set<Value> ofKey) {
        return switch (Op.of(op)) {
            case Arith.Select select ->
                Optional.of(select.condition())
                        .filter(condition -> ofKey.contains(condition) && !condition.equals(product))
                        .map(condition -> select.trueValue().equals(product)
                                ? Arith.xori(at, condition, Numbers.truth(at, true))
                                : condition);
            case Arith.Addf sum ->
                Optional.of(sum.lhs().equals(product) ? sum.rhs() : sum.lhs())
                        .filter(mask -> ofKey.contains(mask) && mask.type().width() <= Float.SIZE)
                        .map(mask -> Arith.cmpf(
                                at,
                                Arith.CmpFPredicate.OLE,
                                at.convert(Arith.EXTF, mask, at.type("f32")),
                                Floats.of(at, ABSORBING)));
            default -> Optional.empty();
        };
    }
}
