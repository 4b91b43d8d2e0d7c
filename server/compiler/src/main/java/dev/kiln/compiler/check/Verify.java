package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Affine;
import dev.kiln.compiler.ops.Arith.AtomicRMWKind;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs MLIR's verifier, with Kiln's own rule for the reductions of {@code affine.parallel}.
 *
 * <p>MLIR's rule refuses {@code xori}, {@code maxnumf} and {@code minnumf} outright, and allows {@code maxs} and its
 * kin only on types that arith cannot compute with. It lets {@code assign} through on any type, so that stands in for
 * each reduction while the verifier runs.
 */
public final class Verify {
    private static final String REDUCTIONS = Affine.Parallel.REDUCTIONS;

    private Verify() {}

    public static void run(Unit unit) {
        BeforeVerifier.check(unit);
        var loops = new LinkedHashMap<Operation, Attribute>();
        for (Operation loop : unit.module().walk(Affine.PARALLEL)) {
            loop.findAttribute(REDUCTIONS).filter(Attribute::isArray).ifPresent(kinds -> loops.put(loop, kinds));
        }
        loops.forEach((loop, kinds) -> {
            Attribute assign = Attribute.integer(unit.scope().type("i64"), AtomicRMWKind.ASSIGN.number());
            loop.setAttribute(
                    REDUCTIONS,
                    Attribute.array(
                            unit.scope(), Collections.nCopies(kinds.asArray().size(), assign)));
        });
        unit.module().verify();
        AfterVerifier.check(unit);
        CheckKilnOps.check(unit);
        for (Map.Entry<Operation, Attribute> loop : loops.entrySet()) {
            loop.getKey().setAttribute(REDUCTIONS, loop.getValue());
            checkReductions(unit, loop.getKey());
        }
    }

    private static void checkReductions(Unit unit, Operation loop) {
        List<Attribute> kinds = loop.attribute(REDUCTIONS).asArray();
        for (int i = 0; i < kinds.size(); i++) {
            String kind = keyword(kinds.get(i));
            Type type = loop.results().get(i).type();
            if (!kind.equals(AtomicRMWKind.ASSIGN.keyword())
                    && Reduction.named(kind)
                            .filter(reduction -> reduction.fits(type))
                            .isEmpty()) {
                throw unit.invalid(loop, "cannot reduce " + type + " by '" + kind + "'");
            }
        }
    }

    /** The verifier has not seen {@code kind}, so it may be any attribute. */
    private static String keyword(Attribute kind) {
        return Arrays.stream(AtomicRMWKind.values())
                .filter(each -> kind.isInteger() && kind.type().width() <= Long.SIZE && each.number() == kind.asLong())
                .map(AtomicRMWKind::keyword)
                .findFirst()
                .orElseGet(kind::toString);
    }
}
