package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Builds {@code fake_cuda.c}, the stand-in for NVIDIA's driver. */
public final class FakeDriver {
    /** What the driver has been asked for by one process so far. {@code bytes} and {@code stack} are as they are now. */
    record Seen(
            long replays,
            long cubins,
            long events,
            long allocations,
            long bytes,
            long stack,
            long waits,
            long pageable) {
        /** From the argument of the kernel {@code show_driver}. */
        static Seen in(Tensor shown) {
            long[] w = shown.toLongArray();
            return new Seen(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
        }
    }

    private FakeDriver() {}

    static Seen seen(Function<Call, RunResult> run) {
        Program program = withKernels("""
                func.func @main(%out: memref<16xindex>) {
                  %c1 = arith.constant 1 : index
                  gpu.launch_func @kernels::@show_driver $ONE args(%out : memref<16xindex>)
                  return
                }
                """);
        return Seen.in(run.apply(Call.forProgram(program).withArguments(Tensor.of(Type.index, new long[16])))
                .argument(0));
    }

    static Program example(String name) throws IOException {
        return Program.forText(Files.readString(TestServer.root().resolve("examples/programs/" + name + ".mlir")));
    }

    /** The driver knows these kernels by name, and ignores their bodies. */
    static Program withKernels(String main) {
        return Program.forText(
                """
                !Map = !nvgpu.tensormap.descriptor<tensor = memref<8x16xbf16, 3>, swizzle = swizzle_32b,
                                                   l2promo = l2promo_128b, oob = nan, interleave = none>
                module attributes {gpu.container_module} {
                  gpu.module @kernels {
                    gpu.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
                      %t = gpu.thread_id x
                      memref.store %a, %y[%t] : memref<?xf32>
                      gpu.return
                    }
                    gpu.func @show_launch(%out: memref<16xindex>) kernel {
                      %t = gpu.thread_id x
                      memref.store %t, %out[%t] : memref<16xindex>
                      gpu.return
                    }
                    gpu.func @show_driver(%out: memref<16xindex>) kernel {
                      %t = gpu.thread_id x
                      memref.store %t, %out[%t] : memref<16xindex>
                      gpu.return
                    }
                    gpu.func @show_map(%out: memref<16xindex>, %map: !Map) kernel {
                      %t = gpu.thread_id x
                      nvgpu.tma.prefetch.descriptor %map : !Map
                      memref.store %t, %out[%t] : memref<16xindex>
                      gpu.return
                    }
                  }
                """ + main.replace("$ONE", "blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)") + "}");
    }

    /** A server with one executor, whose driver is in this directory. {@code more} has names and values by turns. */
    static TestServer serve(Path directory, String... more) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "LD_LIBRARY_PATH", directory.toString(),
                "KILN_WORKER_ENVIRONMENT", "FAKE_CUDA_DEVICES",
                "KILN_EXECUTORS", "1",
                "KILN_SPARES", "0",
                "KILN_WARM_UP", "false"));
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return TestServer.start(settings);
    }

    /** Puts the library in a directory, which is for LD_LIBRARY_PATH. */
    public static String build(Path directory) throws Exception {
        compile("fake_cuda.c", directory.resolve("libcuda.so.1"));
        return directory.toString();
    }

    /** Makes a shared library of one of this package's C files. {@code more} is for the linker. */
    static void compile(String source, Path library, String... more) throws Exception {
        List<String> options = new ArrayList<>(List.of("-shared", "-fPIC", "-Wl,-soname," + library.getFileName()));
        options.addAll(List.of(more));
        link(source, library, options.toArray(String[]::new));
    }

    /** Makes a program, unless {@code more} says otherwise. */
    static void link(String source, Path output, String... more) throws Exception {
        List<String> command = new ArrayList<>(
                List.of("gcc", "-o", output.toString(), "src/test/resources/dev/kiln/server/" + source));
        command.addAll(List.of(more));
        assertThat(new ProcessBuilder(command).inheritIO().start().waitFor()).isZero();
    }
}
