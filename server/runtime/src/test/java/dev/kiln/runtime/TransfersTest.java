package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.compiler.Compiler;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.Watching;
import dev.kiln.runtime.cpu.CpuDevice;
import dev.kiln.runtime.device.Device;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Program;
import java.lang.foreign.Arena;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What moves between the host and the device, which no result can show. */
class TransfersTest {
    private static final String ADD = """
            affine.parallel (%i) = (0) to (4) {
              %a = affine.load %x[%i] : memref<4xi32>
              %b = affine.load %y[%i] : memref<4xi32>
              %s = arith.addi %a, %b : i32
              affine.store %s, %y[%i] : memref<4xi32>
            }
            """;

    @AutoClose
    private static final Compiler COMPILER = new Compiler(Path.of(System.getenv("KILN_LIBDEVICE")));

    private final List<String> calls = new ArrayList<>();

    @AutoClose
    private final Executor executor = new Executor(support -> List.of(recording(new CpuDevice(support, 1))));

    private Device recording(Device device) {
        return (Device) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Device.class}, (_, method, arguments) -> {
                    calls.add(method.getName());
                    return method.invoke(device, arguments);
                });
    }

    /** Runs a body on x = y = (1, 2, 3, 4), and returns y. */
    private int[] run(String body) {
        String text = "func.func @main(%x: memref<4xi32>, %y: memref<4xi32>) {\n" + body + "\nreturn\n}";
        try (Arena arena = Arena.ofConfined()) {
            var x = new HostTensor(Scalar.I32, List.of(4L), arena.allocateFrom(JAVA_INT, 1, 2, 3, 4));
            var y = new HostTensor(Scalar.I32, List.of(4L), arena.allocateFrom(JAVA_INT, 1, 2, 3, 4));
            executor.run(
                    text,
                    COMPILER.link(
                            Program.newBuilder().setMlirText(text).build(),
                            "main",
                            "",
                            CompileOptions.getDefaultInstance(),
                            Watching.NONE),
                    "cpu",
                    List.of(x, y),
                    arena,
                    false);
            return y.data().toArray(JAVA_INT);
        }
    }

    private List<String> transfers() {
        return calls.stream()
                .filter(call -> call.endsWith("load") && !call.equals("load"))
                .toList();
    }

    @Test
    void run_manyLaunches_copiesOnceInAndWhatIsWrittenOnceOut() {
        assertThat(run("affine.for %round = 0 to 100 {\n" + ADD + "}")).containsExactly(101, 202, 303, 404);
        assertThat(transfers()).containsExactly("upload", "upload", "download");
    }

    @Test
    void run_hostReadsBetweenLaunches_uploadsNothingAgain() {
        String read = "%first = affine.load %y[0] : memref<4xi32>\n affine.store %first, %x[3] : memref<4xi32>\n";

        assertThat(run(ADD + read + ADD)).containsExactly(3, 6, 9, 10);
        assertThat(transfers())
                .as("x and y in, y out, x in, y out")
                .containsExactly("upload", "upload", "download", "upload", "download");
    }

    @Test
    void run_scratchThatOnlyKernelsUse_neverMoves() {
        String scratch = """
                %t = memref.alloc() : memref<4xi32>
                gpu.memcpy %t, %x : memref<4xi32>, memref<4xi32>
                """;

        assertThat(run(scratch + ADD.replace("%x", "%t"))).containsExactly(2, 4, 6, 8);
        assertThat(transfers()).containsExactly("upload", "upload", "download");
    }

    @Test
    void run_manySumsIntoAMemref_neverWaitsForOne() {
        String sums = """
                %total = memref.subview %y[0] [1] [1] : memref<4xi32> to memref<i32>
                affine.for %round = 0 to 100 {
                  linalg.reduce { arith.addi } ins(%x : memref<4xi32>) outs(%total : memref<i32>) dimensions = [0]
                }
                """;

        assertThat(run(sums)).containsExactly(1001, 2, 3, 4);
        assertThat(transfers()).containsExactly("upload", "upload", "download");
    }

    @Test
    void run_manyProductsOfOneSparseMatrix_waitsOnlyForTheFirst() {
        String products = """
                %c4 = arith.constant 4 : index
                %c5 = arith.constant 5 : index
                %v = memref.alloc() : memref<5xf32>
                %w = memref.alloc() : memref<5xf32>
                %A = gpu.create_coo %c5, %c5, %c4, %x, %y, %v : memref<4xi32>, memref<4xi32>, memref<5xf32>
                %V = gpu.create_dn_tensor %v, %c5 : index into memref<5xf32>
                %W = gpu.create_dn_tensor %w, %c5 : index into memref<5xf32>
                affine.for %round = 0 to 100 {
                  gpu.spmv %A, %V, %W, %v : memref<5xf32> into f32
                }
                """;

        run(products);

        assertThat(transfers())
                .as("both indices in, and the check's verdict in and out")
                .containsExactly("upload", "upload", "upload", "download");
    }

    @Test
    void run_thatFails_freesAllDeviceMemory() {
        assertThatThrownBy(() -> run(ADD + "%no = arith.constant false\n cf.assert %no, \"stop\""))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("'cf.assert' op failed: stop");
        assertThat(Collections.frequency(calls, "free"))
                .isEqualTo(Collections.frequency(calls, "allocate"))
                .isEqualTo(2);
    }

    @Test
    void run_sameProgramTwice_loadsItsKernelsOnce() {
        run(ADD);
        run(ADD);

        assertThat(calls).containsOnlyOnce("load");
    }
}
