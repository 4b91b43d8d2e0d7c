package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import java.util.function.UnaryOperator;

/** A key of each row, and its direction. NaN is greater than every number. */
public final class SortKey {
    final UnaryOperator<Value> key;
    final boolean descends;

    private SortKey(UnaryOperator<Value> key, boolean descends) {
        this.key = requireNonNull(key, "key");
        this.descends = descends;
    }

    /** The least first. */
    public static SortKey ascending(UnaryOperator<Value> key) {
        return new SortKey(key, false);
    }

    /** The greatest first. */
    public static SortKey descending(UnaryOperator<Value> key) {
        return new SortKey(key, true);
    }
}
