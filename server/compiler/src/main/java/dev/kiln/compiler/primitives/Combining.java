package dev.kiln.compiler.primitives;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.IntStream;

/** How a scan or a reduction combines its values: by its named reductions, or by its combiner. */
record Combining(Operation op) implements Collectives.Combiner {
    /** None if the op has a combiner. */
    List<Reduction> reductions() {
        return KilnOps.reductions(op).stream()
                .map(kind -> Reduction.named(kind).orElseThrow())
                .toList();
    }

    @Override
    public List<Value> combine(Emitter at, List<Value> a, List<Value> b) {
        return KilnOps.block(op, KilnOps.COMBINER)
                .map(combiner -> Mapping.apply(combiner, Lists.concat(a, b), at))
                .orElseGet(() -> combine(at, reductions(), a, b));
    }

    static List<Value> combine(Emitter at, List<Reduction> kinds, List<Value> a, List<Value> b) {
        return IntStream.range(0, a.size())
                .mapToObj(i -> kinds.get(i).combine(at, a.get(i), b.get(i)))
                .toList();
    }

    /** What named reductions make of no values. */
    List<Value> ofNone(Emitter at) {
        return Lists.zip(reductions(), KilnOps.types(op, KilnOps.VALUES), (kind, type) -> kind.ofNone(at, type));
    }
}
