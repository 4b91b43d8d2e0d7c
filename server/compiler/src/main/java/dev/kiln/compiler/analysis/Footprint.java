package dev.kiln.compiler.analysis;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ops.Cf;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * The memory that an op reads and writes, with all ops within it. To free a buffer is to write it.
 *
 * @param isOpaque whether it also does something else, such as to print, call or launch, which nothing may move past
 */
public record Footprint(Set<Value> reads, Set<Value> writes, boolean isOpaque) {
    /** Marks a branch that only ends the run if a check fails. */
    public static final String CHECK = "kiln.check";

    private static final Set<String> HARMLESS = Set.of(Memref.ALLOC, Memref.ALLOCA, Cf.ASSERT, Kiln.FAIL);

    public static Footprint of(Operation op) {
        var reads = new LinkedHashSet<Value>();
        var writes = new LinkedHashSet<Value>();
        boolean isOpaque = false;
        for (Operation inner : op.hasAttribute(CHECK) ? List.<Operation>of() : op.walk()) {
            if (Aliasing.PLAIN_USERS.contains(inner.name()) && !Aliasing.isAsynchronous(inner)) {
                for (Value memref : Buffers.buffers(inner.operands())) {
                    Operation.Effects effects = inner.effectsOn(memref);
                    if (effects.reads()) {
                        reads.add(memref);
                    }
                    if (effects.writes() || effects.manages()) {
                        writes.add(memref);
                    }
                }
            } else if (!HARMLESS.contains(inner.name())) {
                Operation.Effects effects = inner.effects();
                isOpaque |= effects.accesses() || effects.manages() || Aliasing.isAsynchronous(inner);
            }
        }
        return new Footprint(reads, writes, isOpaque);
    }

    public boolean isEmpty() {
        return !isOpaque && reads.isEmpty() && writes.isEmpty();
    }

    public Stream<Value> memrefs() {
        return Stream.concat(reads.stream(), writes.stream());
    }

    /** Whether the order of two ops may matter, given a test of whether two memrefs may alias. */
    public boolean conflictsWith(Footprint other, BiPredicate<Value, Value> mayAlias) {
        return isOpaque
                || other.isOpaque
                || meet(writes, other.reads, mayAlias)
                || meet(writes, other.writes, mayAlias)
                || meet(reads, other.writes, mayAlias);
    }

    public static boolean meet(Set<Value> some, Set<Value> others, BiPredicate<Value, Value> mayAlias) {
        for (Value one : some) {
            for (Value other : others) {
                if (mayAlias.test(one, other)) {
                    return true;
                }
            }
        }
        return false;
    }
}
