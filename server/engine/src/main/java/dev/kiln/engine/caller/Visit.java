package dev.kiln.engine.caller;

import java.util.concurrent.CompletionStage;

/**
 * A caller's wait for one answer.
 *
 * @param left completes if the answer is no longer wanted
 * @param trace where the work that it causes is recorded
 */
public record Visit(Caller caller, CompletionStage<?> left, Trace trace) {
    /** The same caller's wait for work that is abandoned at another time. */
    public Visit until(CompletionStage<?> abandoned) {
        return new Visit(caller, abandoned, trace);
    }
}
