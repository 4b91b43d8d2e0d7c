package dev.kiln.compiler.program;

import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeForm.Kind;
import dev.kiln.internal.v1.EnumCase;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import dev.kiln.v1.Attribute.ValueCase;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Turns a plain value into the attribute that the catalog says it stands for. */
final class AttributeValues {
    private final Scope scope;
    private final OpSpec op;
    private final String resultType;

    AttributeValues(Scope scope, OpSpec op, String resultType) {
        this.scope = scope;
        this.op = op;
        this.resultType = resultType;
    }

    /** Empty for a unit attribute that is false. */
    Optional<Attribute> convert(AttributeForm form, dev.kiln.v1.Attribute value) {
        boolean isUnit = form.getKind() == Kind.KIND_UNIT || form.getKind() == Kind.KIND_UNSPECIFIED;
        if (isUnit && value.hasBoolValue()) {
            return value.getBoolValue() ? Optional.of(Attribute.unit(scope)) : Optional.empty();
        }
        return Optional.of(make(form, value));
    }

    private Attribute make(AttributeForm form, dev.kiln.v1.Attribute value) {
        if (value.hasMlir()) {
            return parse(value.getMlir());
        }
        return switch (form.getKind()) {
            case KIND_UNIT, KIND_BOOL -> scalar(scope.type("i1"), expect(ValueCase.BOOL_VALUE, value));
            case KIND_INTEGER -> scalar(type(form, "i64"), value);
            case KIND_FLOAT -> scalar(type(form, "f64"), value);
            case KIND_STRING -> Attribute.string(scope, text(value));
            case KIND_SYMBOL -> symbol(text(value));
            case KIND_TYPE -> Attribute.of(Mistake.parseType(scope, text(value)));
            case KIND_AFFINE_MAP -> parseWithin("affine_map", text(value));
            case KIND_INTEGER_SET -> parseWithin("affine_set", text(value));
            case KIND_ENUM -> enumCases(form, text(value));
            case KIND_ARRAY -> array(form.getElement(), value);
            case KIND_DENSE_ARRAY -> denseArray(type(form, "i64"), list(value));
            case KIND_DENSE_ELEMENTS -> denseElements(type(form, "i64"), list(value));
            case KIND_CONSTANT -> constant(value);
            case KIND_UNSPECIFIED, UNRECOGNIZED -> untyped(value);
        };
    }

    private Attribute untyped(dev.kiln.v1.Attribute value) {
        return switch (value.getValueCase()) {
            case BOOL_VALUE -> scalar(scope.type("i1"), value);
            case INT_VALUE -> scalar(scope.type("i64"), value);
            case FLOAT_VALUE -> scalar(scope.type("f64"), value);
            case LIST_VALUE -> array(AttributeForm.getDefaultInstance(), value);
            default -> Attribute.string(scope, text(value));
        };
    }

    private Attribute scalar(Type type, dev.kiln.v1.Attribute value) {
        if (type.isFloat()) {
            double number = value.hasIntValue()
                    ? (double) value.getIntValue()
                    : expect(ValueCase.FLOAT_VALUE, value).getFloatValue();
            return Attribute.floating(type, number);
        }
        if (!type.isScalar()) {
            throw new Mistake("a value of " + type + " must be written in MLIR's syntax, as `mlir`");
        }
        if (value.hasBoolValue() && type.width() == 1) {
            return Attribute.integer(type, value.getBoolValue() ? 1 : 0);
        }
        long number = expect(ValueCase.INT_VALUE, value).getIntValue();
        int width = type.width();
        boolean fitsSigned = width >= Long.SIZE || number >> (width - 1) == number >> (Long.SIZE - 1);
        boolean fitsUnsigned = width >= Long.SIZE || number >>> width == 0;
        if (!(type.isUnsigned() ? fitsUnsigned : fitsSigned || (type.isSignless() && fitsUnsigned))) {
            throw new Mistake(number + " does not fit in " + type);
        }
        return Attribute.integer(type, number);
    }

