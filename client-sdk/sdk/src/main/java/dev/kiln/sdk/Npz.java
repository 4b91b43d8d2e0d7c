package dev.kiln.sdk;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** NumPy's {@code .npz} archives of arrays, and the sparse matrices that {@code scipy.sparse.save_npz} writes as such. Each fault is an IOException that names the file. */
public final class Npz implements AutoCloseable {
    private static final String ENDING = ".npy";

    private interface Reader<T> {
        T read(InputStream in) throws IOException;
    }

    private final Path file;
    private final ZipFile archive;

    private Npz(Path file, ZipFile archive) {
        this.file = file;
        this.archive = archive;
    }

    /** Opens an archive, compressed or not. */
    public static Npz open(Path file) throws IOException {
        try {
            return new Npz(file, new ZipFile(file.toFile()));
        } catch (ZipException | EOFException e) {
            throw new IOException(file + ": is not a whole .npz file; write one with numpy.savez", e);
        }
    }

    /** Those of its arrays, in order. */
    public List<String> names() {
        return archive.stream()
                .map(ZipEntry::getName)
                .filter(name -> name.endsWith(ENDING))
                .map(name -> name.substring(0, name.length() - ENDING.length()))
                .toList();
    }

    /** One array, as {@link Npy#read} would give it. */
    public Tensor array(String name) throws IOException {
        return read(name, Npy::read);
    }

    /** Whether it is one of SciPy's sparse matrices. */
    public boolean isSparse() {
        return names().containsAll(List.of("format", "shape", "data"));
    }

    /** The entries of a matrix in SciPy's COO, CSR, CSC, BSR or DIA format. */
    public MatrixMarket sparse() throws IOException {
        try {
            return new ScipyMatrix(this).read(read("format", Npy::readText));
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new IOException(file + ": is not a sound sparse matrix: " + e.getMessage(), e);
        }
    }

    private <T> T read(String name, Reader<T> reader) throws IOException {
        ZipEntry entry = archive.getEntry(name + ENDING);
        if (entry == null) {
            throw new IOException(file + ": has no array '" + name + "'; it has " + names());
        }
        try (var in = new CheckedInputStream(archive.getInputStream(entry), new CRC32())) {
            T value = reader.read(in);
            if (in.read() < 0 && in.getChecksum().getValue() != entry.getCrc()) {
                throw new ZipException("is damaged: its checksum is wrong");
            }
            return value;
        } catch (IllegalArgumentException | ZipException | EOFException e) {
            throw new IOException(file + ":" + name + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void close() throws IOException {
        archive.close();
    }
}
