package dev.kiln.compiler.kernel;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Intrinsics;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A GPU has no instruction that divides, and takes about a hundred for 64 bits. So where Kiln's own index arithmetic divides by
 * a dynamic size, the kernel multiplies by a reciprocal that the host computes.
 */
public final class Reciprocals {
    private static final String MARK = "kiln.reciprocal";

    private final Operation kernel;
    private final Emitter host;
    private final boolean isForGpu;
    private final Mapping onHost = new Mapping();
    private final Map<Value, Value> reciprocals = new LinkedHashMap<>();

    private Reciprocals(Operation kernel, Emitter host, boolean isForGpu) {
        this.isForGpu = isForGpu;
        this.kernel = kernel;
        this.host = host;
    }

    /** The quotient of two indices that are not negative. */
    public static Value divide(Emitter at, Value number, Value size) {
        Value quotient = at.divide(number, size);
        if (Constants.integer(size).isEmpty()) {
            quotient.definition().orElseThrow().setAttribute(MARK, Attribute.unit(at.scope()));
        }
        return quotient;
    }

    /** Replaces a kernel's such divisions by sizes that the host knows, and returns the reciprocals. */
    static Collection<Value> use(Operation kernel, Emitter host, boolean isForGpu) {
        var pass = new Reciprocals(kernel, host, isForGpu);
        for (Arith.Divui division : Arith.Divui.in(kernel)) {
            if (division.operation().hasAttribute(MARK) && pass.isKnown(division.rhs())) {
                pass.replace(division.operation(), division.lhs(), division.rhs());
            }
        }
        return pass.reciprocals.values();
    }

    /** The kernel may still choose between two such sizes. */
    private boolean isKnown(Value size) {
        return isKnownOutside(size, new HashSet<>())
                || Numbers.choices(size).stream().anyMatch(both -> both.stream().allMatch(this::isKnown));
    }

    private boolean isKnownOutside(Value value, Set<Value> seen) {
        return !kernel.defines(value)
                || !seen.add(value)
                || value.definition()
                        .filter(op -> op.hasPrefix(List.of("arith.", Memref.DIM)) && Traps.isHarmless(op))
                        .filter(op -> op.operands().stream().allMatch(operand -> isKnownOutside(operand, seen)))
                        .isPresent();
    }

    private void replace(Operation division, Value number, Value size) {
        Emitter at = Emitter.before(division);
        Value high = highHalf(at, Numbers.cast(at, number, "i64"), Numbers.cast(at, reciprocal(at, size), "i64"));
        // The reciprocal is rounded down, so this is the quotient or one less.
        Value estimate = Numbers.widen(at, high);
        Value isShort = Numbers.atLeast(at, at.subtract(number, at.multiply(estimate, size)), size);
        division.replaceWith(List.of(at.add(estimate, Numbers.widen(at, isShort))));
    }

    /** From a product in 128 bits, LLVM's loop passes may make a division in 128 bits, which it cannot compile for a GPU. */
    private Value highHalf(Emitter at, Value a, Value b) {
        return isForGpu
                ? Intrinsics.call(at, "llvm.nvvm.mulhi.ull", a.type(), List.of(a, b))
                : Arith.MuluiExtended.create(at, a, b).high();
    }

    private Value reciprocal(Emitter at, Value size) {
        if (isKnownOutside(size, new HashSet<>())) {
            return reciprocals.computeIfAbsent(
                    size,
                    _ -> host.divide(host.index(-1), host.max(onHost.compute(size, kernel, host), host.index(1))));
        }
        Arith.Select choice = Arith.Select.of(size.definition().orElseThrow());
        return at.select(choice.condition(), reciprocal(at, choice.trueValue()), reciprocal(at, choice.falseValue()));
    }
}
