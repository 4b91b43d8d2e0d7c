package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Turns scalars into integers, and packs several into one. */
public final class Bits {
    private Bits() {}

    public static Value of(Emitter at, Value scalar) {
        Type type = scalar.type();
        Type bits = at.type("i" + type.width());
        return type.isFloat()
                ? Arith.bitcast(at, bits, scalar)
                : type.isIndex() ? Arith.indexCast(at, bits, scalar) : at.retype(scalar, bits);
    }

    /** The scalar that has the lowest of these bits. */
    public static Value as(Emitter at, Value integer, Type type) {
        Value bits = resize(at, integer, type.width());
        return type.isFloat()
                ? Arith.bitcast(at, type, bits)
                : type.isIndex() ? Arith.indexCast(at, type, bits) : at.retype(bits, type);
    }

    /** Adds zeros in front, or drops the highest bits. */
    public static Value resize(Emitter at, Value integer, int width) {
        return at.convert(integer.type().width() < width ? Arith.EXTUI : Arith.TRUNCI, integer, at.type("i" + width));
    }

    public static Value left(Emitter at, Value integer, int places) {
        return places == 0 ? integer : Arith.shli(at, integer, Numbers.like(at, integer, places));
    }

    public static Value right(Emitter at, Value integer, int places) {
        return places == 0 ? integer : Arith.shrui(at, integer, Numbers.like(at, integer, places));
    }

    public static Value not(Emitter at, Value integer) {
        return Arith.xori(at, integer, Numbers.like(at, integer, -1));
    }

    public static int width(List<Type> types) {
        return types.stream().mapToInt(Type::width).sum();
    }

    /** The last scalar gets the lowest bits. */
    public static Value pack(Emitter at, List<Value> scalars, int width) {
        Value packed = resize(at, of(at, scalars.getFirst()), width);
        for (Value scalar : scalars.subList(1, scalars.size())) {
            packed = Arith.ori(at, left(at, packed, scalar.type().width()), resize(at, of(at, scalar), width));
        }
        return packed;
    }

    public static List<Value> unpack(Emitter at, Value packed, List<Type> types) {
        return IntStream.range(0, types.size())
                .mapToObj(i -> as(at, right(at, packed, width(types.subList(i + 1, types.size()))), types.get(i)))
                .toList();
    }

    /** The words that hold scalars of these types: one i32 if that is enough, and else i64s. */
    public static List<Type> wordsFor(Scope scope, List<Type> types) {
        int width = width(types);
        return Collections.nCopies(Math.ceilDiv(width, Long.SIZE), scope.type(width <= Integer.SIZE ? "i32" : "i64"));
    }

    /** The most significant word comes first. */
    public static List<Value> toWords(Emitter at, List<Value> scalars) {
        List<Type> words = wordsFor(at.scope(), Emitter.types(scalars));
        return scalars.isEmpty() ? scalars : unpack(at, pack(at, scalars, width(words)), words);
    }

    public static List<Value> fromWords(Emitter at, List<Value> words, List<Type> types) {
        return types.isEmpty() ? List.of() : unpack(at, join(at, words), types);
    }

    public static Value join(Emitter at, List<Value> words) {
        return pack(at, words, width(Emitter.types(words)));
    }
}
