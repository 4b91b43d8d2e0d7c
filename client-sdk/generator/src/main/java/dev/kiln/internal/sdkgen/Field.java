package dev.kiln.internal.sdkgen;

import com.palantir.javapoet.ArrayTypeName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.ParameterSpec;
import com.palantir.javapoet.TypeName;
import java.util.List;

/**
 * Something that an op's builder can set, with the overloads that set it.
 *
 * @param name as MLIR has it
 * @param required whether it has a stage of its own
 * @param setters the usual one first
 */
record Field(String name, boolean required, String javadoc, List<Setter> setters) {
    /** One overload: its parameters, of which an array at the end is varargs, and the statements that store them. */
    record Setter(List<ParameterSpec> parameters, CodeBlock body) {
        boolean varargs() {
            return !parameters.isEmpty()
                    && parameters.get(parameters.size() - 1).type() instanceof ArrayTypeName;
        }

        /** A setter of one parameter, whose statement is the base builder's {@code method(key, parameter)}. */
        static Setter of(TypeName type, String field, String method, CodeBlock key) {
            ParameterSpec parameter =
                    ParameterSpec.builder(type, Names.field(field)).build();
            return new Setter(List.of(parameter), CodeBlock.of("$L($L, $N);\n", method, key, parameter));
        }
    }

    String javaName() {
        return Names.field(name);
    }
}
