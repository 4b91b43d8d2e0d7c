package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.OrderedBits;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Linalg;
import dev.kiln.compiler.ops.Op;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The body of an argmax or an argmin: all outputs are replaced together, whenever a term beats the one that an output keeps. Running
 * it for all terms in order is then the same as running it for the first best term alone, which threads can find together.
 *
 * @param term what is compared, which does not depend on the outputs
 * @param nanWins whether a NaN beats every number, or else none
 */
record Winner(Value term, boolean isGreatest, boolean isUnsigned, boolean nanWins) {
    /** {@code outputs} are the last arguments of a body, which yields their next values. */
    static Optional<Winner> of(Block body, List<Value> outputs) {
        List<Operation> ops = body.operations();
        List<Value> yielded = ops.getLast().operands();
        if (!ops.subList(0, ops.size() - 1).stream().allMatch(op -> op.is(Linalg.INDEX) || Traps.isHarmless(op))) {
            return Optional.empty();
        }
        var dependents = new HashSet<>(outputs);
        ops.stream()
                .filter(op -> op.operands().stream().anyMatch(dependents::contains))
                .forEachOrdered(op -> dependents.addAll(op.results()));
        List<Arith.Select> choices = yielded.stream()
                .flatMap(value -> Arith.Select.defining(value).stream())
                .toList();
        boolean replacesAll = choices.size() == outputs.size()
                && IntStream.range(0, outputs.size())
                        .allMatch(i -> choices.get(i)
                                        .condition()
                                        .equals(choices.getFirst().condition())
                                && choices.get(i).falseValue().equals(outputs.get(i))
                                && !dependents.contains(choices.get(i).trueValue()));
        return choices.stream()
                .filter(choice -> replacesAll && isOrdered(choice.trueValue().type()))
                .flatMap(choice -> by(choice.condition(), choice.trueValue(), choice.falseValue()).stream())
                .findFirst();
    }

    private static boolean isOrdered(Type type) {
        return type.isScalar() && type.width() <= Long.SIZE && type.width() > (type.isFloat() ? Byte.SIZE : 1);
    }

    /** If the condition says that the term is strictly better than the best so far. */
    private static Optional<Winner> by(Value condition, Value term, Value best) {
        List<Value> pair = List.of(term, best);
        return condition.definition().flatMap(op -> switch (Op.of(op)) {
            case Arith.Cmpi test
            when op.operands().equals(pair) ->
                switch (test.predicate()) {
                    case SGT, SLT, UGT, ULT ->
                        Optional.of(new Winner(
                                term,
                                test.predicate().keyword().endsWith("gt"),
                                test.predicate().keyword().startsWith("u"),
                                false));
                    default -> Optional.empty();
                };
            case Arith.Cmpf _ ->
                floats(condition, pair, Arith.CmpFPredicate.OGT, Arith.CmpFPredicate.OLT)
                        .map(isGreatest -> new Winner(term, isGreatest, false, false));
            case Arith.Andi both
            when isFloatTest(both.rhs(), List.of(best, best), Arith.CmpFPredicate.ORD) ->
                floats(both.lhs(), pair, Arith.CmpFPredicate.UGT, Arith.CmpFPredicate.ULT)
                        .map(isGreatest -> new Winner(term, isGreatest, false, true));
            default -> Optional.empty();
        });
    }

    /** Whether the condition is the first of two tests, if it is either. */
    private static Optional<Boolean> floats(
            Value condition, List<Value> pair, Arith.CmpFPredicate greater, Arith.CmpFPredicate less) {
        return Stream.of(greater, less)
                .filter(test -> isFloatTest(condition, pair, test))
                .map(greater::equals)
                .findFirst();
    }

    private static boolean isFloatTest(Value condition, List<Value> operands, Arith.CmpFPredicate predicate) {
        return Arith.Cmpf.defining(condition)
                .filter(test -> test.predicate() == predicate
                        && test.operation().operands().equals(operands))
                .isPresent();
    }

    /** An integer that is greatest, unsigned, for the first best term. Its low half holds the position. */
    Value rank(Emitter at, Value value, Value position, Type ranks) {
        Value ordered = isUnsigned ? Bits.of(at, value) : OrderedBits.of(at, value);
        Value merit = isGreatest ? ordered : Bits.not(at, ordered);
        if (value.type().isFloat()) {
            merit = at.select(
                    Arith.cmpf(at, Arith.CmpFPredicate.UNO, value, value),
                    Numbers.like(at, merit, nanWins ? -1 : 0),
                    merit);
        }
        Value earliness = Bits.not(at, Bits.resize(at, Bits.of(at, position), ranks.width() / 2));
        return Bits.pack(at, List.of(merit, earliness), ranks.width());
    }

    /** The type of the ranks of so many terms. */
    Type ranks(Value count) {
        boolean isSmall = term.type().width() <= Integer.SIZE
                && Constants.integer(count)
                        .filter(known -> known <= Integer.MAX_VALUE)
                        .isPresent();
        return count.scope().type(isSmall ? "i64" : "i128");
    }

    static Value position(Emitter at, Value rank) {
        return Numbers.widen(at, Bits.not(at, Bits.resize(at, rank, rank.type().width() / 2)));
    }
}
