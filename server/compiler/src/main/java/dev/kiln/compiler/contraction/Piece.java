package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.kernel.Masks;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.Optional;

/**
 * Some adjacent elements of an operand, on their way from global to shared memory.
 *
 * @param across this and {@code deep} are its distance from its thread's first piece
 * @param room how many elements its line has from here on; perhaps less than none
 */
public record Piece(Operand operand, int width, int across, int deep, Value pointer, Value room, Value isUnmasked) {
    /** Starts its copy, which reads only the bytes that the operand has, and fills the rest with zeros. */
    void copy(Emitter at, Value target) {
        int bytes = operand.load().bytes();
        Value read = times(at, at.min(room, at.integer("i32", width)), bytes);
        Nvvm.cpAsyncSharedGlobal(
                at,
                (long) width * bytes,
                // Only the widest copy can bypass L1.
                width * bytes == Layouts.WIDEST_BYTES ? Nvvm.LoadCacheModifierKind.CG : Nvvm.LoadCacheModifierKind.CA,
                target,
                pointer,
                Optional.of(at.select(isRead(at), read, at.integer("i32", 0))));
    }

    private Value isInside(Emitter at) {
        return atLeast(at, room, 1);
    }

    private Value isRead(Emitter at) {
        return all(at, isInside(at), isUnmasked);
    }

    /** Starts its load into registers. It must lie within the operand wholly, or not at all. */
    public Value load(Emitter at) {
        Type vector = Pointers.llvmType(operand.load().type().vector(width));
        int alignment = Layouts.alignment(operand.load().bytes(), width);
        return Masks.load(at, isRead(at), vector, inside -> Pointers.load(inside, pointer, vector, alignment));
    }

    /** What the product's loop makes of the {@code loaded} elements as far as {@code goal}; zeros past the edge. */
    public Value terms(Emitter at, Value loaded, Value goal) {
        Term term = operand.term();
        if (term.isCopy(goal)) {
            return loaded;
        }
        Value zeros = Llvm.mlirZero(at, Pointers.llvmType(goal.type().vector(width)));
        Value elements = compute(
                at,
                loaded,
                operand.load().value(),
                term.mask().map(Term.Mask::inside).orElse(goal));
        if (term.mask().isPresent()) {
            Term.Mask mask = term.mask().get();
            Value padding = toLlvm(at, new Mapping().compute(mask.padding(), loop(), at));
            Value padded = at.select(isUnmasked, elements, at.vector(Collections.nCopies(width, padding)));
            elements = compute(at, padded, mask.result(), goal);
        }
        return term.isCopy(Term.narrow(goal)) ? elements : at.select(isInside(at), elements, zeros);
    }

    /** For each element of a vector, what {@code to} is where {@code from} is that. */
    private Value compute(Emitter at, Value vector, Value from, Value to) {
        return from.equals(to)
                ? vector
                : at.vector(at.elements(vector).stream()
                        .map(element -> new Mapping().put(from, at.retype(element, from.type())))
                        .map(values -> toLlvm(at, values.compute(to, loop(), at)))
                        .toList());
    }

    private static Value toLlvm(Emitter at, Value element) {
        return at.retype(element, Pointers.llvmType(element.type()));
    }

    private Operation loop() {
        return operand.indices().loop().op();
    }
}
