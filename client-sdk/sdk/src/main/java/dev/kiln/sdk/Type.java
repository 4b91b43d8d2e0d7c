package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An MLIR type. Two types are equal when they are spelled alike. */
public final class Type extends Spelled {
    /** A size that is known only at run time, which MLIR writes as {@code ?}. */
    public static final long DYNAMIC = Long.MIN_VALUE;

    public static final Type i1 = mlir("i1");
    public static final Type i8 = mlir("i8");
    public static final Type i16 = mlir("i16");
    public static final Type i32 = mlir("i32");
    public static final Type i64 = mlir("i64");
    public static final Type i128 = mlir("i128");
    public static final Type ui8 = mlir("ui8");
    public static final Type ui16 = mlir("ui16");
    public static final Type ui32 = mlir("ui32");
    public static final Type ui64 = mlir("ui64");
    public static final Type index = mlir("index");
    public static final Type f8E5M2 = mlir("f8E5M2");
    public static final Type f8E4M3FN = mlir("f8E4M3FN");
    public static final Type f16 = mlir("f16");
    public static final Type bf16 = mlir("bf16");
    public static final Type f32 = mlir("f32");
    public static final Type f64 = mlir("f64");

    /** What orders asynchronous {@code gpu} ops. */
    public static final Type gpuAsyncToken = mlir("!gpu.async.token");

    /** A pointer of the {@code llvm} dialect, in the default address space. */
    public static final Type llvmPointer = mlir("!llvm.ptr");

    private static final Pattern SIZE = Pattern.compile("\\d+|\\?");
    private static final Pattern SHAPED = Pattern.compile("(memref|tensor|vector)<((?:(?:\\d+|\\?)x)*+)([^*\\[].*)>");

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

    /** An immutable array: {@code tensor(f32, DYNAMIC, 4)} is {@code tensor<?x4xf32>}. */
    public static Type tensor(Type element, long... shape) {
        return shaped("tensor", element, shape, 0, true);
    }

    /** A signless integer of any width. */
    public static Type integer(int bits) {
        if (bits < 0) {
            throw new IllegalArgumentException("an integer cannot have " + bits + " bits");
        }
        return new Type("i" + bits);
    }

    /** A pair of a real and an imaginary part. */
    public static Type complex(Type part) {
        return new Type("complex<" + requireNonNull(part, "part") + ">");
    }

    /** The type of a function. */
    public static Type function(List<Type> arguments, List<Type> results) {
        return new Type(tuple(arguments) + " -> " + tuple(results));
    }

    /** A memref type with this layout, in elements. Any of the numbers may be {@link #DYNAMIC}. */
    public Type withStrides(long offset, long... strides) {
        if (strides.length != shape().length) {
            throw new IllegalArgumentException(this + " cannot have " + strides.length + " strides");
        }
        List<String> steps = Arrays.stream(strides).mapToObj(Type::number).toList();
        return withSuffix("strided<" + steps + ", offset: " + number(offset) + ">", true);
    }

    /** A memref type in a block's shared memory. Give any strides first. */
    public Type inWorkgroupMemory() {
        return inMemorySpace(Attribute.mlir("#gpu.address_space<workgroup>"));
    }

    /** A memref type in this memory space. Give any strides first. */
    public Type inMemorySpace(Attribute space) {
        return withSuffix(requireNonNull(space, "space").toString(), false);
    }

    /** The sizes of a ranked memref, tensor or vector type, with {@link #DYNAMIC} for each that is unknown. */
    public long[] shape() {
        return SIZE.matcher(parts().group(2))
                .results()
                .mapToLong(size -> size.group().equals("?") ? DYNAMIC : Long.parseLong(size.group()))
                .toArray();
    }

    /** The element type of a ranked memref, tensor or vector type. */
    public Type elementType() {
        String rest = parts().group(3);
        int end = 0;
        for (int depth = 0; end < rest.length() && (depth > 0 || rest.charAt(end) != ','); end++) {
            boolean arrow = end > 0 && rest.startsWith("->", end - 1);
            depth += "<([{".indexOf(rest.charAt(end)) >= 0
                    ? 1
                    : ">)]}".indexOf(rest.charAt(end)) >= 0 && !arrow ? -1 : 0;
        }
        return new Type(rest.substring(0, end));
    }

    private Matcher parts() {
        Matcher parts = SHAPED.matcher(toString());
        if (!parts.matches()) {
            throw new IllegalStateException(this + " is not a memref, tensor or vector type with a plain shape");
        }
        return parts;
    }

    private Type withSuffix(String suffix, boolean first) {
        Matcher parts = parts();
        if (!parts.group(1).equals("memref")
                || (first && !parts.group(3).equals(elementType().toString()))) {
            throw new IllegalStateException(this + " cannot take " + suffix);
        }
        return new Type(toString().substring(0, parts.end(3)) + ", " + suffix + ">");
    }

    private static String number(long size) {
        return size == DYNAMIC ? "?" : Long.toString(size);
    }

    private static Type shaped(String kind, Type element, long[] shape, long least, boolean dynamic) {
        StringBuilder syntax = new StringBuilder(kind).append('<');
        for (long size : shape) {
            String text = number(size);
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
