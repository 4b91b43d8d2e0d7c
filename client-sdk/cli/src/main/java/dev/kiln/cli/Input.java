package dev.kiln.cli;

import dev.kiln.sdk.MatrixMarket;
import dev.kiln.sdk.Npy;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.v1.TypeInfo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** One ARG of {@code kiln run}: read at once, and made into tensors when the function's types are known. */
sealed interface Input {
    /** Its value as one argument. Throws {@link IllegalArgumentException} if the type cannot hold it. */
    Tensor toTensor(TypeInfo type);

    static Input read(String word) throws IOException {
        String lower = word.toLowerCase(Locale.ROOT);
        if (lower.endsWith(".npy")) {
            return new Array(Npy.read(Path.of(word)));
        }
        if (lower.endsWith(".mtx")) {
            return new Matrix(MatrixMarket.read(Path.of(word)));
        }
        return Literal.parse(lower)
                .orElseThrow(() -> new Problem("'" + word + "' is not a number, a list such as 1,2,3, a filler such as"
                        + " zeros:2x3, or a file whose name ends in .npy or .mtx"));
    }

    /** From a .npy file. */
    record Array(Tensor tensor) implements Input {
        @Override
        public Tensor toTensor(TypeInfo type) {
            return tensor.as(Type.mlir(type.getElementType()));
        }
    }

    /** From a .mtx file. */
    record Matrix(MatrixMarket matrix) implements Input {
        /** The format has no vectors, so a single row or column stands for one. */
        @Override
        public Tensor toTensor(TypeInfo type) {
            Tensor dense = matrix.toDense().as(Type.mlir(type.getElementType()));
            boolean isVector = type.getShapeCount() == 1 && (matrix.rows() == 1 || matrix.columns() == 1);
            return isVector ? dense.withShape(dense.size()) : dense;
        }

        List<Input> entries() {
            return List.of(
                    new Array(matrix.rowIndices()), new Array(matrix.columnIndices()), new Array(matrix.values()));
        }
    }

    /** Numbers that were typed out, and that have no type of their own. */
    record Numbers(List<String> numbers, List<Long> shape) implements Input {
        @Override
        public Tensor toTensor(TypeInfo type) {
            return Literal.toTensor(numbers, Type.mlir(type.getElementType()))
                    .withShape(shape.stream().mapToLong(Long::longValue).toArray());
        }
    }

    /** {@code start}, and then {@code step} more in each element. */
    record Filler(int start, int step, List<Long> shape) implements Input {
        @Override
        public Tensor toTensor(TypeInfo type) {
            int count = (int) shape.stream().mapToLong(Long::longValue).reduce(1, (a, b) -> a * b);
            return Tensor.of(
                            IntStream.range(0, count).map(i -> start + i * step).toArray())
                    .as(Type.mlir(type.getElementType()))
                    .withShape(shape.stream().mapToLong(Long::longValue).toArray());
        }
    }
}
