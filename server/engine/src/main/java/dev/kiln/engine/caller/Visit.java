package dev.kiln.engine.caller;

import java.util.concurrent.CompletionStage;
import java.util.function.LongConsumer;

/**
 * A caller's wait for one answer.
 *
 * @param left completes if the answer is no longer wanted
 * @param trace where the work that it causes is recorded
 * @param room takes the size of the answer's tensors before they are read, and throws if others fill the heap
 */
public record Visit(Caller caller, CompletionStage<?> left, Trace trace, LongConsumer room) {
    /** The same caller's wait for work that is abandoned at another time. */
    public Visit until(CompletionStage<?> abandoned) {
        return new Visit(caller, abandoned, trace, room);
    }
}
