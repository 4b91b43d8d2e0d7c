package dev.kiln.sdk.usage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.kiln.sdk.MatrixMarket;
import dev.kiln.sdk.Npy;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Matrix Market files, broken .npy files, and changes of element type. NumPy itself checks the sound .npy files, elsewhere. */
class DataFilesTest {
    @TempDir
    Path directory;

    /** A semicolon ends a line. The dense form is row-major. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        coordinate real general;2 3 3;1 3 -.5;2 1 1D2;1 3 2.        | 0 0 1.5 100 0 0
        coordinate pattern symmetric;3 3 2;1 1;3 2                  | 1 0 0 0 0 1 0 1 0
        coordinate integer symmetric;3 3 2;1 2 7;3 2 +4             | 0 7 0 7 0 4 0 4 0
        coordinate real skew-symmetric;2 2 1;2 1 3                  | 0 -3 3 0
        coordinate complex hermitian;2 2 2;1 1 5 0;2 1 1 2          | 5 0 1 -2 1 2 0 0
        coordinate real general;1 2 0                               | 0 0
        array real general;2 3;1;2;3;4;5;6                          | 1 3 5 2 4 6
        array integer symmetric;2 2;1;2;3                           | 1 2 2 3
        array real skew-symmetric;3 3;1;2;3                         | 0 -1 -2 1 0 -3 2 3 0
        """)
    void matrixMarket_cleanOrAsUsersSaveIt_hasEveryElement(String lines, String dense) throws IOException {
        String clean = "%%MatrixMarket matrix " + lines.replace(';', '\n') + "\n";
        String messy = "\u00EF\u00BB\u00BF"
                + clean.toUpperCase(Locale.ROOT).replace(" ", " \t").replace("\n", " \r\n% caf\u00E9\r\n\r\n  ");
        double[] expected =
                Arrays.stream(dense.split(" ")).mapToDouble(Double::parseDouble).toArray();

        for (String text : List.of(clean, messy, clean.strip())) {
            Tensor matrix = MatrixMarket.read(file(text)).toDense();
            assertThat((lines.contains("complex") ? matrix : matrix.as(Type.f64)).toDoubleArray())
                    .containsExactly(expected);
        }
    }

    @Test
    void matrixMarket_symmetric_listsBothHalvesFromZero() throws IOException {
        MatrixMarket matrix = MatrixMarket.read(
                file("%%MatrixMarket matrix coordinate integer symmetric\n3 3 2\n3 1 9007199254740993\n2 2 1"));

        assertThat(List.of(matrix.rows(), matrix.columns())).containsExactly(3L, 3L);
        assertThat(matrix.rowIndices().toLongArray()).containsExactly(2, 0, 1);
        assertThat(matrix.columnIndices().toLongArray()).containsExactly(0, 2, 1);
        assertThat(matrix.values().toLongArray()).containsExactly(9_007_199_254_740_993L, 9_007_199_254_740_993L, 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        coordinate real                                     | :1: expected a first line such as
        coordinate quaternion general                       | :1: 'quaternion' is not one of [real,
        coordinate real general;% only this                 | :2: the file ends before the numbers of rows
        coordinate real general;2 2 99999999999;1 1 1       | :3: the file ends before entry 2 of 99999999999
        coordinate real general;2 2 2;1 1 1;2 2             | :4: expected 3 number(s) for entry 2 of 2, not '2 2'
        coordinate real general;2 2 1;1 1 1;;2 2 1          | :5: there are more entries
        coordinate real general;2 2 1;0 1 1                 | :3: the row 0 is not between 1 and 2
        coordinate real general;2 2 1;1 3 1                 | :3: the column 3 is not between 1 and 2
        coordinate real general;2 2 1;1 1 1,5               | :3: the value '1,5' is not a number
        coordinate real general;2 2 1;1 1 1f                | :3: the value '1f' is not a number
        coordinate real general;2 2 1;1 1 1e999             | :3: the value '1e999' is too large
        coordinate integer general;2 2 1;1 1 1.5            | :3: the value '1.5' is not an integer
        coordinate real symmetric;2 3 0                     | :2: a symmetric matrix must be square
        coordinate real symmetric;2 2 3;1 1 1;2 1 5;1 2 5   | :4: the file has both (2, 1) and (1, 2)
        coordinate real skew-symmetric;2 2 1;1 1 5          | :3: a skew-symmetric matrix has only zeros
        array real general;2 2;1;2;3                        | :5: the file ends before the value at row 2, column 2
        """)
    void matrixMarket_malformed_namesItsLine(String lines, String message) throws IOException {
        Path file = file("%%MatrixMarket matrix " + lines.replace(';', '\n') + "\n");

        assertThatIOException().isThrownBy(() -> MatrixMarket.read(file)).withMessageStartingWith(file + message);
    }

    @Test
    void npy_cutAnywhere_isRefused() throws IOException {
        Path file = directory.resolve("x.npy");
        Npy.write(Tensor.of(new int[] {1, 2, 3}), file);
        byte[] whole = Files.readAllBytes(file);

        for (int length = 0; length < whole.length; length++) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertThatIOException()
                    .isThrownBy(() -> Npy.read(file))
                    .withMessageStartingWith(file + (length < 6 ? ": is not a .npy file" : ": is truncated"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
        '|O'; (1,); holds the dtype '|O'
        [('a', '<f4')]; (1,); holds records
        '<f4'; (-1,); has no sound 'shape'
        '<f4'; (4294967296, 4294967296); has the shape [4294967296, 4294967296], but
        '<f2'; (1,); goes on after its array's 2 bytes
        """)
    void npy_thatIsNoArrayOfNumbers_saysWhy(String type, String shape, String message) throws IOException {
        String header = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}\n";
        Path file = file("\u0093NUMPY\1\0" + (char) header.length() + "\0" + header + "data");

        assertThatIOException().isThrownBy(() -> Npy.read(file)).withMessageStartingWith(file + ": " + message);
    }

    @Test
    void npy_ofTypesThatNumPyLacks_holdsTheSameNumbers() throws IOException {
        Path file = directory.resolve("x.npy");
        Npy.write(Tensor.scalar(Type.bf16, -2.5), file);
        assertThat(Npy.read(file)).isEqualTo(Tensor.scalar(Type.f32, -2.5));
        Npy.write(Tensor.scalar(Type.index, 7), file);
        assertThat(Npy.read(file)).isEqualTo(Tensor.scalar(Type.i64, 7));
    }

    @Test
    void as_whereNothingIsMissed_keepsValuesAndShape() {
        assertThat(Tensor.of(new double[] {0.1, Double.NaN, -0.0, Double.NEGATIVE_INFINITY})
                        .withShape(2, 2)
                        .as(Type.f32))
                .isEqualTo(Tensor.of(new float[] {0.1f, Float.NaN, -0f, Float.NEGATIVE_INFINITY})
                        .withShape(2, 2));
        assertThat(Tensor.of(new double[] {1e-60, -1e-60}).as(Type.f32)).isEqualTo(Tensor.of(new float[] {0f, -0f}));
        assertThat(Tensor.of(new double[] {-3, 0x1p62}).as(Type.i64).toLongArray())
                .containsExactly(-3, 1L << 62);
        assertThat(Tensor.of(new int[] {1, 2}).as(Type.complex(Type.f32)).toFloatArray())
                .containsExactly(1, 0, 2, 0);
        assertThat(Tensor.of(Type.complex(Type.f64), new double[] {4, 0})
                        .as(Type.ui8)
                        .toIntArray())
                .containsExactly(4);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        f64, 1e39, f32, has no room for
        f32, 2.5, i32, not a whole number
        f32, NaN, i32, not a whole number
        f64, 1e19, i64, has no room for
        i32, 16777217, f32, would round to 16777216
        i64, 2147483648, i32, has no room for
        i64, -1, ui64, has no room for
        ui64, -1, i64, has no room for
        i8, 2, i1, has no room for
        """)
    void as_whereAValueWouldBeLost_namesTheElement(String from, String value, String to, String loss) {
        Tensor tensor = from.startsWith("f")
                ? Tensor.of(Type.mlir(from), new double[] {1, Double.parseDouble(value)})
                : Tensor.of(Type.mlir(from), new long[] {1, Long.parseLong(value)});

        assertThatIllegalArgumentException()
                .isThrownBy(() -> tensor.as(Type.mlir(to)))
                .withMessageStartingWith("element 1 has ")
                .withMessageContaining(loss);
    }

    private Path file(String bytes) throws IOException {
        return Files.writeString(directory.resolve("data"), bytes, ISO_8859_1);
    }
}
