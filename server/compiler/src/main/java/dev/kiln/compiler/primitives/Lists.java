package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Emits the same op for each of a row's values. */
final class Lists {
    private Lists() {}

    static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    static <T> List<T> prepend(T first, List<T> rest) {
        return concat(List.of(first), rest);
    }

    static <T> List<T> from(List<T> list, int start) {
        return list.subList(start, list.size());
    }

    static <A, B, R> List<R> zip(List<A> first, List<B> second, BiFunction<A, B, R> pair) {
        return IntStream.range(0, first.size())
                .mapToObj(i -> pair.apply(first.get(i), second.get(i)))
                .toList();
    }

    static List<Value> load(Emitter at, List<Value> columns, Value row) {
        return columns.stream().map(column -> at.load(column, List.of(row))).toList();
    }

    static void store(Emitter at, List<Value> values, List<Value> columns, Value row) {
        for (int i = 0; i < values.size(); i++) {
            at.store(values.get(i), columns.get(i), List.of(row));
        }
    }

    static List<Value> allocate(Emitter at, List<Type> types, Value rows) {
        return types.stream().map(type -> at.allocate(List.of(rows), type)).toList();
    }

    static List<Value> select(Emitter at, Value condition, List<Value> yes, List<Value> no) {
        return zip(yes, no, (a, b) -> at.select(condition, a, b));
    }

    /** Runs {@code then} only if the condition holds. */
    static List<Value> replaceIf(Emitter at, Value condition, List<Value> values, Function<Emitter, List<Value>> then) {
        return Numbers.choose(at, condition, Emitter.types(values), then, _ -> values);
    }

    static List<Value> zeros(Emitter at, List<Type> types) {
        return types.stream()
                .map(type -> Bits.as(at, at.integer("i" + type.width(), 0), type))
                .toList();
    }

    static Value areEqual(Emitter at, List<Value> integers, List<Value> others) {
        return all(at, zip(integers, others, (a, b) -> at.compare(Emitter.Compare.EQUAL, a, b)));
    }

    static List<Type> elements(List<Value> columns) {
        return columns.stream().map(column -> column.type().element()).toList();
    }
}
