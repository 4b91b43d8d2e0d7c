package dev.kiln.compiler.ir;

import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;

/** Integer arithmetic with constants, and conditions. Those fold, so that static sizes rule kernels out. */
public final class Numbers {
    /** Kernels count rows, columns, terms and tiles in 32 bits, with room to pass the end. */
    public static final long MAX_COUNT = 1L << 30;

    private Numbers() {}

    /** A constant of another value's type. */
    public static Value like(Emitter at, Value other, long number) {
        return at.constant(Attribute.integer(other.type(), number));
    }

    public static Value plus(Emitter at, Value a, long b) {
        return at.add(a, like(at, a, b));
    }

    public static Value times(Emitter at, Value a, long b) {
        return at.multiply(a, like(at, a, b));
    }

    public static Value over(Emitter at, Value a, long b) {
        return at.divide(a, like(at, a, b));
    }

    public static Value modulo(Emitter at, Value a, long b) {
        return at.remainder(a, like(at, a, b));
    }

    public static Value product(Emitter at, List<Value> factors) {
        return factors.stream().reduce(at::multiply).orElseGet(() -> at.index(1));
    }

    /** The least power of two that is at least {@code count}, or else {@code most}. */
    public static Value powerOfTwo(Emitter at, Value count, int most) {
        Value power = at.index(most);
        for (int smaller = most / 2; smaller > 0; smaller /= 2) {
            power = at.select(less(at, count, smaller + 1L), at.index(smaller), power);
        }
        return power;
    }

    /** {@code high * radix + low}. */
    public static Value join(Emitter at, Value high, long radix, Value low) {
        return at.add(times(at, high, radix), low);
    }

    public static Value cast(Emitter at, Value value, String type) {
        return at.op(Arith.INDEX_CAST, at.type(type), value);
    }

    /** What lives through a kernel's main loop is kept to 32 bits, or the registers would not suffice. */
    public static Value narrow(Emitter at, Value index) {
        return cast(at, index, "i32");
    }

    public static Value widen(Emitter at, Value number) {
        return at.op(Arith.INDEX_CASTUI, at.type("index"), number);
    }

    public static Value truth(Emitter at, boolean holds) {
        return at.integer("i1", holds ? 1 : 0);
    }

    public static Value less(Emitter at, Value a, Value b) {
        return compare(at, Compare.LESS, a, b, (x, y) -> x < y);
    }

    public static Value less(Emitter at, Value a, long b) {
        return less(at, a, like(at, a, b));
    }

    public static Value atLeast(Emitter at, Value a, Value b) {
        return compare(at, Compare.GREATER_OR_EQUAL, a, b, (x, y) -> x >= y);
    }

    public static Value atLeast(Emitter at, Value a, long b) {
        return atLeast(at, a, like(at, a, b));
    }

    public static Value is(Emitter at, Value a, long b) {
        return compare(at, Compare.EQUAL, a, like(at, a, b), Long::equals);
    }

    /** For a divisor that is a power of two, so that the sign does not matter. */
    public static Value isMultiple(Emitter at, Value a, long divisor) {
        return Multiples.powerOfTwoIn(a) >= divisor ? truth(at, true) : is(at, modulo(at, a, divisor), 0);
    }

    private static Value compare(Emitter at, Compare predicate, Value a, Value b, BiPredicate<Long, Long> fold) {
        return Constants.integer(a)
                .flatMap(x -> Constants.integer(b).map(y -> truth(at, fold.test(x, y))))
                .orElseGet(() -> at.compare(predicate, a, b));
    }

    /** The two values of which this is one, if it is such. */
    public static Optional<List<Value>> choices(Value value) {
        return Arith.Select.defining(value).map(choice -> List.of(choice.trueValue(), choice.falseValue()));
    }

    public static Optional<Boolean> known(Value condition) {
        return Constants.integer(condition).map(bits -> bits != 0);
    }

    /** Whether a condition is known to be true. */
    public static boolean holds(Value condition) {
        return known(condition).orElse(false);
    }

    /** Whether it is not known to be false. */
    public static boolean mayHold(Value condition) {
        return known(condition).orElse(true);
    }

    public static Value all(Emitter at, Value... conditions) {
        return all(at, List.of(conditions));
    }

    public static Value all(Emitter at, List<Value> conditions) {
        return conditions.stream()
                .reduce((a, b) -> combine(at, Arith.ANDI, false, a, b))
                .orElseGet(() -> truth(at, true));
    }

    public static Value either(Emitter at, Value a, Value b) {
        return combine(at, Arith.ORI, true, a, b);
    }

    private static Value combine(Emitter at, String op, boolean decisive, Value a, Value b) {
        return known(a).map(first -> first == decisive ? a : b)
                .or(() -> known(b).map(second -> second == decisive ? b : a))
                .orElseGet(() -> at.binary(op, a, b));
    }

    /** A loop from 0, whose index has the type of {@code count}. */
    public static List<Value> loop(Emitter at, Value count, List<Value> initial, Emitter.LoopBody iteration) {
        return at.loop(like(at, count, 0), count, like(at, count, 1), initial, iteration);
    }

    /** Emits only the branches that can run, and returns the values of the one that does. */
    public static List<Value> choose(
            Emitter at,
            Value condition,
            List<Type> types,
            Function<Emitter, List<Value>> yes,
            Function<Emitter, List<Value>> no) {
        return known(condition)
                .map(holds -> (holds ? yes : no).apply(at))
                .orElseGet(() -> at.choose(condition, types, yes, no));
    }

    /** The same, with no values. */
    public static void branch(Emitter at, Value condition, Consumer<Emitter> yes, Consumer<Emitter> no) {
        choose(at, condition, List.of(), then -> nothing(then, yes), then -> nothing(then, no));
    }

    public static void when(Emitter at, Value condition, Consumer<Emitter> then) {
        branch(at, condition, then, _ -> {});
    }

    private static List<Value> nothing(Emitter at, Consumer<Emitter> code) {
        code.accept(at);
        return List.of();
    }
}
