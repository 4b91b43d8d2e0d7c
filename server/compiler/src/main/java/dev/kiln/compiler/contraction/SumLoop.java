package dev.kiln.compiler.contraction;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A parallel loop each of whose iterations has one sum of products. All its other ops are its epilogue. */
public record SumLoop(Indices indices, Sum sum) {
    private static final Set<String> SUM_TYPES = Set.of("f16", "bf16", "f32", "f64", "i32", "i64");

    public static Optional<SumLoop> of(ParallelLoop loop) {
        List<Operation> inner =
                loop.body().stream().filter(op -> !op.regions().isEmpty()).toList();
        if (inner.size() != 1
                || !loop.initial().isEmpty()
                || !loop.ranges().stream().allMatch(Range::countsUp)) {
            return Optional.empty();
        }
        var indices = new Indices(loop);
        return Sum.of(inner.getFirst(), indices)
                .filter(sum -> SUM_TYPES.contains(sum.start().type().toString()))
                .map(sum -> new SumLoop(indices, sum));
    }

    public ParallelLoop loop() {
        return indices.loop();
    }

    private List<Value> variables() {
        return Stream.concat(loop().indices().stream(), sum.indices().stream()).toList();
    }

    /** The first or the second value that it multiplies, if that comes from one load along the sum. */
    public Optional<Term> term(int which) {
        return Term.of(indices, sum.terms().get(which), variables())
                .filter(term -> sum.indices().stream().anyMatch(index -> indices.uses(term.load(), index)));
    }

    /** Whether an access has a stride for each index. Only the {@code batch} may choose its matrix in any other way. */
    public boolean isAffine(Access access, List<Value> batch) {
        return access.indices().stream()
                .allMatch(index -> batch.containsAll(indices.sources(index)) || indices.isAffine(index, variables()));
    }

    /** The loop's ops that do more than arithmetic, in order, with the sum's in place of its loop. */
    List<Operation> effects() {
        return loop().body().stream()
                .filter(op -> !Traps.isHarmless(op))
                .flatMap(op -> op.regions().isEmpty() ? Stream.of(op) : sum.effects().stream())
                .toList();
    }

    /** Those that are accesses. */
    List<Access> accesses() {
        return effects().stream()
                .flatMap(op -> Access.ofElement(op, loop()).stream())
                .toList();
    }

    /**
     * Whether each stored memref is reached at one element for each iteration, which can then stay in a register, and is none of
     * the terms'. Lanes past a tile's edge compute on zeros, so nothing may trap, and no index may be loaded.
     */
    public boolean hasPlainEpilogue(List<Term> terms) {
        List<Access> accesses = accesses();
        List<Value> operands = terms.stream().map(term -> term.load().memref()).toList();
        return accesses.size() + 1 == effects().size()
                && accesses.stream()
                        .flatMap(access -> access.indices().stream())
                        .allMatch(index -> loop().indices().containsAll(indices.sources(index)))
                && accesses.stream()
                        .filter(Access::isStore)
                        .allMatch(store -> !operands.contains(store.memref())
                                && accesses.stream()
                                        .filter(other -> other.memref().equals(store.memref()))
                                        .allMatch(other -> indices.areEqual(store, other)));
    }

    /** What the kernels add in: never fewer than 32 bits. */
    public Type sumType() {
        Type type = sum.start().type();
        return type.width() < Float.SIZE ? type.scope().type("f32") : type;
    }
}
