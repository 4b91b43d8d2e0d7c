package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.internal.Elements;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.TensorCodec;
import dev.kiln.internal.TensorCodec.Dense;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An immutable, row-major array of numbers: a scalar, a vector, or the contents of a memref.
 *
 * <p>{@code of} copies a Java array into a tensor of one dimension, and {@link #withShape} gives it others. A complex
 * element is two numbers, real then imaginary. Reading into a Java type that could lose a value is an {@link
 * IllegalStateException}.
 */
public final class Tensor extends Argument {
    /** The largest array that a JVM allocates. */
    static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    private final Dense dense;

    private Tensor(Dense dense) {
        this.dense = dense;
    }

    /** Elements of {@code f32}. */
    public static Tensor of(float[] values) {
        return filled(Scalar.F32, values.length, to -> to.asFloatBuffer().put(values));
    }

    /** Elements of {@code f64}. */
    public static Tensor of(double[] values) {
        return filled(Scalar.F64, values.length, to -> to.asDoubleBuffer().put(values));
    }

    /** Elements of {@code i8}. */
    public static Tensor of(byte[] values) {
        return filled(Scalar.I8, values.length, to -> to.put(values));
    }

    /** Elements of {@code i16}. */
    public static Tensor of(short[] values) {
        return filled(Scalar.I16, values.length, to -> to.asShortBuffer().put(values));
    }

    /** Elements of {@code i32}. */
    public static Tensor of(int[] values) {
        return filled(Scalar.I32, values.length, to -> to.asIntBuffer().put(values));
    }

    /** Elements of {@code i64}. */
    public static Tensor of(long[] values) {
        return filled(Scalar.I64, values.length, to -> to.asLongBuffer().put(values));
    }

    /** Elements of {@code i1}. */
    public static Tensor of(boolean[] values) {
        return filled(Scalar.I1, values.length, to -> {
            for (boolean value : values) {
                to.put((byte) (value ? 1 : 0));
            }
        });
    }

    /** Elements of any floating-point or complex type, rounded to the nearest. A value that overflows is refused. */
    public static Tensor of(Type elementType, double[] values) {
        Scalar type = scalarOf(elementType);
        require(Elements.isFloating(type), elementType + " takes integers, not doubles");
        require(values.length % Elements.parts(type) == 0, elementType + " takes pairs, not " + values.length);
        return filled(type, values.length / Elements.parts(type), to -> {
            for (int i = 0; i < values.length; i++) {
                if (!Elements.fitsFloat(type, values[i])) {
                    throw outOfRange(i, values[i], elementType);
                }
                Elements.putFloat(type, to, values[i]);
            }
        });
    }

    /** Elements of any integer type or of {@code index}. A value that does not fit is refused. */
    public static Tensor of(Type elementType, long[] values) {
        Scalar type = scalarOf(elementType);
        require(!Elements.isFloating(type), elementType + " takes doubles, not integers");
        return filled(type, values.length, to -> {
            for (int i = 0; i < values.length; i++) {
                if (!Elements.fitsInt(type, values[i])) {
                    throw outOfRange(i, values[i], elementType);
                }
                Elements.putInt(type, to, values[i]);
            }
        });
    }

    /** The same, for values of up to 128 bits. */
    public static Tensor of(Type elementType, BigInteger[] values) {
        Scalar type = scalarOf(elementType);
        require(!Elements.isFloating(type), elementType + " takes doubles, not integers");
        return filled(type, values.length, to -> {
            for (int i = 0; i < values.length; i++) {
                if (!Elements.fitsExact(type, values[i])) {
                    throw outOfRange(i, values[i], elementType);
                }
                Elements.putExact(type, to, values[i]);
            }
        });
    }

    /** Elements of any type, from the little-endian bytes that remain in a buffer. Its position does not move. */
    public static Tensor ofBytes(Type elementType, ByteBuffer bytes) {
        Scalar type = scalarOf(elementType);
        return forProto(dev.kiln.v1.Tensor.newBuilder()
                .setElementType(type.mlirName())
                .addShape(bytes.remaining() / type.bytes())
                .setData(ByteString.copyFrom(bytes.duplicate()))
                .build());
    }

    /** A number with no shape, of a floating-point type. */
    public static Tensor scalar(Type type, double value) {
        return of(type, new double[] {value}).withShape();
    }

    /** A number with no shape, of any type that is not complex. */
    public static Tensor scalar(Type type, long value) {
        return Elements.isFloating(scalarOf(type))
                ? scalar(type, (double) value)
                : of(type, new long[] {value}).withShape();
    }

    /** The tensor that a message of the API holds, as bytes or as plain values. */
    public static Tensor forProto(dev.kiln.v1.Tensor proto) {
        try {
            return new Tensor(TensorCodec.decode(requireNonNull(proto, "proto"), "tensor"));
        } catch (Failure e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    /** The same elements, not copied, in a shape that holds as many. With no sizes, it is a scalar. */
    public Tensor withShape(long... shape) {
        List<Long> sizes = Arrays.stream(shape).boxed().toList();
        try {
            require(
                    TensorCodec.byteSize(dense.type(), sizes, "tensor")
                            == dense.data().size(),
                    "the shape " + sizes + " does not hold the " + size() + " elements of " + this);
        } catch (Failure e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        return new Tensor(new Dense(dense.type(), sizes, dense.data()));
    }

    /**
     * The same numbers and shape in another element type. Floating-point numbers are rounded to the nearest, which may be 0.
     *
     * @throws IllegalArgumentException that names the first element that would lose more than that: one out of range,
     *     an integer that would be rounded, a fraction, or an imaginary part
     */
    public Tensor as(Type elementType) {
        Scalar type = scalarOf(elementType);
        return type == dense.type()
                ? this
                : filled(type, size(), to -> new Conversion(dense.type(), bytes(), type, to).run())
                        .withShape(shape());
    }

    public Type elementType() {
        return Type.mlir(dense.type().mlirName());
    }

    /** The size along each dimension; empty for a scalar. */
    public long[] shape() {
        return dense.shape().stream().mapToLong(Long::longValue).toArray();
    }

    /** The number of elements. */
    public int size() {
        return dense.data().size() / dense.type().bytes();
    }

    /** The elements' bytes, read-only and little-endian. */
    public ByteBuffer bytes() {
        return dense.data().asReadOnlyByteBuffer().slice().order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The numbers of a floating-point or complex type of at most 32 bits. */
    public float[] toFloatArray() {
        Scalar type = dense.type();
        ByteBuffer from = bytesAs("float", Elements.isFloating(type) && numberBytes() <= Float.BYTES);
        float[] values = new float[from.remaining() / numberBytes()];
        if (numberBytes() == Float.BYTES) {
            from.asFloatBuffer().get(values);
            return values;
        }
        for (int i = 0; i < values.length; i++) {
            values[i] = (float) Elements.getFloat(type, from);
        }
        return values;
    }

    /** The numbers of any floating-point or complex type. */
    public double[] toDoubleArray() {
        ByteBuffer from = bytesAs("double", Elements.isFloating(dense.type()));
        double[] values = new double[from.remaining() / numberBytes()];
        Arrays.setAll(values, i -> Elements.getFloat(dense.type(), from));
        return values;
    }

    /** The elements of {@code i1}. */
    public boolean[] toBooleanArray() {
        ByteBuffer from = bytesAs("boolean", dense.type() == Scalar.I1);
        boolean[] values = new boolean[size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = from.get() != 0;
        }
        return values;
    }

    /** The elements of {@code i8}. */
    public byte[] toByteArray() {
        byte[] values = new byte[size()];
        bytesAs("byte", dense.type() == Scalar.I8).get(values);
        return values;
    }

    /** The elements of {@code i16}. */
    public short[] toShortArray() {
        short[] values = new short[size()];
        bytesAs("short", dense.type() == Scalar.I16).asShortBuffer().get(values);
        return values;
    }

    /** The elements of {@code i32} or of a narrower integer type. */
    public int[] toIntArray() {
        Scalar type = dense.type();
        boolean fits = type == Scalar.I32 || (!Elements.isFloating(type) && type.bytes() < Integer.BYTES);
        ByteBuffer from = bytesAs("int", fits);
        int[] values = new int[size()];
        Arrays.setAll(values, i -> (int) Elements.getInt(type, from));
        return values;
    }

    /** The elements of an integer type of up to 64 bits, or of {@code index}. A {@code ui64} keeps its bits. */
    public long[] toLongArray() {
        ByteBuffer from = bytesAs("long", !Elements.isFloating(dense.type()) && dense.type() != Scalar.I128);
        long[] values = new long[size()];
        Arrays.setAll(values, i -> Elements.getInt(dense.type(), from));
        return values;
    }

    /** The elements of any integer type or of {@code index}. */
    public BigInteger[] toBigIntegerArray() {
        ByteBuffer from = bytesAs("BigInteger", !Elements.isFloating(dense.type()));
        BigInteger[] values = new BigInteger[size()];
        Arrays.setAll(values, i -> Elements.getExact(dense.type(), from));
        return values;
    }

    /** The only number of an integer tensor of any width. */
    public BigInteger toBigInteger() {
        requireOneNumber();
        return toBigIntegerArray()[0];
    }

    /** The only number of a floating-point tensor. */
    public double toDouble() {
        requireOneNumber();
        return toDoubleArray()[0];
    }

    /** The only number of an integer tensor. */
    public long toLong() {
        requireOneNumber();
        return toLongArray()[0];
    }

    /** The message that goes to the server. */
    public dev.kiln.v1.Tensor toProto() {
        return TensorCodec.encode(dense, false);
    }

    @Override
    dev.kiln.v1.Argument toArgument() {
        return dev.kiln.v1.Argument.newBuilder().setTensor(toProto()).build();
    }

    private static Tensor filled(Scalar type, int elements, Consumer<ByteBuffer> fill) {
        long bytes = (long) elements * type.bytes();
        require(bytes <= MAX_BYTES, "a tensor holds less than 2 GiB, but this one needs " + bytes + " bytes");
        ByteBuffer to = ByteBuffer.allocate((int) bytes).order(ByteOrder.LITTLE_ENDIAN);
        fill.accept(to);
        return owning(type, to.array());
    }

    /** Takes little-endian bytes that nothing else will change. */
    static Tensor owning(Scalar type, byte[] data) {
        long elements = data.length / type.bytes();
        return new Tensor(new Dense(type, List.of(elements), UnsafeByteOperations.unsafeWrap(data)));
    }

    static Scalar scalarOf(Type type) {
        return Scalar.named(requireNonNull(type, "type").toString())
                .orElseThrow(() -> new IllegalArgumentException("a tensor cannot hold elements of " + type));
    }

    private int numberBytes() {
        return dense.type().bytes() / Elements.parts(dense.type());
    }

    private ByteBuffer bytesAs(String javaType, boolean fits) {
        if (!fits) {
            throw new IllegalStateException(this + " cannot be read as " + javaType);
        }
        return bytes();
    }

    private void requireOneNumber() {
        if (dense.data().size() != numberBytes()) {
            throw new IllegalStateException(this + " is not one number");
        }
    }

    private static IllegalArgumentException outOfRange(int position, Number value, Type type) {
        return new IllegalArgumentException("values[" + position + "] is " + value + ", out of range for " + type);
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException(problem);
        }
    }

    /** Tensors are equal when their types, shapes and bits are. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Tensor tensor && dense.equals(tensor.dense);
    }

    @Override
    public int hashCode() {
        return dense.hashCode();
    }

    /** The type and the shape: {@code f32[2, 3]}. */
    @Override
    public String toString() {
        return dense.type().mlirName() + dense.shape();
    }
}
