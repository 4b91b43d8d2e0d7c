package dev.kiln.sdk;

import static java.util.stream.Collectors.joining;

import dev.kiln.v1.Location;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a builder collects and its op then owns. Results, successors and regions are keyed by their fields' order. */
final class OpFields {
    final String name;
    final boolean isolated;
    final boolean terminator;
    Location location = CallSite.find();

    final List<ResultField> resultFields = new ArrayList<>();

    final Map<String, Attribute> attributes = new TreeMap<>();

    /** Attributes of a program that was read, which the op's definition lacks. */
    final Map<String, Attribute> discardable = new TreeMap<>();

    final Map<String, List<Value>> operands = new TreeMap<>();
    final Map<String, List<Integer>> groupSizes = new LinkedHashMap<>();

    /** Operands given as numbers, which become constants when the op is added. */
    final Map<String, Long> indexOperands = new LinkedHashMap<>();

    final NavigableMap<Integer, List<Value>> results = new TreeMap<>();
    final NavigableMap<Integer, List<Block>> successors = new TreeMap<>();

    /** The code of the regions, until the op is added. */
    final NavigableMap<Integer, List<Consumer<Block>>> bodies = new TreeMap<>();

    OpFields(String name, boolean isolated, boolean terminator) {
        this.name = name;
        this.isolated = isolated;
        this.terminator = terminator;
    }

    /** A value for the result field at this position. With no type given, it has the field's fixed type, if any. */
    Value newResult(int position, @Nullable Type type) {
        return new Value(type == null ? resultFields.get(position).fixedType() : type, location);
    }

    Attribute attribute(String field, Object value) {
        return present(field, JavaValues.write(value));
    }

    String joinFlags(String field, MlirEnum[] flags) {
        List<MlirEnum> given = listOf(field, flags);
        if (given.isEmpty()) {
            throw new IllegalArgumentException(this + ": " + field + " needs at least one flag");
        }
        return given.stream().map(MlirEnum::mlirName).collect(joining(","));
    }

    <T> List<T> listOf(String field, T[] elements) {
        return copyOf(field, Arrays.asList(present(field, elements)));
    }

    <T> List<T> copyOf(String field, List<T> elements) {
        present(field, elements).forEach(element -> present(field, element));
        return List.copyOf(elements);
    }

    <T> T present(String field, @Nullable T value) {
        if (value == null) {
            throw new NullPointerException(this + ": " + field + " is null, or holds a null");
        }
        return value;
    }

    @Override
    public String toString() {
        return "'" + name + "'" + CallSite.describe(location);
    }
}
