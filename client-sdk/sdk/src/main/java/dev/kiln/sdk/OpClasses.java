package dev.kiln.sdk;

import java.lang.reflect.Constructor;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Finds an op's generated class by the op's name, in whichever jar has its dialect. */
final class OpClasses {
    private static final Map<String, Function<String, Optional<AbstractOpBuilder<?>>>> BY_DIALECT =
            new ConcurrentHashMap<>();

    private OpClasses() {}

    /** A builder with no field set, of the op's own class or else of {@link UntypedOp}. */
    static AbstractOpBuilder<?> blank(String name) {
        String dialect = name.substring(0, Math.max(name.indexOf('.'), 0));
        return BY_DIALECT.computeIfAbsent(dialect, OpClasses::load).apply(name).orElseGet(() -> UntypedOp.blank(name));
    }

    @SuppressWarnings("unchecked") // The generator gives every dialect's Blanks this type.
    private static Function<String, Optional<AbstractOpBuilder<?>>> load(String dialect) {
        try {
            Constructor<?> blanks = Class.forName(OpClasses.class.getPackageName() + ".dialect." + dialect + ".Blanks")
                    .getDeclaredConstructor();
            blanks.setAccessible(true);
            return (Function<String, Optional<AbstractOpBuilder<?>>>) blanks.newInstance();
        } catch (ClassNotFoundException e) {
            return name -> Optional.empty();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the classes of the dialect " + dialect + " do not fit this SDK", e);
        }
    }
}
