package dev.kiln.cli;

import dev.kiln.sdk.MatrixMarket;
import dev.kiln.sdk.Npy;
import dev.kiln.sdk.Npz;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.v1.TypeInfo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One ARG of {@code kiln run}: read at once, and made into tensors when the function's types are known. */
sealed interface Input {
    /** Its value as one argument. Throws {@link IllegalArgumentException} if the type cannot hold it. */
    Tensor toTensor(TypeInfo type);

    static Input read(String word) throws IOException {
        String lower = word.toLowerCase(Locale.ROOT);
        if (lower.endsWith(".npy")) {
            return new Array(Npy.read(Path.of(word)));
        }
        Matcher archive = Pattern.compile("(?is)(.*\\.npz)(?::(.*))?").matcher(word);
        if (archive.matches()) {
            return fromArchive(archive.group(1), archive.group(2));
        }
        if (lower.matches(".*\\.(csv|tsv)(\\.gz)?")) {
            throw new Problem(
                    word
                            + ": Kiln reads no CSV, whose header, separator and types it would have to guess. Convert it:\n"
                            + "  python3 -c \"import numpy, sys; numpy.save('data.npy', numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=0))\" FILE\nwith skiprows=1 if it has a header");
        }
        if (lower.matches(".*\\.(tar\\.gz|tgz|tar|zip)")) {
            throw new Problem(word + ": is an archive; unpack it, and name the .mtx or .npy file in it");
        }
        if (lower.endsWith(".mtx") || lower.endsWith(".mtx.gz")) {
            return new Matrix(MatrixMarket.read(Path.of(word)));
        }
        return Literal.parse(lower)
                .orElseThrow(() -> new Problem("'" + word + "' is not a number, a list such as 1,2,3, a filler such as"
                        + " zeros:2x3, or a file whose name ends in .npy, .npz, .mtx or .mtx.gz"));
    }

    private static Input fromArchive(String file, @Nullable String name) throws IOException {
        try (Npz arrays = Npz.open(Path.of(file))) {
            if (name == null && arrays.isSparse()) {
                return new Matrix(arrays.sparse());
            }
            if (name == null && arrays.names().size() != 1) {
                throw new Problem(file + " has the arrays " + arrays.names() + "; name one, as in " + file + ":NAME");
            }
            return new Array(arrays.array(name == null ? arrays.names().get(0) : name));
        }
    }

    /** From a .npy or a .npz file. */
    record Array(Tensor tensor) implements Input {
        @Override
        public Tensor toTensor(TypeInfo type) {
            return tensor.as(Type.mlir(type.getElementType()));
        }
    }

    /** From a .mtx file, or SciPy's .npz. */
    record Matrix(MatrixMarket matrix) implements Input {
        @Override
        public Tensor toTensor(TypeInfo type) {
            return matrix.toDense().as(Type.mlir(type.getElementType()));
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
