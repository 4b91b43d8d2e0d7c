package dev.kiln.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.compiler.Compiler;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.Watching;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.cpu.CpuDevice;
import dev.kiln.runtime.device.Device;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Program;
import java.lang.foreign.Arena;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which of a matrix product's kernels the host launches, which no result can show. None of them runs here. */
class KernelChoiceTest {
    private static final String PRODUCT = """
            func.func @main(%a: memref<?x?xbf16>, %b: memref<?x?xbf16>, %c: memref<?x?xf32>) {
              linalg.matmul ins(%a, %b : memref<?x?xbf16>, memref<?x?xbf16>) outs(%c : memref<?x?xf32>)
              return
            }""";

    @AutoClose
    private static final Compiler COMPILER = new Compiler(Path.of(System.getenv("KILN_LIBDEVICE")));

    private static final Map<String, Executable> EXECUTABLES = new HashMap<>();

    private final List<String> launched = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({
        "sm_90a, 132, 2048, 2048, 64, main_wgmma_128x256",
        "sm_90a, 132, 1000, 776, 328, main_wgmma_128x64",
        "sm_90a, 1, 136, 264, 328, main_wgmma_128x256",
        "sm_90a, 1, 41, 32, 80, main_wgmma_128x64",
        "sm_90a, 1, 136, 264, 327, main_mma_64x64",
        "sm_90a, 1, 136, 8, 328, main_columns_1",
        "sm_90a, 1, 16, 16, 5000, main_wgmma_128x64_parts main_columns",
        "sm_80, 108, 2048, 2048, 64, main_mma_128x128",
        "sm_80, 108, 1000, 776, 328, main_mma_64x64",
        "sm_75, 40, 1000, 776, 328, main_product_128x128",
        "sm_75, 40, 256, 256, 328, main_product_64x64"
    })
    void run_matrixProduct_launchesTheKernelForItsSizes(
            String chip, int multiprocessors, long m, long n, long k, String kernels) {
        Executable executable = EXECUTABLES.computeIfAbsent(
                chip,
                _ -> COMPILER.link(
                        Program.newBuilder().setMlirText(PRODUCT).build(),
                        "main",
                        chip,
                        CompileOptions.getDefaultInstance(),
                        Watching.NONE));

        try (var executor = new Executor(support -> List.of(idle(new CpuDevice(support, 1), multiprocessors)));
                Arena arena = Arena.ofConfined()) {
            List<HostTensor> matrices = List.of(
                    matrix(arena, Scalar.BF16, m, k),
                    matrix(arena, Scalar.BF16, k, n),
                    matrix(arena, Scalar.F32, m, n));
            executor.run(chip, executable, "cpu", matrices, arena, false);
        }

        assertThat(launched).containsExactly(kernels.split(" ", -1));
    }

    private static HostTensor matrix(Arena arena, Scalar type, long rows, long columns) {
        return new HostTensor(
                type, List.of(rows, columns), arena.allocate(rows * columns * type.bytes(), Device.ALIGNMENT));
    }

    private Device idle(Device device, int multiprocessors) {
        return (Device) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Device.class},
                (_, method, arguments) -> switch (method.getName()) {
                    case "describe" ->
                        device.describe().toBuilder()
                                .setMultiprocessors(multiprocessors)
                                .build();
                    case "load" -> naming((DeviceImage) arguments[0]);
                    default -> method.invoke(device, arguments);
                });
    }

    private Object naming(DeviceImage image) {
        return Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Device.Code.class}, (_, method, arguments) -> {
                    if (method.getName().equals("launch")) {
                        launched.add(image.getKernels((int) arguments[0]).getName());
                    }
                    return null;
                });
    }
}
