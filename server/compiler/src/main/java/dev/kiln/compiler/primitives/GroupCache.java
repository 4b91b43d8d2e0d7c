package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.either;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * The first few groups that a thread meets, in its registers. Where there are no more than those, rows cost no atomics.
 *
 * <p>Its state is a list of values for loops to carry. Each slot has whether it is in use, a key, and accumulators.
 */
final class GroupCache {
    private static final int MAX_SLOTS = 4;
    /** With the rest of a kernel's needs, two blocks then fit a multiprocessor. */
    private static final int MAX_REGISTERS = 72;

    /** Takes a key and accumulators that leave the cache. */
    interface Spill {
        void accept(Emitter at, List<Value> key, List<Value> values);
    }

    private record Slot(Value isUsed, List<Value> key, List<Value> values) {
        List<Value> state() {
            return Lists.prepend(isUsed, Lists.concat(key, values));
        }

        Value holds(Emitter at, List<Value> other) {
            return all(at, isUsed, Lists.areEqual(at, key, other));
        }
    }

    private final BlockKernel kernel;
    private final List<Aggregate> aggregates;
    private final Spill spill;
    private final Slot empty;
    private final int slots;

    GroupCache(BlockKernel kernel, Keys keys, List<Aggregate> aggregates, Spill spill) {
        this.kernel = kernel;
        this.aggregates = aggregates;
        this.spill = spill;
        Emitter at = kernel.body();
        empty = new Slot(
                Numbers.truth(at, false),
                Lists.zeros(at, keys.words()),
                aggregates.stream().map(each -> each.identity(at)).toList());
        int registers = Lists.from(empty.state(), 1).stream()
                .mapToInt(value -> Math.ceilDiv(value.type().width(), Integer.SIZE))
                .sum();
        slots = kernel.threads() == 1 ? 0 : Math.min(MAX_REGISTERS / registers, MAX_SLOTS);
    }

    List<Value> initial() {
        return state(Collections.nCopies(slots, empty));
    }

    /** Slots fill in order, so a key belongs in the first that has it or is free. */
    List<Value> add(Emitter at, List<Value> state, List<Value> key, List<Value> values) {
        Value isHomeless = Numbers.truth(at, true);
        var next = new ArrayList<Slot>();
        for (Slot slot : slots(state)) {
            Value takes = all(at, isHomeless, either(at, Bits.not(at, slot.isUsed), Lists.areEqual(at, slot.key, key)));
            next.add(new Slot(
                    either(at, slot.isUsed, takes),
                    Lists.select(at, takes, key, slot.key),
                    Lists.select(at, takes, combine(at, slot.values, values), slot.values)));
            isHomeless = all(at, isHomeless, Bits.not(at, takes));
        }
        Numbers.when(at, isHomeless, then -> spill.accept(then, key, values));
        return state(next);
    }

    /** Spills all. Each warp first merges the groups of its first lane, which the others are likely to have too. */
    void flush(Emitter at, List<Value> state) {
        if (slots > 0) {
            eachSlot(at, eachSlot(at, state, this::mergeIntoFirstLane), (body, current) -> {
                Slot slot = current.getFirst();
                body.when(slot.isUsed, then -> spill.accept(then, slot.key, slot.values));
                return current;
            });
        }
    }

    /** A loop cannot index registers, so the slots take turns at the front. */
    private List<Value> eachSlot(
            Emitter at, List<Value> state, BiFunction<Emitter, List<Slot>, List<Slot>> visitFirst) {
        return Numbers.loop(at, at.index(slots), state, (body, _, carried) -> {
            List<Slot> visited = visitFirst.apply(body, slots(carried));
            return state(Lists.concat(Lists.from(visited, 1), visited.subList(0, 1)));
        });
    }

    private List<Slot> mergeIntoFirstLane(Emitter at, List<Slot> own) {
        Slot front = own.getFirst();
        List<Value> offered = BlockKernel.shuffle(at, "idx", Lists.prepend(front.isUsed, front.key), 0);
        Value isFirst = Numbers.isMultiple(at, kernel.thread(at), WARP);
        List<Value> part = empty.values;
        var rest = new ArrayList<Slot>();
        for (Slot slot : own) {
            Value gives = all(at, offered.getFirst(), slot.holds(at, Lists.from(offered, 1)));
            part = Lists.select(at, gives, slot.values, part);
            rest.add(new Slot(all(at, slot.isUsed, either(at, isFirst, Bits.not(at, gives))), slot.key, slot.values));
        }
        List<Value> total = new Collectives(kernel.kernel().function(), kernel.threads(), this::combine)
                .overTeam(at, part, at.index(WARP));
        rest.set(0, new Slot(rest.getFirst().isUsed, front.key, Lists.select(at, isFirst, total, front.values)));
        return rest;
    }

    private List<Value> combine(Emitter at, List<Value> a, List<Value> b) {
        return Combining.combine(at, aggregates.stream().map(Aggregate::kind).toList(), a, b);
    }

    private List<Slot> slots(List<Value> state) {
        int length = empty.state().size();
        int keyEnd = 1 + empty.key.size();
        return IntStream.range(0, slots)
                .mapToObj(i -> state.subList(i * length, (i + 1) * length))
                .map(slot -> new Slot(slot.getFirst(), slot.subList(1, keyEnd), Lists.from(slot, keyEnd)))
                .toList();
    }

    private static List<Value> state(List<Slot> slots) {
        return slots.stream().flatMap(slot -> slot.state().stream()).toList();
    }
}
