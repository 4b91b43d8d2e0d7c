package dev.kiln.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.kiln.v1.Attribute.ValueCase;
import dev.kiln.v1.AttributeList;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The value of any attribute: a plain value, to which the op's definition gives its MLIR type, or MLIR's syntax.
 * Builders and views have Java types for most attributes, so this is for the rest. Reading one as what it is not throws
 * {@link IllegalStateException}.
 */
public final class Attribute {
    private final dev.kiln.v1.Attribute proto;

    private Attribute(dev.kiln.v1.Attribute proto) {
        this.proto = proto;
    }

    /** Any attribute, in MLIR's syntax, which the server checks: {@code "#gpu.address_space<workgroup>"}. */
    public static Attribute mlir(String syntax) {
        return new Attribute(builder().setMlir(requireNonNull(syntax, "syntax")).build());
    }

    /** A boolean. For a dialect's attribute, such as {@code gpu.kernel}, true is the unit attribute. */
    public static Attribute of(boolean value) {
        return new Attribute(builder().setBoolValue(value).build());
    }

    public static Attribute of(long value) {
        return new Attribute(builder().setIntValue(value).build());
    }

    public static Attribute of(double value) {
        return new Attribute(builder().setFloatValue(value).build());
    }

    public static Attribute of(String value) {
        return new Attribute(
                builder().setStringValue(requireNonNull(value, "value")).build());
    }

    /** An array of any kind. */
    public static Attribute of(List<Attribute> elements) {
        AttributeList.Builder list = AttributeList.newBuilder();
        List.copyOf(elements).forEach(element -> list.addValues(element.proto));
        return new Attribute(builder().setListValue(list).build());
    }

    public static Attribute of(Type type) {
        return mlir(requireNonNull(type, "type").toString());
    }

    public static Attribute of(AffineMap map) {
        return mlir("affine_map<" + requireNonNull(map, "map") + ">");
    }

    public static Attribute of(IntegerSet set) {
        return mlir("affine_set<" + requireNonNull(set, "set") + ">");
    }

    public static Attribute of(Symbol symbol) {
        return mlir(requireNonNull(symbol, "symbol").syntax());
    }

    /** The attribute that has no value, and is only present. */
    public static Attribute unit() {
        return mlir("unit");
    }

    /** An integer of this type, for where no definition gives it one: {@code 4 : i32}. */
    public static Attribute integer(Type type, long value) {
        return mlir(value + " : " + requireNonNull(type, "type"));
    }

    /** Named attributes. In it, a plain integer is an {@code i64} and a plain float an {@code f64}. */
    public static Attribute dictionary(Map<String, Attribute> entries) {
        return mlir(new TreeMap<>(entries)
                .entrySet().stream()
                        .map(entry ->
                                quote(entry.getKey()) + " = " + entry.getValue().toString())
                        .collect(joining(", ", "{", "}")));
    }

    /** The elements of a constant of a vector or tensor type, or of a global, whose initial value has a tensor type. */
    public static Attribute dense(Type type, Tensor elements) {
        if (!type.elementType().equals(elements.elementType()) || !Arrays.equals(type.shape(), elements.shape())) {
            throw new IllegalArgumentException(elements + " does not fit " + type);
        }
        if (type.elementType().equals(Type.i1)) {
            return mlir("dense<" + nested(elements.toBooleanArray(), elements.shape(), 0, 0) + "> : " + type);
        }
        ByteBuffer from = elements.bytes();
        byte[] bytes = new byte[from.remaining()];
        from.get(bytes);
        return mlir(
                "dense<" + (bytes.length == 0 ? "" : "\"0x" + HexFormat.of().formatHex(bytes) + "\"") + "> : " + type);
    }

    /** The attribute that a message of the API holds. */
    public static Attribute forProto(dev.kiln.v1.Attribute proto) {
        return new Attribute(requireNonNull(proto, "proto"));
    }

    /** The text, if the attribute was given in MLIR's syntax and not as a plain value. */
    public Optional<String> mlirSyntax() {
        return proto.hasMlir() ? Optional.of(proto.getMlir()) : Optional.empty();
    }

    public boolean asBoolean() {
        return plain(ValueCase.BOOL_VALUE, "boolean").getBoolValue();
    }

    public long asLong() {
        return plain(ValueCase.INT_VALUE, "integer").getIntValue();
    }

    /** A plain number of either kind. */
    public double asDouble() {
        return proto.hasIntValue()
                ? (double) proto.getIntValue()
                : plain(ValueCase.FLOAT_VALUE, "number").getFloatValue();
    }

    public String asString() {
        return plain(ValueCase.STRING_VALUE, "string").getStringValue();
    }

    public List<Attribute> asList() {
        return plain(ValueCase.LIST_VALUE, "list").getListValue().getValuesList().stream()
                .map(Attribute::new)
                .toList();
    }

    /** The message that goes to the server. */
    public dev.kiln.v1.Attribute toProto() {
        return proto;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Attribute attribute && proto.equals(attribute.proto);
    }

    @Override
    public int hashCode() {
        return proto.hashCode();
    }

    /** The attribute in MLIR's syntax, as it is where no definition gives it a type. */
    @Override
    public String toString() {
        return switch (proto.getValueCase()) {
            case MLIR -> proto.getMlir();
            case BOOL_VALUE -> Boolean.toString(asBoolean());
            case INT_VALUE -> Long.toString(asLong());
            case FLOAT_VALUE ->
                Double.isFinite(asDouble())
                        ? Double.toString(asDouble())
                        : "0x" + Long.toHexString(Double.doubleToRawLongBits(asDouble())) + " : f64";
            case STRING_VALUE -> quote(asString());
            case LIST_VALUE -> asList().toString();
            case VALUE_NOT_SET -> "";
        };
    }

    /** A string literal of MLIR's, in which any text stays text. */
    static String quote(String text) {
        StringBuilder literal = new StringBuilder("\"");
        for (byte each : text.getBytes(UTF_8)) {
            boolean plain = each >= ' ' && each <= '~' && each != '"' && each != '\\';
            literal.append(
                    plain ? Character.toString(each) : "\\" + HexFormat.of().toHexDigits(each));
        }
        return literal.append('"').toString();
    }

    /** MLIR packs the hexadecimal form of i1 into bits, so booleans are written out. */
    private static String nested(boolean[] values, long[] shape, int dimension, long index) {
        if (dimension == shape.length) {
            return Boolean.toString(values[(int) index]);
        }
        return LongStream.range(0, shape[dimension])
                .mapToObj(i -> nested(values, shape, dimension + 1, index * shape[dimension] + i))
                .collect(joining(", ", "[", "]"));
    }

    private dev.kiln.v1.Attribute plain(ValueCase wanted, String what) {
        if (proto.getValueCase() != wanted) {
            throw new IllegalStateException(this + " is not a plain " + what);
        }
        return proto;
    }

    private static dev.kiln.v1.Attribute.Builder builder() {
        return dev.kiln.v1.Attribute.newBuilder();
    }
}
