package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** Builds {@code fake_cuda.c}, the stand-in for NVIDIA's driver. */
public final class FakeDriver {
    private FakeDriver() {}

    /** Puts the library in a directory, which is for LD_LIBRARY_PATH. */
    public static String build(Path directory) throws Exception {
        compile("fake_cuda.c", directory.resolve("libcuda.so.1"));
        return directory.toString();
    }

    /** Makes a shared library of one of this package's C files. */
    static void compile(String source, Path library) throws Exception {
        Process compiler = new ProcessBuilder(
                        "gcc",
                        "-shared",
                        "-fPIC",
                        "-Wl,-soname," + library.getFileName(),
                        "-o",
                        library.toString(),
                        "src/test/resources/dev/kiln/server/" + source)
                .inheritIO()
                .start();
        assertThat(compiler.waitFor()).isZero();
    }
}
