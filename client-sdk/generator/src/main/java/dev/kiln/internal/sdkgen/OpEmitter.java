package dev.kiln.internal.sdkgen;

import static javax.lang.model.element.Modifier.ABSTRACT;
import static javax.lang.model.element.Modifier.FINAL;
import static javax.lang.model.element.Modifier.PRIVATE;
import static javax.lang.model.element.Modifier.PROTECTED;
import static javax.lang.model.element.Modifier.PUBLIC;
import static javax.lang.model.element.Modifier.STATIC;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import dev.kiln.internal.sdkgen.Field.Setter;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;

/** Emits an op's class: its typed view, an interface for each stage, and the class behind those. */
final class OpEmitter {
    private final OpModel op;
    private final OpSpec spec;
    private final TypeSpec.Builder stages;

    OpEmitter(OpModel op) {
        this.op = op;
        this.spec = op.spec();
        this.stages = TypeSpec.classBuilder(op.stages())
                .addModifiers(STATIC, FINAL)
                .superclass(generic("AbstractOpBuilder"))
                .addMethod(stagesConstructor());
    }

    TypeSpec emit() {
        TypeSpec.Builder type = TypeSpec.classBuilder(op.className())
                .addJavadoc("$L\n\n$L", op.headline(), Javadoc.paragraphs(spec.getDescription()))
                .addModifiers(PUBLIC, FINAL)
                .superclass(generic("Op"))
                .addSuperinterface(Names.sealedType(op.dialect()))
                .addMethod(MethodSpec.constructorBuilder()
                        .addModifiers(PRIVATE)
                        .addParameter(op.stages(), "stages")
                        .addStatement("super(stages)")
                        .build())
                .addMethod(MethodSpec.methodBuilder("whenAdded")
                        .addAnnotation(Override.class)
                        .addModifiers(PROTECTED)
                        .returns(op.added())
                        .addStatement(op.hasOneResult() ? "return resultsAt(0).get(0)" : "return this")
                        .build());
        ViewEmitter.addTo(type, op);
        for (int i = 0; i < op.required().size(); i++) {
            type.addType(requiredStage(i));
        }
        return type.addType(lastStage()).addType(stages.build()).build();
    }

    private MethodSpec stagesConstructor() {
        MethodSpec.Builder constructor = MethodSpec.constructorBuilder()
                .addStatement(
                        "super($S, /* isolated= */ $L, /* terminator= */ $L)",
                        spec.getName(),
                        spec.getIsolated(),
                        spec.getTerminator());
        for (ValueSpec result : spec.getResultsList()) {
            String kind = switch (result.getArity()) {
                case ARITY_OPTIONAL -> "Optional";
                case ARITY_VARIADIC -> "Variadic";
                default -> "";
            };
            constructor.addStatement("declare$LResult($S)", kind, result.getFixedType());
        }
        return constructor.build();
    }

    private TypeSpec requiredStage(int position) {
        Field field = op.required().get(position);
        TypeSpec.Builder stage = stage(position, "still needs {@code " + field.name() + "}");
        addSetters(stage, field, op.stage(position + 1));
        LaunchSizes.shortForm(op.required(), position)
                .ifPresent(sizes -> addSetters(stage, sizes, op.stage(position + LaunchSizes.AXES.size())));
        return stage.build();
    }

    private TypeSpec lastStage() {
        int position = op.required().size();
        TypeSpec.Builder stage = stage(position, "has all that it needs").addSuperinterface(generic("OpBuilder"));
        op.optional().forEach(field -> addSetters(stage, field, op.stage(position)));
        MethodSpec build = MethodSpec.methodBuilder("build")
                .addAnnotation(Override.class)
                .addModifiers(PUBLIC)
                .returns(op.className())
                .build();
        stages.addMethod(build.toBuilder()
                .addStatement("return new $T(this)", op.className())
                .build());
        return stage.addMethod(build.toBuilder().addModifiers(ABSTRACT).build()).build();
    }

    private TypeSpec.Builder stage(int position, String state) {
        stages.addSuperinterface(op.stage(position));
        return TypeSpec.interfaceBuilder(op.stage(position))
                .addModifiers(PUBLIC)
                .addJavadoc("A builder of {@code $L} that $L.\n", spec.getName(), state);
    }

    private void addSetters(TypeSpec.Builder stage, Field field, ClassName next) {
        for (Setter setter : field.setters()) {
            MethodSpec signature = MethodSpec.methodBuilder(field.javaName())
                    .addModifiers(PUBLIC)
                    .addParameters(setter.parameters())
                    .varargs(setter.varargs())
                    .returns(next)
                    .build();
            stage.addMethod(signature.toBuilder()
                    .addModifiers(ABSTRACT)
                    .addJavadoc("$L\n", field.javadoc())
                    .build());
            stages.addMethod(signature.toBuilder()
                    .addAnnotation(Override.class)
                    .addCode(setter.body())
                    .addStatement("return this")
                    .build());
        }
    }

    private TypeName generic(String sdkClass) {
        return ParameterizedTypeName.get(Names.sdk(sdkClass), op.added());
    }
}
