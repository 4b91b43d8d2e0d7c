package dev.kiln.engine.pool;

import dev.kiln.engine.caller.Caller;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A queue for each caller, and who goes next: the caller with the fewest items running, and of those the one that has
 * waited longest since its last turn. Not safe for threads.
 */
final class Turns<T> {
    private final SequencedMap<Caller, Deque<T>> waiting = new LinkedHashMap<>();
    private final Map<Caller, Integer> running = new HashMap<>();
    private int allWaiting;
    private int allRunning;

    void addLast(Caller caller, T item) {
        queue(caller).addLast(item);
        allWaiting++;
    }

    void addFirst(Caller caller, T item) {
        queue(caller).addFirst(item);
        allWaiting++;
    }

    void remove(Caller caller, T item) {
        Deque<T> queue = waiting.get(caller);
        if (queue != null && queue.remove(item)) {
            allWaiting--;
            if (queue.isEmpty()) {
                waiting.remove(caller);
            }
        }
    }

    /** Takes the next item of the callers that {@code may} go. It counts as running until {@link #finished}. */
    @Nullable
    T start(Predicate<Caller> may) {
        Caller next = null;
        for (Caller caller : waiting.keySet()) {
            if ((next == null || running(caller) < running(next)) && may.test(caller)) {
                next = caller;
            }
        }
        if (next == null) {
            return null;
        }
        Deque<T> queue = Objects.requireNonNull(waiting.remove(next));
        T item = queue.removeFirst();
        if (!queue.isEmpty()) {
            waiting.putLast(next, queue);
        }
        running.merge(next, 1, Integer::sum);
        allWaiting--;
        allRunning++;
        return item;
    }

    /** The next item of a caller that waits. */
    T first(Caller caller) {
        return Objects.requireNonNull(waiting.get(caller)).getFirst();
    }

    /** Whether a caller with nothing running waits. */
    boolean starves() {
        return !running.keySet().containsAll(waiting.keySet());
    }

    void finished(Caller caller) {
        running.computeIfPresent(caller, (_, count) -> count == 1 ? null : count - 1);
        allRunning--;
    }

    /** Empties the queues. */
    List<T> drain() {
        List<T> all = waiting.values().stream().flatMap(Deque::stream).toList();
        waiting.clear();
        allWaiting = 0;
        return all;
    }

    int waiting() {
        return allWaiting;
    }

    int waiting(Caller caller) {
        Deque<T> queue = waiting.get(caller);
        return queue == null ? 0 : queue.size();
    }

    int running() {
        return allRunning;
    }

    int running(Caller caller) {
        return running.getOrDefault(caller, 0);
    }

    private Deque<T> queue(Caller caller) {
        return waiting.computeIfAbsent(caller, _ -> new ArrayDeque<>());
    }
}
