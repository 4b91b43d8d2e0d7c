package dev.kiln.internal.sdkgen;

import static javax.lang.model.element.Modifier.ABSTRACT;
import static javax.lang.model.element.Modifier.FINAL;
import static javax.lang.model.element.Modifier.PRIVATE;
import static javax.lang.model.element.Modifier.PUBLIC;
import static javax.lang.model.element.Modifier.SEALED;
import static javax.lang.model.element.Modifier.STATIC;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import com.palantir.javapoet.WildcardTypeName;
import dev.kiln.internal.sdkgen.Field.Setter;
import dev.kiln.internal.v1.AttributeForm.Kind;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Emits what a dialect has once: the class where its builders start, such as {@code Gpu}, and its sealed type. */
final class DialectEmitter {
    /** With more, a call is easier to read with the fields' names. */
    private static final int MOST_POSITIONAL_FIELDS = 3;

    private DialectEmitter() {}

    static TypeSpec emit(String dialect, List<OpModel> ops) {
        TypeSpec.Builder type = TypeSpec.classBuilder(Names.dialectClass(dialect))
                .addJavadoc("Starts a builder for each op of MLIR's {@code $L} dialect.\n", dialect)
                .addModifiers(PUBLIC, FINAL)
                .addMethod(MethodSpec.constructorBuilder().addModifiers(PRIVATE).build());
        for (OpModel op : ops) {
            type.addMethod(factory(op)
                    .addJavadoc("\n$L", Javadoc.paragraphs(op.spec().getDescription()))
                    .returns(op.stage(0))
                    .addStatement("return new $T()", op.stages())
                    .build());
            if (suitsPositionalForm(op)) {
                type.addMethod(positionalFactory(op));
            }
        }
        return type.build();
    }

    static TypeSpec sealedType(String dialect, List<OpModel> ops) {
        return TypeSpec.interfaceBuilder(Names.sealedType(dialect))
                .addJavadoc(
                        "An op of the {@code $L} dialect, for a {@code switch} that the compiler checks.\n", dialect)
                .addModifiers(PUBLIC, SEALED)
                .addPermittedSubclasses(ops.stream().map(OpModel::className).toList())
                .addMethod(MethodSpec.methodBuilder("opName")
                        .addJavadoc("The op's full name.\n")
                        .addModifiers(PUBLIC, ABSTRACT)
                        .returns(String.class)
                        .build())
                .build();
    }

    /** The function from an op's name to a builder of its class, with which programs are read. */
    static TypeSpec blanks(String dialect, List<OpModel> ops) {
        TypeName found = ParameterizedTypeName.get(
                ClassName.get(Optional.class),
                ParameterizedTypeName.get(Names.sdk("AbstractOpBuilder"), WildcardTypeName.subtypeOf(Object.class)));
        MethodSpec.Builder apply = MethodSpec.methodBuilder("apply")
                .addAnnotation(Override.class)
                .addModifiers(PUBLIC)
                .addParameter(String.class, "name")
                .returns(found)
                .beginControlFlow("switch (name)");
        ops.forEach(op -> apply.addStatement(
                "case $S: return $T.of(new $T())", op.spec().getName(), Optional.class, op.stages()));
        return TypeSpec.classBuilder(Names.blanks(dialect))
                .addModifiers(FINAL)
                .addSuperinterface(
                        ParameterizedTypeName.get(ClassName.get(Function.class), ClassName.get(String.class), found))
                .addMethod(apply.addStatement("default: return $T.empty()", Optional.class)
                        .endControlFlow()
                        .build())
                .build();
    }

    private static MethodSpec.Builder factory(OpModel op) {
        return MethodSpec.methodBuilder(Names.factory(op.mnemonic()))
                .addModifiers(PUBLIC, STATIC)
                .addJavadoc("$L\n", op.headline());
    }

    /** A constant is left out because one overload would silently convert the other kinds of number. */
    private static boolean suitsPositionalForm(OpModel op) {
        return !op.required().isEmpty()
                && op.required().size() <= MOST_POSITIONAL_FIELDS
                && op.spec().getRegionsCount() == 0
                && op.spec().getAttributesList().stream()
                        .noneMatch(attribute -> attribute.getForm().getKind() == Kind.KIND_CONSTANT)
                && op.required().stream()
                        .map(field -> field.setters().get(0))
                        .allMatch((Setter setter) -> setter.parameters().size() == 1 && !setter.varargs());
    }

    /** {@code addf(lhs, rhs)}, for {@code addf().lhs(lhs).rhs(rhs)}. */
    private static MethodSpec positionalFactory(OpModel op) {
        String name = Names.factory(op.mnemonic());
        MethodSpec.Builder method = factory(op)
                .addJavadoc("Short for {@link #$L()} with its required fields.\n", name)
                .returns(op.stage(op.required().size()));
        CodeBlock.Builder chain = CodeBlock.builder().add("return $L()", name);
        for (Field field : op.required()) {
            ParameterSpec parameter = field.setters().get(0).parameters().get(0);
            method.addParameter(parameter);
            chain.add(".$L($N)", field.javaName(), parameter);
        }
        return method.addStatement(chain.build()).build();
    }
}
