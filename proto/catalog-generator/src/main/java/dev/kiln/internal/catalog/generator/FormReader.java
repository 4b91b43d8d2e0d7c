package dev.kiln.internal.catalog.generator;

import dev.kiln.internal.catalog.generator.Def.Named;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeForm.Kind;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.EnumCase;
import dev.kiln.internal.v1.EnumSpec;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the attributes and properties of one dialect's ops, and collects the enums that they use. */
final class FormReader {
    private static final Pattern DENSE_ARRAY = Pattern.compile("Dense(Bool|[IF]\\d+)ArrayAttr");
    private static final Pattern ELEMENT_WIDTH = Pattern.compile("(\\d+)-bit signless int(?:eger)? elements.*");
    private static final Pattern CPP_INTEGER = Pattern.compile("u?int(\\d+)_t");
    private static final Pattern BARE_FORMAT = Pattern.compile("\\$\\w+");
    private static final Pattern BRACKETED_FORMAT = Pattern.compile("`<` \\$\\w+ `>`");

    private final Map<String, EnumSpec> enums = new TreeMap<>();
    private final String user;

    /** A reader for the ops of this dialect. */
    FormReader(String user) {
        this.user = user;
    }

    Collection<EnumSpec> enums() {
        return enums.values();
    }

    AttributeSpec read(Named argument, boolean ofConstant) {
        Def def = argument.def();
        boolean optional = isOptional(def);
        // Optional, default-valued and confined forms wrap the definition that tells the kind.
        Def base = def;
        for (; base.has(wrapped(base)); base = base.def(wrapped(base))) {
            optional |= isOptional(base);
        }
        boolean property = base.isA("Property");
        boolean constant = ofConstant && List.of("TypedAttr", "Attribute").contains(storage(base));
        return AttributeSpec.newBuilder()
                .setName(argument.name())
                .setRequired(!optional && !isOptional(base))
                .setSummary(summary(def, base))
                .setForm(constant ? form(Kind.KIND_CONSTANT) : property ? propertyForm(base) : attributeForm(base))
                .setProperty(property)
                .build();
    }

    /** Many of the dialects' own attributes have no summary, and are then called by their name or their C++ class. */
    private static String summary(Def def, Def base) {
        String name = base.has("attrName") ? "#" + base.text("attrName") : storage(base);
        return Stream.of(def.text("summary"), base.text("summary"))
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse(name);
    }

    private static String wrapped(Def def) {
        return def.isA("Property") ? "baseProperty" : "baseAttr";
    }

    private static boolean isOptional(Def def) {
        return def.flag("isOptional") || !def.text("defaultValue").isEmpty();
    }

    private static String storage(Def def) {
        return Def.unqualified(def.text("storageType"));
    }

    private AttributeForm.Builder propertyForm(Def property) {
        if (property.isA("EnumProp")) {
            return integerEnum(property.def("enum"));
        }
        if (property.isA("_cls_UnitProp")) {
            return form(Kind.KIND_UNIT);
        }
        Matcher integer = CPP_INTEGER.matcher(storage(property));
        if (integer.matches()) {
            return form(Kind.KIND_INTEGER).setType("i" + integer.group(1));
        }
        return form(
                switch (storage(property)) {
                    case "bool" -> Kind.KIND_BOOL;
                    case "string" -> Kind.KIND_STRING;
                    default -> Kind.KIND_UNSPECIFIED;
                });
    }

    private AttributeForm.Builder attributeForm(Def attribute) {
        if (attribute.has("baseAttr")) {
            return attributeForm(attribute.def("baseAttr"));
        }
        if (attribute.isA("EnumInfo")) {
            return integerEnum(attribute);
        }
        Matcher denseArray = DENSE_ARRAY.matcher(storage(attribute));
        if (denseArray.matches()) {
            String type = denseArray.group(1).toLowerCase(Locale.ROOT);
            return form(Kind.KIND_DENSE_ARRAY).setType(type.equals("bool") ? "i1" : type);
        }
        String valueType = attribute.has("valueType") ? FixedTypes.of(attribute.def("valueType")) : "";
        return switch (storage(attribute)) {
            case "UnitAttr" -> form(Kind.KIND_UNIT);
            case "BoolAttr" -> form(Kind.KIND_BOOL);
            case "IntegerAttr" ->
                valueType.equals("i1")
                        ? form(Kind.KIND_BOOL)
                        : form(Kind.KIND_INTEGER).setType(valueType);
            case "FloatAttr" -> form(Kind.KIND_FLOAT).setType(valueType);
            case "StringAttr" -> form(Kind.KIND_STRING);
            case "SymbolRefAttr", "FlatSymbolRefAttr" -> form(Kind.KIND_SYMBOL);
            case "TypeAttr" -> form(Kind.KIND_TYPE);
            case "AffineMapAttr" -> form(Kind.KIND_AFFINE_MAP);
            case "IntegerSetAttr" -> form(Kind.KIND_INTEGER_SET);
            case "ArrayAttr" ->
                form(Kind.KIND_ARRAY)
                        .setElement(
                                attribute.has("elementAttr")
                                        ? attributeForm(attribute.def("elementAttr"))
                                        : form(Kind.KIND_UNSPECIFIED));
            case "DenseIntElementsAttr" -> form(Kind.KIND_DENSE_ELEMENTS).setType(elementType(attribute));
            default -> dialectEnum(attribute).orElseGet(() -> form(Kind.KIND_UNSPECIFIED));
        };
    }

