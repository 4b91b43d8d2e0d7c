package dev.kiln.sdk;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Converts between attributes and the Java types that generated setters take and getters return. */
final class JavaValues {
    private static final Map<Class<?>, Function<Attribute, Object>> READERS = Map.of(
            Attribute.class, attribute -> attribute,
            Boolean.class, Attribute::asBoolean,
            Long.class, Attribute::asLong,
            Double.class, Attribute::asDouble,
            String.class, Attribute::asString,
            Symbol.class, Symbol::from,
            Type.class, attribute -> Type.mlir(syntax(attribute, "")),
            AffineMap.class, attribute -> AffineMap.mlir(syntax(attribute, "affine_map")),
            IntegerSet.class, attribute -> IntegerSet.mlir(syntax(attribute, "affine_set")));

    private JavaValues() {}

    /** Null if the value is null or holds a null. */
    static @Nullable Attribute write(@Nullable Object value) {
        if (value == null) {
            return null;
        } else if (value instanceof Attribute attribute) {
            return attribute;
        } else if (value instanceof Boolean bool) {
            return Attribute.of(bool);
        } else if (value instanceof Long integer) {
            return Attribute.of(integer.longValue());
        } else if (value instanceof Double number) {
            return Attribute.of(number.doubleValue());
        } else if (value instanceof MlirEnum enumCase) {
            return Attribute.of(enumCase.mlirName());
        } else if (value instanceof Symbol symbol) {
            return symbol.toAttribute();
        } else if (value instanceof String || value instanceof Spelled) {
            return Attribute.of(value.toString());
        }
        Object array = value instanceof List<?> list ? list.toArray() : value;
        List<Attribute> elements = IntStream.range(0, Array.getLength(array))
                .mapToObj(i -> write(Array.get(array, i)))
                .toList();
        return elements.contains(null) ? null : Attribute.of(elements);
    }

    /** A {@code leaf} inside {@code depth} lists, or an {@link IllegalStateException} that says why it is not one. */
    static Object read(Attribute attribute, Class<?> leaf, int depth) {
        if (depth > 0) {
            return attribute.asList().stream()
                    .map(element -> read(element, leaf, depth - 1))
                    .toList();
        }
        Function<Attribute, Object> reader = READERS.get(leaf);
        if (reader != null) {
            return reader.apply(attribute);
        }
        String name = attribute.asString();
        return Arrays.stream(leaf.getEnumConstants())
                .filter(each -> ((MlirEnum) each).mlirName().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(attribute + " is not a " + leaf.getSimpleName()));
    }

    /** The text of a type, a map or a set, which may be plain or in MLIR's syntax, with or without its keyword. */
    private static String syntax(Attribute attribute, String keyword) {
        String text = attribute.mlirSyntax().orElseGet(attribute::asString);
        return text.startsWith(keyword + "<") && text.endsWith(">")
                ? text.substring(keyword.length() + 1, text.length() - 1)
                : text;
    }
}
