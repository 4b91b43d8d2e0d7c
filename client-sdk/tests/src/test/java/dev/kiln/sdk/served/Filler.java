package dev.kiln.sdk.served;

import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.Type.vector;

import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.sdk.AffineExpr;
import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.IntegerSet;
import dev.kiln.sdk.Op;
import dev.kiln.sdk.OpBuilder;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Walks one op's generated stages by reflection, and sets its fields to values of the right kinds. */
final class Filler {
    private static final Set<String> NOT_FIELDS = Set.of("build", "grid", "block");

    /** By a word of its summary, a value for each required attribute that only MLIR's syntax can write. */
    private static final Map<String, String> SYNTAX = Map.ofEntries(
            Map.entry("variadicity", "#irdl<variadicity_array[]>"),
            Map.entry("MMA operation shape", "#nvvm.shape<m = 16, n = 8, k = 16>"),
            Map.entry("ldmatrix", "#nvvm.ld_st_matrix_shape<m = 8, n = 8>"),
            Map.entry("alias scope", "#llvm.alias_scope<id = \"s\", domain = <id = \"d\">>"),
            Map.entry("scheduling barriers", "#amdgpu<sched_barrier_opt<none>>"),
            Map.entry("constant vector/tensor", "dense<1> : tensor<i32>"),
            Map.entry("dictionary", "{}"),
            Map.entry("blocktag", "#llvm.blocktag<id = 1>"),
            Map.entry("blockaddress", "#llvm.blockaddress<function = @f, tag = <id = 1>>"),
            Map.entry("di_local_variable", "#llvm.di_local_variable<scope = #llvm.di_file<\"f\" in \"d\">>"),
            Map.entry("di_label", "#llvm.di_label<scope = #llvm.di_file<\"f\" in \"d\">>"),
            Map.entry("encoder", "#sparse_tensor.encoding<{map = (i) -> (i : dense)}>"));

    private final OpSpec spec;
    private final Block block;
    private final boolean everyField;

    /** Without {@code everyField}, it leaves out the optional attributes that only MLIR's syntax can write. */
    Filler(OpSpec spec, Block block, boolean everyField) {
        this.spec = spec;
        this.block = block;
        this.everyField = everyField;
    }

    /** Whether a Java method is the one for a field of this name in MLIR. */
    static boolean isFor(String javaName, String mlirName) {
        return javaName.matches("(?i)" + mlirName.replace("_", "") + "(Value)?");
    }

    Op<?> build(Class<?> view) {
        try {
            Method start = view.getMethod("builder");
            Object builder = start.invoke(null);
            for (Class<?> stage = start.getReturnType(), next = stage; ; stage = next) {
                for (Method setter : oneSetterPerField(stage)) {
                    if (everyField
                            || attribute(setter)
                                    .filter(each -> !each.getRequired() && opaque(each.getForm()))
                                    .isEmpty()) {
                        setter.invoke(
                                builder,
                                Arrays.stream(setter.getGenericParameterTypes())
                                        .map(type -> sample(type, setter))
                                        .toArray());
                    }
                    next = setter.getReturnType();
                }
                if (OpBuilder.class.isAssignableFrom(stage)) {
                    return ((OpBuilder<?>) builder).build();
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(spec.getName(), e);
        }
    }

    private static boolean opaque(AttributeForm form) {
        return form.getKind() == AttributeForm.Kind.KIND_UNSPECIFIED;
    }

    /** Prefers the plain overloads, which have more to convert. */
    private static List<Method> oneSetterPerField(Class<?> stage) {
        Map<String, Method> setters = new TreeMap<>();
        Arrays.stream(stage.getDeclaredMethods())
                .filter(method -> !NOT_FIELDS.contains(method.getName()))
                .sorted(Comparator.comparing((Method method) ->
                                List.of(method.getParameterTypes()).contains(Attribute.class))
                        .thenComparing(
                                method -> !List.of(method.getParameterTypes()).contains(long.class))
                        .thenComparing(Method::toString))
                .forEach(method -> setters.putIfAbsent(method.getName(), method));
        return List.copyOf(setters.values());
    }

    private Object sample(java.lang.reflect.Type type, Method setter) {
        if (type instanceof ParameterizedType generic) {
            Consumer<Block> emptyBody = _ -> {};
            return generic.getRawType() == List.class
                    ? List.of(sample(generic.getActualTypeArguments()[0], setter))
                    : emptyBody;
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isArray()) {
            Object array = Array.newInstance(plain.componentType(), 1);
            Array.set(array, 0, sample(plain.componentType(), setter));
            return array;
        }
        if (plain.isEnum()) {
            return plain.getEnumConstants()[plain.getEnumConstants().length - 1];
        }
        if (plain == Value.class) {
            return block.addArgument(typeOf(spec.getOperandsList(), setter));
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
                        typeOf(spec.getResultsList(), setter),
                        Symbol.class,
                        Symbol.of("name"),
                        AffineMap.class,
                        AffineMap.identity(1),
                        IntegerSet.class,
                        IntegerSet.of(1, 0, AffineExpr.d(0).atLeast(AffineExpr.constant(0))),
                        Attribute.class,
                        syntax(setter))
                .get(plain);
    }

    private Attribute syntax(Method setter) {
        String about = attribute(setter)
                .map(each -> each.getName() + " " + each.getSummary())
                .orElse("");
        return Attribute.mlir(SYNTAX.entrySet().stream()
                .filter(entry -> about.contains(entry.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse("1 : i32"));
    }

    private Optional<AttributeSpec> attribute(Method setter) {
        return spec.getAttributesList().stream()
                .filter(each -> isFor(setter.getName(), each.getName()))
                .findFirst();
    }

    private static Type typeOf(List<ValueSpec> fields, Method setter) {
        ValueSpec field = fields.stream()
                .filter(each -> isFor(setter.getName(), each.getName()))
                .findFirst()
                .orElse(ValueSpec.getDefaultInstance());
        if (!field.getFixedType().isEmpty()) {
            return Type.mlir(field.getFixedType());
        }
        return switch (field.getTypeClass()) {
            case "MemRefType", "BaseMemRefType" -> memref(i32, 4);
            case "VectorType" -> vector(i32, 4);
            case "ShapedType", "TensorType", "RankedTensorType" -> Type.tensor(i32, 4);
            case "FunctionType" -> Type.function(List.of(), List.of());
            default -> i32;
        };
    }
}
