package dev.kiln.sdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** NumPy's {@code .npy} files of numbers: format versions 1 to 3, both byte orders, and C or Fortran order. */
public final class Npy {
    private static final byte[] MAGIC = "\u0093NUMPY".getBytes(ISO_8859_1);
    private static final int ALIGNMENT = 64;
    private static final int MAX_HEADER_BYTES = 1 << 20;

    private static final Map<String, Scalar> TYPES = Map.ofEntries(
            Map.entry("b1", Scalar.I1),
            Map.entry("i1", Scalar.I8),
            Map.entry("i2", Scalar.I16),
            Map.entry("i4", Scalar.I32),
            Map.entry("i8", Scalar.I64),
            Map.entry("u1", Scalar.UI8),
            Map.entry("u2", Scalar.UI16),
            Map.entry("u4", Scalar.UI32),
            Map.entry("u8", Scalar.UI64),
            Map.entry("f2", Scalar.F16),
            Map.entry("f4", Scalar.F32),
            Map.entry("f8", Scalar.F64),
            Map.entry("c8", Scalar.COMPLEX_F32),
            Map.entry("c16", Scalar.COMPLEX_F64));

    private Npy() {}

    /**
     * The array in a file, in row-major order.
     *
     * @throws IOException that names the file and the fault, if it is not a whole array of numbers below 2 GiB
     */
    public static Tensor read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return read(in);
        } catch (IllegalArgumentException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
        }
    }

    /** Writes a tensor. NumPy has no {@code index}, {@code i128}, {@code bf16} or 8-bit floats, so those become int64, if they fit, and float32. */
    public static void write(Tensor tensor, Path file) throws IOException {
        Tensor plain = switch (Tensor.scalarOf(tensor.elementType())) {
            case INDEX, I128 -> tensor.as(Type.i64);
            case BF16, F8E5M2, F8E4M3FN -> tensor.as(Type.f32);
            default -> tensor;
        };
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            out.write(header(plain));
            Channels.newChannel(out).write(plain.bytes());
        }
    }

    private static byte[] header(Tensor tensor) {
        Scalar type = Tensor.scalarOf(tensor.elementType());
        String code = TYPES.keySet().stream()
                .filter(each -> TYPES.get(each) == type)
                .findFirst()
                .orElseThrow();
        String sizes = Arrays.stream(tensor.shape()).mapToObj(Long::toString).collect(Collectors.joining(", "));
        String fields = "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }"
                .formatted((type.bytes() == 1 ? "|" : "<") + code, tensor.shape().length == 1 ? sizes + "," : sizes);
        int before = MAGIC.length + 2 + Short.BYTES;
        String padded = fields + " ".repeat(Math.floorMod(-(before + fields.length() + 1), ALIGNMENT)) + "\n";
        return ByteBuffer.allocate(before + padded.length())
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(MAGIC)
                .put(new byte[] {1, 0})
                .putShort((short) padded.length())
                .put(padded.getBytes(ISO_8859_1))
                .array();
    }

    /** The ASCII of a file that holds one string, of bytes or of characters. */
    static String readText(InputStream in) throws IOException {
        var unused = readHeader(in);
        return new String(in.readNBytes(ALIGNMENT), ISO_8859_1).replace("\0", "");
    }

    static Tensor read(InputStream in) throws IOException {
        String header = readHeader(in);
        String descr = field(header, "descr", "['\"]([^'\"]*)['\"]|\\[");
        Scalar type = TYPES.get(descr.replaceFirst("^[<>|=]", ""));
        if (type == null) {
            throw new IllegalArgumentException("holds " + (descr.isEmpty() ? "records" : "the dtype '" + descr + "'")
                    + "; save an array of bools, integers, floats or complex numbers");
        }
        boolean fortran = field(header, "fortran_order", "(True|False)").equals("True");
        long[] shape = Pattern.compile("\\d+")
                .matcher(field(header, "shape", "\\(((?:\\s*+\\d{1,18}+L?+\\s*+(?:,|(?=\\))))*+)\\s*\\)"))
                .results()
                .mapToLong(size -> Long.parseLong(size.group()))
                .toArray();
        double bytes = Arrays.stream(shape).asDoubleStream().reduce(type.bytes(), (a, b) -> a * b);
        if (bytes > Tensor.MAX_BYTES) {
            throw new IllegalArgumentException(
                    "has the shape " + Arrays.toString(shape) + ", but a tensor holds less than 2 GiB");
        }
        byte[] data = take(in, (int) bytes, "data");
        if (in.read() >= 0) {
            throw new IllegalArgumentException("goes on after its array's " + data.length + " bytes of data");
        }
        if (descr.startsWith(">")) {
            swapBytes(data, type.bytes() / Elements.parts(type));
        }
        return Tensor.owning(type, fortran ? toRowMajor(data, shape, type.bytes()) : data)
                .withShape(shape);
    }

    private static String readHeader(InputStream in) throws IOException {
        if (!Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
            throw new IllegalArgumentException("is not a .npy file; write one with numpy.save");
        }
        int version = take(in, 2, "version")[0];
        if (version < 1 || version > 3) {
            throw new IllegalArgumentException("has format version " + version + ", and Kiln reads 1 to 3");
        }
        byte[] size = take(in, version == 1 ? Short.BYTES : Integer.BYTES, "header's length");
        int length = ByteBuffer.wrap(Arrays.copyOf(size, Integer.BYTES))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getInt();
        if (length < 0 || length > MAX_HEADER_BYTES) {
            throw new IllegalArgumentException("claims a header of " + Integer.toUnsignedString(length) + " bytes");
        }
        // Version 3 is UTF-8 only for the names of records' fields.
        return new String(take(in, length, "header"), ISO_8859_1);
    }

    /** The first group of a value in the header, which is a Python dictionary. Empty if that group took no part. */
    private static String field(String header, String key, String value) {
        Matcher field = Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*(?:" + value + ")")
                .matcher(header);
        if (!field.find()) {
            throw new IllegalArgumentException("has no sound '" + key + "' in its header");
        }
        return field.group(1) == null ? "" : field.group(1);
    }

    private static byte[] take(InputStream in, int count, String what) throws IOException {
        byte[] bytes = in.readNBytes(count);
        if (bytes.length < count) {
            throw new IllegalArgumentException(
                    "is truncated: it has " + bytes.length + " of the " + count + " bytes of its " + what);
        }
        return bytes;
    }

    private static void swapBytes(byte[] data, int width) {
        for (int start = 0; start < data.length; start += width) {
            for (int low = start, high = start + width - 1; low < high; low++, high--) {
                byte kept = data[low];
                data[low] = data[high];
                data[high] = kept;
            }
        }
    }

    private static byte[] toRowMajor(byte[] data, long[] shape, int width) {
        byte[] rows = new byte[data.length];
        for (int element = 0; element < data.length / width; element++) {
            long rest = element;
            long place = 0;
            for (long size : shape) {
                place = place * size + rest % size;
                rest /= size;
            }
            System.arraycopy(data, element * width, rows, (int) place * width, width);
        }
        return rows;
    }
}
