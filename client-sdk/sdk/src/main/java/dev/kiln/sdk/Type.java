package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Collectors;

/** An MLIR type. Two types are equal when they are spelled alike. */
public final class Type extends Spelled {
    /** A size that is known only at run time, which MLIR writes as {@code ?}. */
    public static final long DYNAMIC = Long.MIN_VALUE;

    public static final Type i1 = mlir("i1");
    public static final Type i8 = mlir("i8");
    public static final Type i16 = mlir("i16");
    public static final Type i32 = mlir("i32");
    public static final Type i64 = mlir("i64");
    public static final Type ui8 = mlir("ui8");
    public static final Type ui16 = mlir("ui16");
    public static final Type ui32 = mlir("ui32");
    public static final Type ui64 = mlir("ui64");
    public static final Type index = mlir("index");
    public static final Type f16 = mlir("f16");
    public static final Type bf16 = mlir("bf16");
    public static final Type f32 = mlir("f32");
    public static final Type f64 = mlir("f64");

    private Type(String syntax) {
        super(syntax);
    }

    /** Any type, in MLIR's syntax, which the server checks: {@code "!llvm.ptr<1>"}. */
    public static Type mlir(String syntax) {
        return new Type(syntax);
    }

    /** A row-major buffer: {@code memref(f32, DYNAMIC, 4)} is {@code memref<?x4xf32>}. */
    public static Type memref(Type element, long... shape) {
        return shaped("memref", element, shape, 0, true);
    }

    /** A value of fixed shape: {@code vector(f32, 4)} is {@code vector<4xf32>}. */
    public static Type vector(Type element, long... shape) {
        return shaped("vector", element, shape, 1, false);
    }

    /** A pair of a real and an imaginary part. */
    public static Type complex(Type part) {
        return new Type("complex<" + requireNonNull(part, "part") + ">");
    }

    /** The type of a function. */
    public static Type function(List<Type> arguments, List<Type> results) {
        return new Type(tuple(arguments) + " -> " + tuple(results));
    }

    private static String tuple(List<Type> types) {
        return List.copyOf(types).stream().map(Type::toString).collect(Collectors.joining(", ", "(", ")"));
    }

    private static Type shaped(String kind, Type element, long[] shape, long least, boolean dynamic) {
        StringBuilder syntax = new StringBuilder(kind).append('<');
        for (long size : shape) {
            String text = size == DYNAMIC ? "?" : Long.toString(size);
            if (size == DYNAMIC ? !dynamic : size < least) {
                throw new IllegalArgumentException("a " + kind + "'s sizes must be " + least + " or more"
                        + (dynamic ? ", or Type.DYNAMIC" : "") + ", but one is " + text);
            }
            syntax.append(text).append('x');
        }
        return new Type(
                syntax.append(requireNonNull(element, "element")).append('>').toString());
    }
}
