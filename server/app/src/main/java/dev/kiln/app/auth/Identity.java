package dev.kiln.app.auth;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.util.Set;

/** A caller, with the rights of the credential that it showed. */
record Identity(Caller caller, Set<Right> rights) {
    static final Set<Right> ALL_RIGHTS = Set.of(Right.values());

    static Failure refusal(String problem) {
        return new Failure(Reason.UNAUTHENTICATED, problem);
    }
}
