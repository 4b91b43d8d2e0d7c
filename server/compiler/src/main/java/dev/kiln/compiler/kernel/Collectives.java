package dev.kiln.compiler.kernel;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Complex;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Combines the threads' parts of reductions. The order is fixed, and every member of a team gets the results.
 *
 * @param kernel the function that is being generated
 * @param threads how many its blocks have
 */
public record Collectives(Operation kernel, int threads, Combiner combiner) {
    /** Emits one step of each reduction. */
    public interface Combiner {
        List<Value> combine(Emitter at, List<Value> a, List<Value> b);
    }

    /** Over teams of adjacent threads, whose {@code size} is a power of two. All threads of a block must get here. */
    public List<Value> overTeam(Emitter at, List<Value> parts, Value size) {
        List<Value> totals = parts;
        long fewest = Numbers.choices(size).stream()
                .flatMap(List::stream)
                .mapToLong(choice -> Constants.integer(choice).orElse(1L))
                .min()
                .orElse(1);
        for (int distance = Threads.WARP / 2; distance > 0; distance /= 2) {
            totals = overPair(
                    at,
                    totals,
                    distance,
                    distance < fewest ? Numbers.truth(at, true) : Numbers.atLeast(at, size, 2L * distance));
        }
        List<Value> ofWarp = totals;
        return Numbers.choose(
                at,
                Numbers.atLeast(at, size, 2L * Threads.WARP),
                Emitter.types(parts),
                wide -> overWarps(wide, ofWarp, Numbers.over(wide, size, Threads.WARP)),
                _ -> ofWarp);
    }

    private List<Value> overPair(Emitter at, List<Value> parts, int distance, Value isInTeam) {
        if (!Numbers.known(isInTeam).orElse(true)) {
            return parts;
        }
        Value lanes = at.integer("i32", distance);
        List<Value> both = combiner.combine(
                at, parts, parts.stream().map(part -> swap(at, part, lanes)).toList());
        return IntStream.range(0, parts.size())
                .mapToObj(i -> at.select(isInTeam, both.get(i), parts.get(i)))
                .toList();
    }

    /** The value of the lane whose number differs from this one's in the bits of {@code lanes}. */
    private static Value swap(Emitter at, Value value, Value lanes) {
        Type type = value.type();
        if (type.isComplex()) {
            Value real = swap(at, at.op(Complex.RE, type.part(), value), lanes);
            return at.op(Complex.CREATE, type, real, swap(at, at.op(Complex.IM, type.part(), value), lanes));
        }
        return Threads.shuffle(at, "xor", value, lanes, at.integer("i32", Threads.WARP))
                .getFirst();
    }

    private List<Value> overWarps(Emitter at, List<Value> ofWarp, Value warps) {
        Value thread = at.id(Gpu.THREAD_ID, "x");
        Value warp = Numbers.over(at, thread, Threads.WARP);
        List<Value> slots =
                publish(at, ofWarp, threads / Threads.WARP, warp, Numbers.isMultiple(at, thread, Threads.WARP));
        Value first =
                Constants.is(warps, threads / Threads.WARP) ? at.index(0) : at.subtract(warp, lowBits(at, warp, warps));
        return gather(at, slots, first, warps, at.index(1));
    }

    /** The remainder by a power of two. */
    public static Value lowBits(Emitter at, Value number, Value power) {
        return at.binary(Arith.ANDI, number, Numbers.plus(at, power, -1));
    }

    /** The quotient by a power of two. */
    public static Value highBits(Emitter at, Value number, Value power) {
        return Constants.integer(power).isPresent()
                ? at.divide(number, power)
                : at.binary(
                        Arith.SHRUI,
                        number,
                        Numbers.widen(at, at.op(MathOps.CTTZ, at.type("i32"), Numbers.narrow(at, power))));
    }

    /** Leaves values in new arrays of shared memory where {@code writes} holds, waits for the block, and returns the arrays. */
    public List<Value> publish(Emitter at, List<Value> values, int length, Value slot, Value writes) {
        List<Value> arrays = values.stream()
                .map(value -> SharedMemory.allocate(at, kernel, length, value.type()))
                .toList();
        Numbers.when(
                at,
                writes,
                then -> IntStream.range(0, arrays.size())
                        .forEach(i -> then.store(values.get(i), arrays.get(i), List.of(slot))));
        at.statement(Gpu.BARRIER, List.of());
        return arrays;
    }

    /** Combines {@code count} slots, at least one, of those arrays. */
    public List<Value> gather(Emitter at, List<Value> arrays, Value first, Value count, Value stride) {
        Emitter.LoopBody next = (body, number, soFar) ->
                combiner.combine(body, soFar, read(body, arrays, body.add(first, body.multiply(number, stride))));
        List<Value> totals = read(at, arrays, first);
        Optional<Long> few = Constants.integer(count).filter(known -> known <= threads / Threads.WARP);
        if (few.isEmpty()) {
            return at.loop(at.index(1), count, at.index(1), totals, next);
        }
        for (int number = 1; number < few.get(); number++) {
            totals = next.build(at, at.index(number), totals);
        }
        return totals;
    }

    private static List<Value> read(Emitter at, List<Value> arrays, Value slot) {
        return arrays.stream().map(array -> at.load(array, List.of(slot))).toList();
    }
}
