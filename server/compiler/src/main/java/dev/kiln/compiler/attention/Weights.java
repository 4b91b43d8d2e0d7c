package dev.kiln.compiler.attention;

import dev.kiln.compiler.contraction.Term;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.compiler.ops.Op;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Recognises a softmax in what a {@link Trace} has written. It looks past conversions between floats of 16 and 32 bits. */
final class Weights {
    private static final Set<Reduction> MAXIMA = Set.of(Reduction.MAXIMUMF, Reduction.MAXNUMF);

    private Weights() {}

    /** The s of a weight that is exp(s - max s) over the sum of those. */
    static Optional<Value> scoreOf(Value weight) {
        return maker(weight).stream()
                .flatMap(op -> switch (Op.of(op)) {
                    case Arith.Divf quotient -> scoreOf(quotient.lhs(), quotient.rhs()).stream();
                    case Arith.Mulf _ ->
                        Stream.of(op.operands(), op.operands().reversed())
                                .flatMap(both ->
                                        reciprocalOf(both.getLast())
                                                .flatMap(sum -> scoreOf(both.getFirst(), sum))
                                                .stream());
                    default -> Stream.empty();
                })
                .findFirst();
    }

    private static Optional<Value> reciprocalOf(Value value) {
        return Arith.Divf.defining(bare(value))
                .filter(quotient -> Constants.isFloat(quotient.lhs(), 1))
                .map(Arith.Divf::rhs);
    }

    private static Optional<Value> scoreOf(Value power, Value sum) {
        return Trace.Total.of(bare(sum))
                .filter(total -> total.kind() == Reduction.ADDF
                        && (Constants.isFloat(total.start(), 0.0) || Constants.isFloat(total.start(), -0.0))
                        && bare(total.term()).equals(bare(power)))
                .flatMap(_ -> MathOps.Exp.defining(bare(power)))
                .flatMap(exp ->
                        Arith.Subf.defining(bare(exp.operation().operands().getFirst())))
                .filter(difference -> isMaximumOf(difference.rhs(), difference.lhs()))
                .map(Arith.Subf::lhs)
                .filter(score -> score.type().width() <= Float.SIZE);
    }

    /** Whatever it starts from, it only keeps the powers in range. */
    private static boolean isMaximumOf(Value maximum, Value score) {
        return Trace.Total.of(bare(maximum))
                .filter(total -> MAXIMA.contains(total.kind())
                        && Term.narrow(total.term()).equals(Term.narrow(score))
                        && total.start()
                                .definition()
                                .filter(Constants::isConstant)
                                .isPresent())
                .isPresent();
    }

    private static Optional<Operation> maker(Value value) {
        return bare(value).definition();
    }

    private static Value bare(Value value) {
        return value.definition()
                .filter(op -> (op.is(Arith.EXTF) || op.is(Arith.TRUNCF))
                        && op.operands().getFirst().type().width() >= Short.SIZE)
                .map(op -> bare(op.operands().getFirst()))
                .orElse(value);
    }
}
