package dev.kiln.compiler.attention;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Value;

/** Short forms for arithmetic in f32. */
final class Floats {
    private static final double LOG2_E = 1 / Math.log(2);

    private Floats() {}

    static Value of(Emitter at, double number) {
        return at.constant(Attribute.floating(at.type("f32"), number));
    }

    static Value lowest(Emitter at) {
        return of(at, Double.NEGATIVE_INFINITY);
    }

    /** What to take from scores whose maximum is this. Where all are -inf so far, their powers must be 0, and not NaN. */
    static Value base(Emitter at, Value maximum) {
        return at.select(Arith.cmpf(at, Arith.CmpFPredicate.OEQ, maximum, lowest(at)), of(at, 0), maximum);
    }

    /** exp(score - base), by the power of two that a GPU has an instruction for. */
    static Value power(Emitter at, Value score, Value base) {
        return MathOps.exp2(at, Arith.mulf(at, Arith.subf(at, score, base), of(at, LOG2_E)));
    }

    /** {@code a * b + c}. */
    static Value addProduct(Emitter at, Value a, Value b, Value c) {
        return Llvm.intrFmuladd(at, a, b, c);
    }
}
