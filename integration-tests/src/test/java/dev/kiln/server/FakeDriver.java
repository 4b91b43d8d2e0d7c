package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** Builds {@code fake_cuda.c}, the stand-in for NVIDIA's driver. */
final class FakeDriver {
    private FakeDriver() {}

    /** Puts the library in a directory, which is for LD_LIBRARY_PATH. */
    static String build(Path directory) throws Exception {
        String source = "src/test/resources/dev/kiln/server/fake_cuda.c";
        Process compiler = new ProcessBuilder(
                        "gcc",
                        "-shared",
                        "-fPIC",
                        "-Wl,-soname,libcuda.so.1",
                        "-o",
                        directory + "/libcuda.so.1",
                        source)
                .inheritIO()
                .start();
        assertThat(compiler.waitFor()).isZero();
        return directory.toString();
    }
}
