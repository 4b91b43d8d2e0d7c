package dev.kiln.compiler.program;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.EnumCase;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.MlirException;
import dev.kiln.mlir.Operation;
import dev.kiln.v1.AttributeList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Writes one op's attributes as plain values where that loses nothing, and else in MLIR's syntax. Each is read back by
 * {@link AttributeValues} and compared, so the guesses here need not be right.
 */
final class PlainValues {
    private static final Pattern WRAPPED = Pattern.compile("(?:affine_map|affine_set)<(.*)>");
    private static final Pattern NUMBERS = Pattern.compile("array<\\w+(?:: (.*))?>|dense<\\[?([^\\]>]*)\\]?> : .*");

    private final Unit unit;
    private final Operation op;
    private final OpSpec spec;
    private final AttributeValues reader;

    PlainValues(Unit unit, Operation op, OpSpec spec) {
        this.unit = unit;
        this.op = op;
        this.spec = spec;
        reader = new AttributeValues(
                unit.scope(),
                spec,
                op.results().isEmpty() ? "" : op.result().type().toString());
    }

    dev.kiln.v1.Attribute write(String name, AttributeForm form, Attribute value) {
        return guess(form, value)
                .filter(plain -> readsAs(form, plain, value))
                .or(() -> Optional.of(message().setMlir(value.toString()).build())
                        .filter(text -> readsAs(form, text, value)))
                .orElseThrow(
                        () -> unit.unsupported(
                                op,
                                "has the attribute '" + name
                                        + "', which refers to a resource or a distinct value; only text and bytecode can hold those"));
    }

    private boolean readsAs(AttributeForm form, dev.kiln.v1.Attribute message, Attribute value) {
        try {
            Optional<Attribute> read = reader.convert(form, message);
            // MLIR's parser may put the terms of a sum in another order than its printer had.
            boolean affine = form.getKind() == AttributeForm.Kind.KIND_AFFINE_MAP
                    || form.getKind() == AttributeForm.Kind.KIND_INTEGER_SET;
            return affine ? read.isPresent() : read.equals(Optional.of(value));
        } catch (Mistake | MlirException _) {
            return false;
        }
    }

    private Optional<dev.kiln.v1.Attribute> guess(AttributeForm form, Attribute value) {
        return switch (form.getKind()) {
            case KIND_SYMBOL -> value.isSymbol() ? text(String.join("::", value.asSymbolPath())) : Optional.empty();
            case KIND_TYPE -> text(value.toString());
            case KIND_AFFINE_MAP, KIND_INTEGER_SET ->
                text(WRAPPED.matcher(value.toString()).replaceFirst("$1"));
            case KIND_ENUM -> text(cases(form, value));
            case KIND_DENSE_ARRAY, KIND_DENSE_ELEMENTS -> numbers(value);
            case KIND_ARRAY -> value.isArray() ? list(form.getElement(), value.asArray()) : Optional.empty();
            default -> scalar(value);
        };
    }

    private Optional<dev.kiln.v1.Attribute> scalar(Attribute value) {
        if (value.isInteger() && value.type().width() <= Long.SIZE) {
            int width = value.type().width();
            long number = value.type().isUnsigned() ? value.asLong() & (-1L >>> (Long.SIZE - width)) : value.asLong();
            return Optional.of((width == 1
                            ? message().setBoolValue(number != 0)
                            : message().setIntValue(number))
                    .build());
        }
        if (value.isFloat()) {
            // JSON would keep no NaN's payload.
            return Optional.of(value.asDouble())
                    .filter(number -> !number.isNaN())
                    .map(number -> message().setFloatValue(number).build());
        }
        if (value.isString()) {
            return text(value.asString());
        }
        return value.equals(Attribute.unit(unit.scope()))
                ? Optional.of(message().setBoolValue(true).build())
                : Optional.empty();
    }

    private String cases(AttributeForm form, Attribute value) {
        EnumSpec cases = Catalog.enumOf(spec, form);
        if (!value.isInteger()) {
            List<String> words =
                    Arrays.asList(value.toString().replaceFirst("^[^<]*<", "").split("[\\s<>,|\"]+", -1));
            return cases.getCasesList().stream()
                    .map(EnumCase::getName)
                    .filter(words::contains)
                    .collect(Collectors.joining(","));
        }
        long bits = value.asLong();
        return cases.getCasesList().stream()
                .filter(each -> each.getValue() == bits)
                .map(EnumCase::getName)
                .findFirst()
                .orElseGet(() -> cases.getCasesList().stream()
                        .filter(each -> Long.bitCount(each.getValue()) == 1 && (each.getValue() & bits) != 0)
                        .map(EnumCase::getName)
                        .collect(Collectors.joining(",")));
    }

    /** The C API has a getter for each type of element; the printed form serves for them all. */
    private Optional<dev.kiln.v1.Attribute> numbers(Attribute value) {
        Matcher printed = NUMBERS.matcher(value.toString());
        if (!printed.matches()) {
            return Optional.empty();
        }
        String elements =
                printed.group(1) != null ? printed.group(1) : printed.group(2) != null ? printed.group(2) : "";
        if (!elements.matches("(true|false|[-+0-9.e, ])*+")) {
            return Optional.empty();
        }
        List<Attribute> numbers = elements.isEmpty()
                ? List.of()
                : unit.scope().attribute("[" + elements + "]").asArray();
        boolean splat = numbers.size() == 1 && value.type().isShaped();
        return list(
                AttributeForm.getDefaultInstance(),
                splat ? Collections.nCopies((int) value.type().elementCount(), numbers.getFirst()) : numbers);
    }

    private Optional<dev.kiln.v1.Attribute> list(AttributeForm form, List<Attribute> elements) {
        AttributeList.Builder list = AttributeList.newBuilder();
        for (Attribute element : elements) {
            list.addValues(guess(form, element)
                    .orElseGet(() -> message().setMlir(element.toString()).build()));
        }
        return Optional.of(message().setListValue(list).build());
    }

    private static Optional<dev.kiln.v1.Attribute> text(String text) {
        return Optional.of(message().setStringValue(text).build());
    }

    private static dev.kiln.v1.Attribute.Builder message() {
        return dev.kiln.v1.Attribute.newBuilder();
    }
}
