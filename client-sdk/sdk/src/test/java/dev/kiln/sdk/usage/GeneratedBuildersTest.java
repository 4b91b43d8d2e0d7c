package dev.kiln.sdk.usage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.OpBuilder;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.v1.Operation;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Calls a setter of every field of every op, and looks for each field of the catalog in the message. */
class GeneratedBuildersTest {
    private static final Set<String> NOT_FIELDS = Set.of("build", "grid", "block");

    static Stream<String> dialects() {
        return Catalog.dialects().stream();
    }

    @ParameterizedTest
    @MethodSource("dialects")
    void builders_allFieldsSet_sendEveryFieldOfTheCatalog(String dialect) throws ClassNotFoundException {
        String simpleName = dialect.equals("math")
                ? "MathOps"
                : dialect.substring(0, 1).toUpperCase(Locale.ROOT) + dialect.substring(1);
        List<String> built = new ArrayList<>();
        for (Method factory : Class.forName("dev.kiln.sdk.dialect." + dialect + "." + simpleName)
                .getDeclaredMethods()) {
            if (factory.getParameterCount() == 0) {
                Operation op = Programs.entry(Programs.function(f -> f.add(fill(factory, f))))
                        .getOperations(0);
                OpSpec spec = Catalog.op(op.getName()).orElseThrow();
                assertThat(op.getOperandsMap().keySet())
                        .containsExactlyInAnyOrderElementsOf(spec.getOperandsList().stream()
                                .map(ValueSpec::getName)
                                .toList());
                assertThat(op.getAttributesMap().keySet())
                        .containsExactlyInAnyOrderElementsOf(spec.getAttributesList().stream()
                                .map(AttributeSpec::getName)
                                .toList());
                assertThat(List.of(op.getResultsCount(), op.getRegionsCount(), op.getSuccessorsCount()))
                        .as(op.getName())
                        .containsExactly(spec.getResultsCount(), spec.getRegionsCount(), spec.getSuccessorsCount());
                built.add(op.getName());
            }
        }
        assertThat(built).containsExactlyInAnyOrderElementsOf(Catalog.opNames(dialect));
    }

    private static OpBuilder<?> fill(Method factory, Block block) {
        try {
            Object builder = factory.invoke(null);
            Class<?> stage = factory.getReturnType();
            while (true) {
                Class<?> next = stage;
                for (Method setter : oneSetterPerField(stage)) {
                    setter.invoke(
                            builder,
                            Arrays.stream(setter.getGenericParameterTypes())
                                    .map(type -> sample(type, block))
                                    .toArray());
                    next = setter.getReturnType();
                }
                if (OpBuilder.class.isAssignableFrom(stage)) {
                    return (OpBuilder<?>) builder;
                }
                stage = next;
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(factory.toString(), e);
        }
    }

    /** Prefers the plain overloads, which have more to convert. */
    private static List<Method> oneSetterPerField(Class<?> stage) {
        Map<String, Method> setters = new TreeMap<>();
        Arrays.stream(stage.getDeclaredMethods())
                .filter(method -> !NOT_FIELDS.contains(method.getName()))
                .sorted(Comparator.comparing((Method method) ->
                                List.of(method.getParameterTypes()).contains(Attribute.class))
                        .thenComparing(Method::toString))
                .forEach(method -> setters.putIfAbsent(method.getName(), method));
        return List.copyOf(setters.values());
    }

    private static Object sample(java.lang.reflect.Type type, Block block) {
        if (type instanceof ParameterizedType generic) {
            Consumer<Block> emptyBody = body -> {};
            return generic.getRawType() == List.class
                    ? List.of(sample(generic.getActualTypeArguments()[0], block))
                    : emptyBody;
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isArray()) {
            Object array = Array.newInstance(plain.componentType(), 1);
            Array.set(array, 0, sample(plain.componentType(), block));
            return array;
        }
        if (plain.isEnum()) {
            return plain.getEnumConstants()[0];
        }
        if (plain == Value.class) {
            return block.addArgument(Type.index);
        }
        if (plain == Block.class) {
            return block.newBlock();
        }
        return Map.<Class<?>, Object>of(
                        long.class,
                        1L,
                        double.class,
                        1.0,
                        boolean.class,
                        true,
                        String.class,
                        "text",
                        Type.class,
                        Type.index,
                        Symbol.class,
                        Symbol.of("name"),
                        AffineMap.class,
                        AffineMap.identity(1),
                        Attribute.class,
                        Attribute.mlir("unit"))
                .get(plain);
    }
}
