package dev.kiln.compiler.program;

import dev.kiln.mlir.MlirException;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import java.util.Collection;
import java.util.function.Supplier;

/** What is wrong with the op that is being built. {@link ModuleBuilder} adds which op that is. */
final class Mistake extends RuntimeException {
    private static final long serialVersionUID = 1;

    Mistake(String predicate) {
        super(predicate, null, false, false);
    }

    /** For a name that the op's definition lacks. */
    static Mistake unknown(String kind, String name, Collection<String> known) {
        return new Mistake("has no " + kind + " '" + name + "'; "
                + (known.isEmpty() ? "it takes none" : "the " + kind + "s are " + String.join(", ", known)));
    }

    /** Runs {@code work}, and puts {@code subject} in front of what it complains of. */
    static <T> T about(String subject, Supplier<T> work) {
        try {
            return work.get();
        } catch (Mistake | MlirException e) {
            throw new Mistake(subject + ": " + e.getMessage());
        }
    }

    static Type parseType(Scope scope, String text) {
        return about("'" + text + "' is not a type", () -> scope.type(text));
    }
}
