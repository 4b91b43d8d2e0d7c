package dev.kiln.sdk;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Works out the types that a program leaves for the server to infer, as far as formulas need them. */
final class Types {
    private static final Pattern INTEGER = Pattern.compile("i(\\d+)|index");
    private static final Pattern FLOAT = Pattern.compile("b?f(\\d+)\\w*");
    private static final Pattern VECTOR = Pattern.compile("vector<.*");

    /** The ops whose result is a truth value, an element of their "memref", or else of their last operand's type. */
    private static final Pattern PREDICATE = Pattern.compile("arith\\.cmp[if]|math\\.is.*");

    private static final Pattern ELEMENT = Pattern.compile("(memref|affine)\\.(load|atomic_rmw)");
    private static final Pattern LIKE_OPERAND = Pattern.compile("(arith|math)\\..*");
    private static final List<String> OPERANDS = List.of("true_value", "lhs", "operand", "value", "a");

    private Types() {}

    static Type of(Value value) {
        return find(value)
                .orElseThrow(() -> error("the type of " + value
                        + " is left to the server, so no formula can use it; give it with the builder's result(type)"));
    }

    static Optional<Type> find(Value value) {
        if (value.inferred == null) {
            value.inferred = value.type()
                    .or(() -> value.definingOp().flatMap(Types::ofResult))
                    .orElse(null);
        }
        return Optional.ofNullable(value.inferred);
    }

    private static Optional<Type> ofResult(Op<?> op) {
        String name = op.opName();
        if (ELEMENT.matcher(name).matches()) {
            return operand(op, "memref").map(Type::elementType);
        }
        if (name.equals("arith.constant")) {
            return Optional.ofNullable(op.fields.attributes.get("value"))
                    .flatMap(Attribute::mlirSyntax)
                    .filter(text -> text.contains(":"))
                    .map(text ->
                            Type.mlir(text.substring(text.lastIndexOf(':') + 1).strip()));
        }
        Optional<Type> operand =
                LIKE_OPERAND.matcher(name).matches() || name.startsWith("kiln.checked_") || name.equals("gpu.shuffle")
                        ? OPERANDS.stream()
                                .flatMap(field -> operand(op, field).stream())
                                .findFirst()
                        : Optional.empty();
        return PREDICATE.matcher(name).matches()
                ? operand.filter(type -> !VECTOR.matcher(type.toString()).matches())
                        .map(type -> Type.i1)
                : operand;
    }

    private static Optional<Type> operand(Op<?> op, String field) {
        return op.fields.operands.getOrDefault(field, List.of()).stream()
                .findFirst()
                .flatMap(Types::find);
    }

    static List<Type> of(List<Value> values) {
        return values.stream().map(Types::of).toList();
    }

    /** Signless, or {@code index}. */
    static boolean isInteger(Type type) {
        return INTEGER.matcher(type.toString()).matches();
    }

    static boolean isFloat(Type type) {
        return FLOAT.matcher(type.toString()).matches();
    }

    /** Of an integer or a float. */
    static int width(Type type) {
        return type.equals(Type.index)
                ? Long.SIZE
                : Integer.parseInt(type.toString().replaceFirst("\\D+(\\d+).*", "$1"));
    }

    static void requireSame(String what, List<Type> one, List<Type> other) {
        if (!one.equals(other)) {
            throw error(what + " must have the same types, but they are " + names(one) + " and " + names(other)
                    + "; to(type) converts a value");
        }
    }

    private static Object names(List<Type> types) {
        return types.size() == 1 ? types.get(0) : types;
    }

    /** A mistake of the code that has just called the SDK. */
    static IllegalArgumentException error(String problem) {
        String place = CallSite.describe(CallSite.find());
        return new IllegalArgumentException(
                place.isEmpty() ? problem : place.replaceFirst(" at ", "") + ": " + problem);
    }
}
