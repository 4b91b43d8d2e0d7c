package dev.kiln.internal.sdkgen;

import static dev.kiln.internal.sdkgen.Names.ATTRIBUTE;
import static dev.kiln.internal.sdkgen.Names.BLOCK;
import static dev.kiln.internal.sdkgen.Names.TYPE;
import static dev.kiln.internal.sdkgen.Names.VALUE;

import com.palantir.javapoet.ArrayTypeName;
import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.sdkgen.Field.Setter;
import dev.kiln.internal.v1.Arity;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeForm.Kind;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.PartSpec;
import dev.kiln.internal.v1.ValueSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** One small function for each kind of field, from the catalog's description to Java's setters. */
final class Fields {
    private Fields() {}

    static Field operand(ValueSpec operand) {
        String name = operand.getName();
        CodeBlock key = CodeBlock.of("$S", name);
        List<Setter> setters = switch (operand.getArity()) {
            case ARITY_NESTED -> List.of(Setter.of(listOf(listOf(VALUE)), name, "setOperandGroups", key));
            case ARITY_VARIADIC -> several(VALUE, name, "setOperands", key);
            default -> List.of(Setter.of(VALUE, name, "setOperands", key));
        };
        return new Field(
                name,
                operand.getArity() == Arity.ARITY_ONE,
                describe("Sets the operand", name, operand.getSummary()),
                setters);
    }

    static Field result(OpSpec op, int position) {
        ValueSpec result = op.getResults(position);
        String name = result.getName();
        CodeBlock key = key(position, name);
        Setter typed = Setter.of(TYPE, name, "setResults", key);
        if (result.getArity() == Arity.ARITY_VARIADIC) {
            String javadoc = describe("Gives the types of the results", name, result.getSummary());
            return new Field(name, false, javadoc, several(TYPE, name, "setResults", key));
        }
        if (result.getArity() == Arity.ARITY_OPTIONAL) {
            Setter bare = new Setter(List.of(), CodeBlock.of("requestResult($L);\n", key));
            return new Field(
                    name,
                    false,
                    describe("Asks for the optional result", name, result.getSummary()),
                    result.getFixedType().isEmpty() ? List.of(typed) : List.of(bare, typed));
        }
        if (result.getArity() != Arity.ARITY_ONE) {
            throw new IllegalStateException(op.getName() + ": no Java form for the result " + name);
        }
        boolean known = op.getInfersResults() || !result.getFixedType().isEmpty();
        String javadoc = describe("Gives the type of the result", name, result.getSummary());
        return new Field(
                name, !known, known ? javadoc + " The server works it out otherwise." : javadoc, List.of(typed));
    }

    static Field attribute(OpSpec op, AttributeSpec attribute) {
        String name = attribute.getName();
        CodeBlock key = CodeBlock.of("$S", name);
        List<Setter> setters = new ArrayList<>();
        AttributeForm form = attribute.getForm();
        if (form.getKind() == Kind.KIND_UNIT) {
            setters.add(new Setter(List.of(), CodeBlock.of("setAttribute($L, true);\n", key)));
        } else {
            boolean flags =
                    form.getKind() == Kind.KIND_ENUM && Catalog.enumOf(op, form).getFlags();
            for (TypeName type : plainTypes(op, form)) {
                setters.add(Setter.of(type, name, flags ? "setFlags" : "setAttribute", key));
            }
            setters.add(Setter.of(ATTRIBUTE, name, "setAttribute", key));
        }
        return new Field(
                name, attribute.getRequired(), describe("Sets the attribute", name, attribute.getSummary()), setters);
    }

    static Field region(PartSpec region, int position) {
        String name = region.getName();
        TypeName body = ParameterizedTypeName.get(ClassName.get(Consumer.class), BLOCK);
        return new Field(
                name,
                !region.getVariadic() && !region.getMayBeEmpty(),
                "Gives the code that fills {@code " + name + "}. It runs when the op is added to a block.",
                List.of(Setter.of(
                        region.getVariadic() ? listOf(body) : body, name, "setRegions", key(position, name))));
    }

    static Field successor(PartSpec successor, int position) {
        String name = successor.getName();
        CodeBlock key = key(position, name);
        return new Field(
                name,
                !successor.getVariadic(),
                "Sets the successor {@code " + name + "}.",
                successor.getVariadic()
                        ? several(BLOCK, name, "setSuccessors", key)
                        : List.of(Setter.of(BLOCK, name, "setSuccessors", key)));
    }

    static TypeName listOf(TypeName element) {
        return ParameterizedTypeName.get(ClassName.get(List.class), element);
    }

    /** The Java types, other than {@code Attribute}, in which a user can give an attribute. */
    static List<TypeName> plainTypes(OpSpec op, AttributeForm form) {
        return switch (form.getKind()) {
            case KIND_BOOL -> List.of(TypeName.BOOLEAN);
            case KIND_INTEGER -> List.of(TypeName.LONG);
            case KIND_FLOAT -> List.of(TypeName.DOUBLE);
            case KIND_CONSTANT -> List.of(TypeName.LONG, TypeName.DOUBLE, TypeName.BOOLEAN);
            case KIND_STRING -> List.of(ClassName.get(String.class));
            case KIND_SYMBOL -> List.of(Names.sdk("Symbol"));
            case KIND_TYPE -> List.of(TYPE);
            case KIND_AFFINE_MAP -> List.of(Names.sdk("AffineMap"));
            case KIND_INTEGER_SET -> List.of(Names.sdk("IntegerSet"));
            case KIND_ENUM -> {
                EnumSpec spec = Catalog.enumOf(op, form);
                ClassName type = Names.enumClass(spec);
                yield List.of(spec.getFlags() ? ArrayTypeName.of(type) : type);
            }
            case KIND_DENSE_ARRAY, KIND_DENSE_ELEMENTS -> List.of(ArrayTypeName.of(primitive(form.getType())));
            case KIND_ARRAY -> {
                // Not Attribute..., since one Attribute would then be both an element and the whole array.
                List<TypeName> elements = plainTypes(op, form.getElement());
                yield List.of(elements.isEmpty() ? listOf(ATTRIBUTE) : ArrayTypeName.of(elements.get(0)));
            }
            case KIND_UNIT, KIND_UNSPECIFIED -> List.of();
            case UNRECOGNIZED -> throw new IllegalStateException(op.getName() + ": an unknown kind of attribute");
        };
    }

    private static TypeName primitive(String mlirType) {
        return mlirType.equals("i1") ? TypeName.BOOLEAN : mlirType.startsWith("f") ? TypeName.DOUBLE : TypeName.LONG;
    }

    private static List<Setter> several(TypeName element, String name, String method, CodeBlock key) {
        return List.of(
                Setter.of(ArrayTypeName.of(element), name, method, key), Setter.of(listOf(element), name, method, key));
    }

    private static CodeBlock key(int position, String name) {
        return CodeBlock.of("$L, $S", position, name);
    }

    static String describe(String action, String name, String summary) {
        String allowed = Javadoc.phrase(summary);
        return action + " {@code " + name + "}" + (allowed.isEmpty() ? "." : ": " + allowed + ".");
    }
}
