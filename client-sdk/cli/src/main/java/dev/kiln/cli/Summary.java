package dev.kiln.cli;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import dev.kiln.sdk.Tensor;
import java.nio.ByteBuffer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Shows a tensor on one line. */
final class Summary {
    private static final int MOST_SHOWN = 12;

    private Summary() {}

    /** Such as {@code f32[2, 3] = 1 2 3 4 5 6}. Of a long tensor it has both ends. */
    static String of(Tensor tensor) {
        int size = tensor.size();
        String elements = size <= MOST_SHOWN
                ? elements(tensor, 0, size)
                : elements(tensor, 0, MOST_SHOWN / 2) + " ... " + elements(tensor, size - MOST_SHOWN / 2, size);
        return (tensor.shape().length == 0 ? tensor.elementType() : tensor) + " = " + elements;
    }

    private static String elements(Tensor tensor, int from, int to) {
        Scalar type = Scalar.named(tensor.elementType().toString()).orElseThrow();
        ByteBuffer bytes = tensor.bytes().position(from * type.bytes());
        return IntStream.range(from, to).mapToObj(i -> element(type, bytes)).collect(Collectors.joining(" "));
    }

    private static String element(Scalar type, ByteBuffer bytes) {
        if (!Elements.isFloating(type)) {
            return Elements.getExact(type, bytes).toString();
        }
        String real = real(type, bytes);
        return Elements.parts(type) == 1 ? real : "(" + real + "," + real(type, bytes) + ")";
    }

    /** The shortest digits that tell it from its neighbours. */
    private static String real(Scalar type, ByteBuffer bytes) {
        double number = Elements.getFloat(type, bytes);
        boolean wide = type.bytes() / Elements.parts(type) == Double.BYTES;
        return (wide ? Double.toString(number) : Float.toString((float) number)).replaceFirst("\\.0$", "");
    }
}
