package dev.kiln.internal.sdkgen;

import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.ParameterSpec;
import com.palantir.javapoet.TypeName;
import dev.kiln.internal.sdkgen.Field.Setter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The short forms {@code grid(x)} and {@code block(x, y)}, for ops that need three sizes in a row. */
final class LaunchSizes {
    static final List<String> AXES = List.of("X", "Y", "Z");

    private LaunchSizes() {}

    /** A field that sets all three sizes, if those at {@code position} are "gridSizeX" to "gridSizeZ" or the like. */
    static Optional<Field> shortForm(List<Field> required, int position) {
        String prefix = required.get(position).name().replaceFirst("SizeX$", "");
        List<String> names = AXES.stream().map(axis -> prefix + "Size" + axis).toList();
        if (!required.stream()
                .skip(position)
                .limit(AXES.size())
                .map(Field::name)
                .toList()
                .equals(names)) {
            return Optional.empty();
        }
        List<Setter> setters = new ArrayList<>();
        for (TypeName type : List.of(Names.VALUE, TypeName.LONG)) {
            for (int given = 1; given <= AXES.size(); given++) {
                setters.add(setter(names, type, given));
            }
        }
        String javadoc = "Sets the " + prefix + "'s three sizes, as {@code index} values. A size left out is 1.";
        return Optional.of(new Field(prefix, true, javadoc, setters));
    }

    private static Setter setter(List<String> names, TypeName type, int given) {
        List<ParameterSpec> parameters = new ArrayList<>();
        CodeBlock.Builder body = CodeBlock.builder();
        for (int i = 0; i < names.size(); i++) {
            String axis = AXES.get(i).toLowerCase(Locale.ROOT);
            if (i < given) {
                parameters.add(ParameterSpec.builder(type, axis).build());
            }
            String method = i < given && !type.isPrimitive() ? "setOperands" : "setIndexOperand";
            body.addStatement("$L($S, $L)", method, names.get(i), i < given ? axis : "1");
        }
        return new Setter(parameters, body.build());
    }
}
