package dev.kiln.compiler.attention;

import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Finds what is computed from a value. */
final class Dependents {
    private Dependents() {}

    /** The value, and all within its block that is made from it, through loads, branches and loops too. */
    static Set<Value> of(Value source) {
        var found = new HashSet<>(Set.of(source));
        var pending = new ArrayList<>(found);
        Operation owner = source.block().owner();
        while (!pending.isEmpty()) {
            for (Value.Use use : pending.removeLast().uses()) {
                Stream.iterate(use.user(), op -> !op.equals(owner), Operation::parent)
                        .flatMap(op -> op.results().stream())
                        .filter(found::add)
                        .forEach(pending::add);
            }
        }
        return found;
    }
}
