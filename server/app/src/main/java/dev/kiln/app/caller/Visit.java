package dev.kiln.app.caller;

import java.util.concurrent.CompletionStage;

/**
 * A caller's wait for one answer.
 *
 * @param left completes if the answer is no longer wanted
 */
public record Visit(Caller caller, CompletionStage<?> left) {
    /** The same caller's wait for work that is abandoned at another time. */
    public Visit until(CompletionStage<?> abandoned) {
        return new Visit(caller, abandoned);
    }
}