    private Attribute constant(dev.kiln.v1.Attribute value) {
        if (resultType.isEmpty()) {
            if (value.hasBoolValue()) {
                return untyped(value);
            }
            throw new Mistake("a plain number takes the type of the op's result, so the result needs one");
        }
        Type type = Mistake.parseType(scope, resultType);
        if (!type.isVector()) {
            return scalar(type, value);
        }
        List<dev.kiln.v1.Attribute> elements = value.hasListValue() ? list(value) : List.of(value);
        if (value.hasListValue() && elements.size() != type.elementCount()) {
            throw new Mistake(type + " has " + type.elementCount() + " elements, not " + elements.size());
        }
        return Attribute.denseElements(type, scalars(type.element(), elements));
    }

    private Attribute enumCases(AttributeForm form, String text) {
        EnumSpec spec = Catalog.enumOf(op, form);
        List<EnumCase> cases = Arrays.stream(spec.getFlags() ? text.split("[,|]", -1) : new String[] {text})
                .map(name -> enumCase(spec, name.strip()))
                .toList();
        if (form.getEnumSyntax().isEmpty()) {
            long bits = cases.stream().mapToLong(EnumCase::getValue).reduce(0, (a, b) -> a | b);
            return Attribute.integer(type(form, "i64"), bits);
        }
        String names = cases.stream().map(EnumCase::getName).collect(Collectors.joining(","));
        return parse(form.getEnumSyntax().replace("%s", names));
    }

    private static EnumCase enumCase(EnumSpec spec, String name) {
        return spec.getCasesList().stream()
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new Mistake("'" + name + "' is not one of "
                        + spec.getCasesList().stream().map(EnumCase::getName).collect(Collectors.joining(", "))));
    }

    private Attribute symbol(String text) {
        List<String> path = Arrays.stream(text.split("::", -1))
                .map(name -> name.startsWith("@") ? name.substring(1) : name)
                .toList();
        if (path.contains("")) {
            throw new Mistake("'" + text + "' is not a symbol path, such as kernels::saxpy");
        }
        return Attribute.symbol(scope, path);
    }

    private Attribute array(AttributeForm element, dev.kiln.v1.Attribute value) {
        return Attribute.array(
                scope, list(value).stream().map(each -> make(element, each)).toList());
    }

    /** The numbers are checked, and then printed by MLIR, so none of the caller's text reaches the parser. */
    private Attribute denseArray(Type element, List<dev.kiln.v1.Attribute> values) {
        String numbers = scalars(element, values).stream()
                .map(number -> number.toString().replaceFirst(" : .*", ""))
                .collect(Collectors.joining(", "));
        return parse("array<" + element + (values.isEmpty() ? "" : ": " + numbers) + ">");
    }

    private Attribute denseElements(Type element, List<dev.kiln.v1.Attribute> values) {
        return Attribute.denseElements(
                scope.type("tensor<" + values.size() + "x" + element + ">"), scalars(element, values));
    }

    private List<Attribute> scalars(Type type, List<dev.kiln.v1.Attribute> values) {
        return values.stream().map(each -> scalar(type, each)).toList();
    }

    private Attribute parseWithin(String keyword, String text) {
        return parse(text.startsWith(keyword + "<") ? text : keyword + "<" + text + ">");
    }

    private Attribute parse(String text) {
        return Mistake.about("'" + text + "' does not parse", () -> scope.attribute(text));
    }

    private Type type(AttributeForm form, String otherwise) {
        return scope.type(form.getType().isEmpty() ? otherwise : form.getType());
    }

    private static String text(dev.kiln.v1.Attribute value) {
        return expect(ValueCase.STRING_VALUE, value).getStringValue();
    }

    private static List<dev.kiln.v1.Attribute> list(dev.kiln.v1.Attribute value) {
        return expect(ValueCase.LIST_VALUE, value).getListValue().getValuesList();
    }

    private static dev.kiln.v1.Attribute expect(ValueCase wanted, dev.kiln.v1.Attribute value) {
        if (value.getValueCase() != wanted) {
            String given = value.getValueCase() == ValueCase.VALUE_NOT_SET
                    ? "nothing"
                    : value.getValueCase().name();
            throw new Mistake(("expected " + wanted + ", but got " + given).toLowerCase(Locale.ROOT));
        }
        return value;
    }
}
