package dev.kiln.compiler.kernel;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.mlir.Value;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One way to run a group. All parts emit host code.
 *
 * @param guard gives whether it is right for the sizes and addresses; if that is the constant false, nothing is generated
 * @param usual gives whether it is likely to be faster than the later variants, which counts unless they are timed
 * @param launch generates its kernels, and launches them
 */
public record Variant(Function<Emitter, Value> guard, Function<Emitter, Value> usual, Consumer<Emitter> launch) {
    public Variant(Function<Emitter, Value> guard, Consumer<Emitter> launch) {
        this(guard, host -> Numbers.truth(host, true), launch);
    }

    public static Variant always(Consumer<Emitter> launch) {
        return new Variant(host -> Numbers.truth(host, true), launch);
    }

    /** The same, with one more condition in its guard. */
    public Variant when(Function<Emitter, Value> condition) {
        return new Variant(host -> Numbers.all(host, condition.apply(host), guard.apply(host)), usual, launch);
    }

    /** The same, as the usual choice only under this condition. */
    public Variant usuallyWhen(Function<Emitter, Value> condition) {
        return new Variant(guard, condition, launch);
    }

    /** Whether to take it, if no earlier one is taken and none is timed. */
    Value isTaken(Emitter host) {
        return Numbers.all(host, usual.apply(host), guard.apply(host));
    }
}
