package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.plus;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A hash table of groups, in shared or in global memory. Slots are probed linearly, and lead to entries, which are handed out in
 * order, so that the groups end up packed. Only the slots and the count start as zeros: a group's first row fills its entry.
 *
 * @param slots at least twice as many as there is room for entries, and a power of two: 2^(64 - shift)
 * @param count of the entries that were asked for, which passes {@code room} if the table is too small
 */
record GroupTable(Layout layout, Atomics atomics, Value slots, Value entries, Value count, Value room, Value shift) {
    private static final int EMPTY = 0;
    private static final int FILLING = 1;
    private static final int FIRST_ENTRY = 2;

    /** How a probe ends, unless it finds an entry. */
    private static final int AGAIN = -1;

    private static final int INSERTED = -2;
    private static final int FULL = -3;

    /** An entry has the key's words, and then those of each aggregate. */
    record Layout(int keyWords, List<Aggregate> aggregates) {
        int start(int aggregate) {
            return keyWords
                    + aggregates.subList(0, aggregate).stream()
                            .mapToInt(Aggregate::words)
                            .sum();
        }

        int words() {
            return start(aggregates.size());
        }
    }

    /** A key as i64s, and values as the table stores them. */
    record Group(List<Value> key, List<Value> values) {}

    /** Returns whether the table had room. */
    Value add(Emitter at, Group group) {
        Value mask = Arith.shrui(at, at.index(-1), shift);
        Value outcome = at.doWhile(List.of(Keys.slot(at, group.key, shift), at.index(AGAIN)), (body, carried) -> {
                    Value slot = carried.getFirst();
                    Value address = Atomics.address(body, slots, slot);
                    Value state = Numbers.widen(
                            body, atomics.acquire(body, address, slots.type().element()));
                    List<Value> next = body.choose(
                            atLeast(body, state, FIRST_ENTRY),
                            Emitter.types(carried),
                            taken -> {
                                Value entry = plus(taken, state, -FIRST_ENTRY);
                                Value matches = Lists.areEqual(taken, group.key, key(taken, entry));
                                return List.of(
                                        Arith.andi(taken, plus(taken, slot, 1), mask),
                                        taken.select(matches, entry, taken.index(AGAIN)));
                            },
                            open -> List.of(
                                    slot,
                                    Lists.replaceIf(
                                                    open,
                                                    Numbers.is(open, state, EMPTY),
                                                    List.of(open.index(AGAIN)),
                                                    empty -> List.of(claim(empty, address, group)))
                                            .getFirst()));
                    return Lists.prepend(Numbers.is(body, next.getLast(), AGAIN), next);
                })
                .getLast();
        at.when(atLeast(at, outcome, 0), found -> update(found, outcome, group.values));
        return Bits.not(at, Numbers.is(at, outcome, FULL));
    }

    /** Nobody probes past a slot that is being filled, so one that gets no entry may be empty again. */
    private Value claim(Emitter at, Value slot, Group group) {
        Type state = slots.type().element();
        Function<Emitter, List<Value>> attempt = here -> {
            Value empty = here.constant(Attribute.integer(state, EMPTY));
            Value won =
                    Numbers.is(here, atomics.swap(here, slot, empty, Numbers.like(here, empty, FILLING), false), EMPTY);
            return Lists.replaceIf(here, won, List.of(here.index(AGAIN)), winner -> {
                Value number = atomics.update(winner, Reduction.ADDI, counter(winner), Numbers.like(winner, empty, 1));
                Value entry = Numbers.widen(winner, number);
                Value fits = less(winner, entry, room);
                winner.when(fits, then -> fill(then, entry, group));
                atomics.release(winner, slot, winner.select(fits, plus(winner, number, FIRST_ENTRY), empty));
                return List.of(winner.select(fits, winner.index(INSERTED), winner.index(FULL)));
            });
        };
        // A block's table is often full for most of its rows.
        Value mayFit = atomics != Atomics.DEVICE ? less(at, count(at), room) : Numbers.truth(at, true);
        return Lists.replaceIf(at, mayFit, List.of(at.index(FULL)), attempt).getFirst();
    }

    Value count(Emitter at) {
        return Numbers.widen(at, atomics.load(at, counter(at), count.type().element()));
    }

    private Value counter(Emitter at) {
        return Atomics.address(at, count, at.index(0));
    }

    private void fill(Emitter at, Value entry, Group group) {
        var words = new ArrayList<>(group.key);
        Lists.zip(layout.aggregates, group.values, (aggregate, value) -> aggregate.toWords(at, value))
                .forEach(words::addAll);
        for (int i = 0; i < words.size(); i++) {
            at.store(words.get(i), entries, List.of(word(at, entry, i)));
        }
    }

    private void update(Emitter at, Value entry, List<Value> values) {
        for (int i = 0; i < values.size(); i++) {
            List<Value> addresses = IntStream.range(layout.start(i), layout.start(i + 1))
                    .mapToObj(word -> Atomics.address(at, entries, word(at, entry, word)))
                    .toList();
            layout.aggregates.get(i).update(at, atomics, addresses, values.get(i));
        }
    }

    /** For a table that nobody adds to any more. */
    Group read(Emitter at, Value entry) {
        return new Group(
                key(at, entry),
                IntStream.range(0, layout.aggregates.size())
                        .mapToObj(i ->
                                layout.aggregates.get(i).fromWords(at, word -> load(at, entry, layout.start(i) + word)))
                        .toList());
    }

    private List<Value> key(Emitter at, Value entry) {
        return IntStream.range(0, layout.keyWords)
                .mapToObj(word -> load(at, entry, word))
                .toList();
    }

    private Value load(Emitter at, Value entry, int word) {
        return at.load(entries, List.of(word(at, entry, word)));
    }

    private Value word(Emitter at, Value entry, int word) {
        return join(at, entry, layout.words(), at.index(word));
    }
}
