package dev.kiln.compiler.check;

import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.EnumCase;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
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
    private static final String REDUCTIONS = "reductions";

    private Verify() {}

    public static void run(Unit unit) {
        BeforeVerifier.check(unit);
        var loops = new LinkedHashMap<Operation, Attribute>();
        for (Operation loop : unit.module().walk("affine.parallel")) {
            loop.findAttribute(REDUCTIONS).filter(Attribute::isArray).ifPresent(kinds -> loops.put(loop, kinds));
        }
        loops.forEach((loop, kinds) -> {
            Attribute assign = Attribute.integer(unit.scope().type("i64"), number("assign"));
            loop.setAttribute(
                    REDUCTIONS,
                    Attribute.array(
                            unit.scope(), Collections.nCopies(kinds.asArray().size(), assign)));
        });
        unit.module().verify();
        AfterVerifier.check(unit);
        for (Map.Entry<Operation, Attribute> loop : loops.entrySet()) {
            loop.getKey().setAttribute(REDUCTIONS, loop.getValue());
            checkReductions(unit, loop.getKey());
        }
    }

    private static void checkReductions(Unit unit, Operation loop) {
        List<String> kinds = kinds(loop);
        for (int i = 0; i < kinds.size(); i++) {
            String kind = kinds.get(i);
            Type type = loop.results().get(i).type();
            if (!kind.equals("assign")
                    && Reduction.named(kind)
                            .filter(reduction -> reduction.fits(type))
                            .isEmpty()) {
                throw unit.invalid(loop, "cannot reduce " + type + " by '" + kind + "'");
            }
        }
    }

    /** The names of an {@code affine.parallel}'s reductions. */
    public static List<String> kinds(Operation loop) {
        return loop.attribute(REDUCTIONS).asArray().stream().map(Verify::kind).toList();
    }

    /** The name of an {@code AtomicRMWKind}. */
    public static String kind(Attribute kind) {
        return cases().stream()
                .filter(each ->
                        kind.isInteger() && kind.type().width() <= Long.SIZE && each.getValue() == kind.asLong())
                .map(EnumCase::getName)
                .findFirst()
                .orElseGet(kind::toString);
    }

    private static long number(String kind) {
        return cases().stream()
                .filter(each -> each.getName().equals(kind))
                .findFirst()
                .orElseThrow()
                .getValue();
    }

    private static List<EnumCase> cases() {
        return Catalog.dialect("affine").getEnumsList().stream()
                .filter(spec -> spec.getName().equals("AtomicRMWKind"))
                .findFirst()
                .orElseThrow()
                .getCasesList();
    }
}
