package dev.kiln.compiler.contraction;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A value that a product multiplies, and the one load that it is made from. */
public record Term(Value value, Access load, Optional<Mask> mask) {
    /** A branch that loads where its condition holds, and else gives {@code padding}. */
    public record Mask(Value condition, Value inside, Value padding, Value result) {
        static Optional<Mask> of(Operation op) {
            return Scf.If.match(op)
                    .filter(_ -> op.results().size() == 1)
                    .map(branch -> new Mask(
                            branch.condition(),
                            yielded(op.blocks().getFirst()),
                            yielded(op.blocks().getLast()),
                            op.result()));
        }

        private static Value yielded(Block block) {
            return block.operations().getLast().operands().getFirst();
        }

        /** Whether all bits of the padding are 0. */
        boolean padsWithZeros() {
            return Constants.isFloat(padding, 0) || Constants.is(padding, 0);
        }
    }

    private static final Set<String> EXTENSIONS = Set.of(Arith.EXTF, Arith.EXTSI, Arith.EXTUI);

    /** Empty unless the value comes from just one load, at a place that depends on the {@code variables} alone. */
    public static Optional<Term> of(Indices indices, Value value, List<Value> variables) {
        Optional<Mask> mask = source(indices, value).flatMap(Mask::of);
        boolean isPlain = mask.stream()
                .allMatch(found -> variables.containsAll(indices.sources(found.condition))
                        && indices.sources(found.padding).isEmpty());
        return source(indices, mask.map(Mask::inside).orElse(value))
                .flatMap(op -> Access.ofElement(op, indices.loop()))
                .filter(load -> isPlain
                        && load.isPackable()
                        && load.indices().stream().allMatch(index -> variables.containsAll(indices.sources(index))))
                .map(load -> new Term(value, load, mask));
    }

    private static Optional<Operation> source(Indices indices, Value value) {
        Set<Value> sources = indices.sources(value);
        return sources.stream().findFirst().filter(_ -> sources.size() == 1).flatMap(Value::definition);
    }

    /** Whether the element or the mask changes with a loop index. */
    public boolean uses(Indices indices, Value index) {
        return indices.uses(load, index) || masksAlong(indices, index);
    }

    public boolean masksAlong(Indices indices, Value index) {
        return mask.stream().anyMatch(found -> indices.sources(found.condition).contains(index));
    }

    /** The loaded element, or the padding. */
    Value read() {
        return mask.map(Mask::result).orElseGet(load::value);
    }

    /** The value before a quantized product takes its zero point from it. */
    Value unshifted(Indices indices) {
        return value.definition()
                .filter(op -> (op.is(Arith.SUBI) || op.is(Arith.ADDI))
                        && indices.sources(op.operands().getLast()).isEmpty())
                .map(op -> op.operands().getFirst())
                .orElse(value);
    }

    static Optional<Operation> extension(Value value) {
        return value.definition().filter(op -> EXTENSIONS.contains(op.name()));
    }

    /** The same number before it is widened. */
    public static Value narrow(Value value) {
        return extension(value).map(op -> op.operands().getFirst()).orElse(value);
    }

    /** Whether it takes arithmetic to get from the load to {@code goal}. */
    public boolean hasPrologue(Value goal) {
        return !goal.equals(read()) || mask.stream().anyMatch(found -> !found.inside.equals(load.value()));
    }

    /** Whether {@code goal} is what memory holds, or else zero, so that a copy engine can fetch it. */
    public boolean isCopy(Value goal) {
        return !hasPrologue(goal) && mask.stream().allMatch(Mask::padsWithZeros);
    }
}
