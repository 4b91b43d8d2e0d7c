package dev.kiln.mlir;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A borrowed pointer into MLIR. Two handles are equal when they point at the same thing. */
abstract sealed class Handle permits AffineMap, Attribute, Block, Location, Operation, Region, Type, Value {
    final Scope scope;
    private final long pointer;

    Handle(Scope scope, long pointer) {
        if (pointer == 0) {
            throw new IllegalStateException("MLIR gave a null " + getClass().getSimpleName());
        }
        this.scope = scope;
        this.pointer = pointer;
    }

    static long[] raw(List<? extends Handle> handles) {
        long[] pointers = new long[handles.size()];
        for (int i = 0; i < pointers.length; i++) {
            pointers[i] = handles.get(i).raw();
        }
        return pointers;
    }

    static <T> List<T> list(long count, LongFunction<T> element) {
        var elements = new ArrayList<T>((int) count);
        for (long i = 0; i < count; i++) {
            elements.add(element.apply(i));
        }
        return Collections.unmodifiableList(elements);
    }

    final long raw() {
        scope.checkOpen();
        return pointer;
    }

    /** The scope that this belongs to. */
    public final Scope scope() {
        return scope;
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Handle handle && handle.pointer == pointer && handle.getClass() == getClass();
    }

    @Override
    public final int hashCode() {
        return Long.hashCode(pointer >>> 3);
    }
}
