package dev.kiln.sdk.arrow;

import dev.kiln.sdk.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * The buffers that stand for a field, which are Arrow's own. One that cannot be null has no validity bitmap.
 *
 * @param element of the values, or i8 for bits and for the bytes of strings
 * @param offset the type of the offsets of strings
 */
record Layout(Field field, Type element, Optional<Type> offset, Optional<Layout> dictionary) {
    /** In the order of Arrow's buffers. */
    enum Part {
        VALIDITY,
        OFFSETS,
        VALUES
    }

    static Layout of(Field field, DictionaryProvider dictionaries) {
        DictionaryEncoding encoding = field.getDictionary();
        if (encoding != null) {
            Field words = lookUp(field, dictionaries).getVector().getField();
            return new Layout(
                    field,
                    element(field, encoding.getIndexType()),
                    Optional.empty(),
                    Optional.of(of(words, dictionaries)));
        }
        Optional<Type> offset = switch (field.getType().getTypeID()) {
            case Utf8, Binary -> Optional.of(Type.i32);
            case LargeUtf8, LargeBinary -> Optional.of(Type.i64);
            default -> Optional.empty();
        };
        return new Layout(
                field, offset.isPresent() ? Type.i8 : element(field, field.getType()), offset, Optional.empty());
    }

    static Dictionary lookUp(Field field, DictionaryProvider dictionaries) {
        Dictionary found = dictionaries.lookup(field.getDictionary().getId());
        if (found == null) {
            throw new IllegalArgumentException("the column '" + field.getName() + "' needs dictionary "
                    + field.getDictionary().getId() + "; pass a DictionaryProvider that has it");
        }
        return found;
    }

    private static Type element(Field field, ArrowType type) {
        return switch (type.getTypeID()) {
            case Bool -> Type.i8;
            case Int -> Type.integer(((ArrowType.Int) type).getBitWidth());
            case Time -> Type.integer(((ArrowType.Time) type).getBitWidth());
            case Date -> ((ArrowType.Date) type).getUnit() == DateUnit.DAY ? Type.i32 : Type.i64;
            case Timestamp, Duration -> Type.i64;
            case FloatingPoint ->
                switch (((ArrowType.FloatingPoint) type).getPrecision()) {
                    case HALF -> Type.f16;
                    case SINGLE -> Type.f32;
                    case DOUBLE -> Type.f64;
                };
            default -> {
                if (type instanceof ArrowType.Decimal decimal && decimal.getBitWidth() == 128) {
                    yield Type.i128;
                }
                throw new IllegalArgumentException(
                        "the column '" + field.getName() + "' is of " + type
                                + ", but Kiln takes only numbers, 128-bit decimals, booleans, dates, times, strings and dictionaries of those");
            }
        };
    }

    List<Part> parts() {
        return Stream.of(Part.values())
                .filter(part ->
                        part == Part.VALUES || (part == Part.VALIDITY ? field.isNullable() : offset.isPresent()))
                .toList();
    }

    Type type(Part part) {
        return part == Part.VALIDITY ? Type.i8 : part == Part.OFFSETS ? offset.orElseThrow() : element;
    }

    /** The elements that a buffer has for so many rows, whose strings have so many bytes. */
    long length(Part part, long rows, long stringBytes) {
        if (part == Part.VALIDITY || isBoolean()) {
            return (rows + Byte.SIZE - 1) / Byte.SIZE;
        }
        return part == Part.OFFSETS ? rows + 1 : offset.isPresent() ? stringBytes : rows;
    }

    long bytes(Part part, long rows, long stringBytes) {
        return length(part, rows, stringBytes) * width(type(part)) / Byte.SIZE;
    }

    boolean isBoolean() {
        return dictionary.isEmpty() && field.getType() instanceof ArrowType.Bool;
    }

    boolean isUnsigned() {
        ArrowType type = dictionary.isPresent() ? field.getDictionary().getIndexType() : field.getType();
        return type instanceof ArrowType.Int integer && !integer.getIsSigned();
    }

    static int width(Type type) {
        return Integer.parseInt(type.toString().substring(1));
    }
}
