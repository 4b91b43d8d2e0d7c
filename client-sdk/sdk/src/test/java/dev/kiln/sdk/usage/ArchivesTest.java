package dev.kiln.sdk.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.kiln.sdk.MatrixMarket;
import dev.kiln.sdk.Npz;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that SciPy and NumPy wrote, each of the same matrix. */
class ArchivesTest {
    private static final Path FILES = Path.of("src/test/resources/scipy");
    private static final Tensor MATRIX = Tensor.of(
                    new long[] {1, 0, 2, 0, 0, 0, 0, 3, 0, 0, 0, 4, 5, 0, 0, 0, 6, 0, 0, 0, 0, 7, 0, 0})
            .withShape(4, 6);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"coo", "csr", "csc", "bsr", "dia"})
    void npz_ofASparseMatrix_hasEveryEntry(String format) throws IOException {
        assertThat(sparse(FILES.resolve(format + ".npz"))).isEqualTo(MATRIX);
    }

    @Test
    void npz_ofDenseArrays_givesEachByName() throws IOException {
        try (Npz arrays = Npz.open(FILES.resolve("dense.npz"))) {
            assertThat(arrays.isSparse()).isFalse();
            assertThat(arrays.names()).containsExactly("x", "y");
            assertThat(arrays.array("x")).isEqualTo(MATRIX.as(Type.f32));
            assertThat(arrays.array("y")).isEqualTo(MATRIX);
            assertThatIOException()
                    .isThrownBy(() -> arrays.array("z"))
                    .withMessageEndingWith("has no array 'z'; it has [x, y]");
        }
    }

    @Test
    void npz_withAnyByteChanged_isRefusedByNameOrStillRight() throws IOException {
        byte[] whole = Files.readAllBytes(FILES.resolve("bsr.npz"));
        Path file = directory.resolve("changed.npz");
        for (int i = 0; i < whole.length; i++) {
            whole[i] ^= 1;
            try {
                assertThat(sparse(Files.write(file, whole))).as("byte %d", i).isEqualTo(MATRIX);
            } catch (IOException e) {
                assertThat(e).hasMessageStartingWith(file.toString());
            }
            whole[i] ^= 1;
        }
    }

    @Test
    void matrixMarket_ofUnsignedIntegersAndGzipped_isReadWholeOrRefused() throws IOException {
        Path file = directory.resolve("a.MTX.GZ");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
            Files.copy(FILES.resolve("unsigned.mtx"), out);
        }
        byte[] whole = Files.readAllBytes(file);

        assertThat(MatrixMarket.read(file).toDense()).isEqualTo(MATRIX.as(Type.ui64));
        for (int length = 0; length < whole.length; length++) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertThatIOException()
                    .isThrownBy(() -> MatrixMarket.read(file))
                    .withMessageStartingWith(file + ": is not a whole gzip file");
        }
    }

    private static Tensor sparse(Path file) throws IOException {
        try (Npz arrays = Npz.open(file)) {
            return arrays.sparse().toDense().as(Type.i64);
        }
    }
}
