package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An immutable value that is held as its text in MLIR's syntax, and equals others of its class with that text. */
abstract class Spelled {
    private final String syntax;

    Spelled(String syntax) {
        if (requireNonNull(syntax, "syntax").isBlank()) {
            throw new IllegalArgumentException("MLIR's syntax for a type, a map or a set cannot be blank");
        }
        this.syntax = syntax;
    }

    /** "(a, b)". */
    static String tuple(List<? extends Spelled> parts) {
        return List.copyOf(parts).stream().map(Spelled::toString).collect(joining(", ", "(", ")"));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Spelled spelled && getClass().isInstance(other) && syntax.equals(spelled.syntax);
    }

    @Override
    public int hashCode() {
        return syntax.hashCode();
    }

    /** This in MLIR's syntax. */
    @Override
    public String toString() {
        return syntax;
    }
}
