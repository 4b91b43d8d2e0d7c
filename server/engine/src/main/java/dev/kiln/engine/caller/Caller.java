package dev.kiln.engine.caller;

/**
 * Whom a request is from. Callers share no executor, buffer or artifact, and each has limits of its own.
 *
 * @param name the same on every replica and after a restart, and never the same for two ways of signing in
 */
public record Caller(String name) {
    /** Everyone, on a server without authentication. */
    public static final Caller ANONYMOUS = new Caller("anonymous");
}
