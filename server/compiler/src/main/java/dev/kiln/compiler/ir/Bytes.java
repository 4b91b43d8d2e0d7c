package dev.kiln.compiler.ir;

import dev.kiln.mlir.Type;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The sizes of types, in floating point, since one may not fit a long. */
public final class Bytes {
    /** In an LLVM type's text: the start of an array or a vector, another start, an end, or a number's width. */
    private static final Pattern LLVM_PART =
            Pattern.compile("\"[^\"]*\"|(?:array|vector)<(\\d+) ?x|(<)|(>)|(?:i|b?f)(\\d+)|(ptr)");

    private Bytes() {}

    public static double of(Type type) {
        if (type.isShaped()) {
            return elements(type) * of(type.element());
        }
        if (type.isComplex()) {
            return 2 * of(type.part());
        }
        if (type.isIndex()) {
            return Long.BYTES;
        }
        return type.isScalar() ? Math.ceilDiv(type.width(), Byte.SIZE) : llvmBytes(type.toString());
    }

    /** Rounded up to a power of two, as the elements of an array are. */
    public static long padded(Type element) {
        return Long.highestOneBit(2 * (long) of(element) - 1);
    }

    /** Without padding. */
    private static double llvmBytes(String type) {
        Deque<Double> repeats = new ArrayDeque<>(List.of(1.0));
        double bytes = 0;
        for (Matcher part = LLVM_PART.matcher(type); part.find(); ) {
            if (part.group(1) != null || part.group(2) != null) {
                repeats.push(repeats.getFirst() * (part.group(1) == null ? 1 : Double.parseDouble(part.group(1))));
            } else if (part.group(3) != null && repeats.size() > 1) {
                repeats.pop();
            } else if (part.group(4) != null || part.group(5) != null) {
                double bits = part.group(4) == null ? Long.SIZE : Double.parseDouble(part.group(4));
                bytes += repeats.getFirst() * Math.ceil(bits / Byte.SIZE);
            }
        }
        return bytes;
    }

    public static double elements(Type type) {
        return type.shape().stream().mapToDouble(size -> Math.max(size, 0)).reduce(1, (a, b) -> a * b);
    }
}