    /** Only the summary of an elements attribute has its element type outside C++. */
    private static String elementType(Def attribute) {
        String summary = attribute.text("summary");
        Matcher width = ELEMENT_WIDTH.matcher(summary);
        return width.matches() ? "i" + width.group(1) : summary.startsWith("index ") ? "index" : "";
    }

    private AttributeForm.Builder integerEnum(Def enumInfo) {
        return form(Kind.KIND_ENUM).setEnumName(register(enumInfo)).setType("i" + enumInfo.number("bitwidth"));
    }

    /** The form of a dialect's attribute that holds one enum and nothing else, if this is one. */
    private Optional<AttributeForm.Builder> dialectEnum(Def constraint) {
        for (Def definition : constraint.records().instancesOf("AttrDef")) {
            if (definition.text("cppType").equals(constraint.text("storageType"))
                    && definition.parameterTypes().size() == 1) {
                String parameter = "::" + definition.parameterTypes().get(0).replaceFirst("^::", "");
                return constraint.records().instancesOf("EnumInfo").stream()
                        .filter(enumInfo -> ("::" + enumInfo.text("cppType")).endsWith(parameter))
                        .findFirst()
                        .flatMap(enumInfo -> syntax(definition, enumInfo)
                                .map(syntax -> form(Kind.KIND_ENUM)
                                        .setEnumName(register(enumInfo))
                                        .setEnumSyntax(syntax)));
            }
        }
        return Optional.empty();
    }

    /** Empty where the attribute has a syntax of its own, which the user then writes. */
    private static Optional<String> syntax(Def definition, Def enumInfo) {
        if (enumInfo.isA("BitEnumBase") && !enumInfo.text("separator").equals(",")) {
            return Optional.empty();
        }
        String dialect = definition.def("dialect").text("name");
        String mnemonic = definition.text("mnemonic");
        String format = definition.text("assemblyFormat");
        boolean keywords = enumInfo.defs("enumerants").stream()
                .allMatch(each -> each.text("str").matches("[a-zA-Z_][\\w.]*"));
        String cases = keywords ? "%s" : "\"%s\"";
        if (BARE_FORMAT.matcher(format).matches()) {
            return Optional.of("#" + dialect + "<" + mnemonic + " " + cases + ">");
        }
        return BRACKETED_FORMAT.matcher(format).matches()
                ? Optional.of("#" + dialect + "." + mnemonic + "<" + cases + ">")
                : Optional.empty();
    }

    private String register(Def enumInfo) {
        EnumSpec spec = EnumSpec.newBuilder()
                .setName(enumInfo.text("className"))
                .setDialect(definingDialect(enumInfo))
                .setSummary(enumInfo.text("summary"))
                .setFlags(enumInfo.isA("BitEnumBase"))
                .addAllCases(enumInfo.defs("enumerants").stream()
                        .map(enumerant -> EnumCase.newBuilder()
                                .setName(enumerant.text("str"))
                                .setValue(enumerant.number("value"))
                                .build())
                        .toList())
                .build();
        EnumSpec earlier = enums.putIfAbsent(spec.getName(), spec);
        if (earlier != null && !earlier.equals(spec)) {
            throw new IllegalStateException("one dialect uses two enums called " + spec.getName());
        }
        return spec.getName();
    }

    /** The dialect with the longest C++ namespace that holds the enum's. An enum of no dialect goes to its user. */
    private String definingDialect(Def enumInfo) {
        return enumInfo.records().instancesOf("Dialect").stream()
                .filter(dialect -> namespace(enumInfo).startsWith(namespace(dialect)))
                .max(Comparator.comparingInt(dialect -> namespace(dialect).length()))
                .map(dialect -> dialect.text("name"))
                .filter(name -> !name.equals("builtin"))
                .orElse(user);
    }

    private static String namespace(Def def) {
        return def.text("cppNamespace").replaceFirst("^::", "") + "::";
    }

    private static AttributeForm.Builder form(Kind kind) {
        return AttributeForm.newBuilder().setKind(kind);
    }
}
