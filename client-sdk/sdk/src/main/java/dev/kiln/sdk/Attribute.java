package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.v1.AttributeList;
import java.lang.reflect.Array;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The value of any attribute. Builders take plain Java values for most attributes, so this is for the rest. The op's
 * definition gives a plain value its MLIR type.
 */
public final class Attribute {
    final dev.kiln.v1.Attribute proto;

    private Attribute(dev.kiln.v1.Attribute.Builder proto) {
        this.proto = proto.build();
    }

    /** Any attribute, in MLIR's syntax, which the server checks: {@code "dense<0.0> : vector<4xf32>"}. */
    public static Attribute mlir(String syntax) {
        return new Attribute(builder().setMlir(requireNonNull(syntax, "syntax")));
    }

    /** A boolean. For a dialect's attribute, such as {@code gpu.kernel}, true is the unit attribute. */
    public static Attribute of(boolean value) {
        return new Attribute(builder().setBoolValue(value));
    }

    public static Attribute of(long value) {
        return new Attribute(builder().setIntValue(value));
    }

    public static Attribute of(double value) {
        return new Attribute(builder().setFloatValue(value));
    }

    public static Attribute of(String value) {
        return new Attribute(builder().setStringValue(requireNonNull(value, "value")));
    }

    /** An array of any kind. */
    public static Attribute of(List<Attribute> elements) {
        AttributeList.Builder list = AttributeList.newBuilder();
        List.copyOf(elements).forEach(element -> list.addValues(element.proto));
        return new Attribute(builder().setListValue(list));
    }

    /** Converts whatever a generated setter takes. {@code field} names it if it holds a null. */
    static Attribute from(@Nullable Object value, String field) {
        if (value == null) {
            throw new NullPointerException(field + " is null, or holds a null");
        } else if (value instanceof Attribute attribute) {
            return attribute;
        } else if (value instanceof Boolean bool) {
            return of(bool);
        } else if (value instanceof Long integer) {
            return of(integer.longValue());
        } else if (value instanceof Double number) {
            return of(number.doubleValue());
        } else if (value instanceof MlirEnum enumCase) {
            return of(enumCase.mlirName());
        } else if (value instanceof Symbol symbol) {
            return symbol.toAttribute();
        } else if (value instanceof String || value instanceof Spelled) {
            return of(value.toString());
        }
        Object array = value instanceof List<?> list ? list.toArray() : value;
        return of(IntStream.range(0, Array.getLength(array))
                .mapToObj(i -> from(Array.get(array, i), field))
                .toList());
    }

    private static dev.kiln.v1.Attribute.Builder builder() {
        return dev.kiln.v1.Attribute.newBuilder();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Attribute attribute && proto.equals(attribute.proto);
    }

    @Override
    public int hashCode() {
        return proto.hashCode();
    }

    @Override
    public String toString() {
        return proto.toString().strip().replaceAll("\\s*\n\\s*", " ");
    }
}
