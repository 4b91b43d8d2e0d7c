package dev.kiln.conformance;

import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Chips;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelProfile;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** For each kind of chip, runs every kernel that Compile gives for a program of each generator, under the sanitizer. */
class EveryChipTest {
    private static final Program PRODUCT = mlir("""
        func.func @main(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
          linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
          return
        }""");

    /** The waits keep the ops from being fused. */
    private static final Program LOOPS = mlir("""
        !M = memref<?x?xf32>
        func.func @main(%x: !M, %y: !M, %rows: memref<?xf32>, %total: memref<f32>) {
          linalg.transpose ins(%x : !M) outs(%y : !M) permutation = [1, 0]
          gpu.wait
          linalg.softmax dimension(1) ins(%y : !M) outs(%y : !M)
          gpu.wait
          linalg.reduce { arith.addf } ins(%y : !M) outs(%rows : memref<?xf32>) dimensions = [1]
          gpu.wait
          linalg.reduce { arith.maximumf } ins(%rows : memref<?xf32>) outs(%total : memref<f32>) dimensions = [0]
          return
        }""");

    private final Random random = new Random(2024);
    private final Set<String> launched = new TreeSet<>();

    static List<String> chips() {
        return Chips.names();
    }

    /** The others have the kernels of one of these, in other numbers. */
    static List<String> families() {
        return List.of("sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120");
    }

    /** Ragged sizes for the general kernels, long sums, the small tiles, and so many large tiles that the chip takes those. */
    @ParameterizedTest
    @MethodSource("families")
    void matrixKernels_areClean(String chip) {
        int tiles = Chips.require(chip).usualMultiprocessors() * (chip.equals("sm_90a") ? 2 : 1);
        for (int[] mnk : new int[][] {
            {3, 40, 20}, {3, 8, 2000}, {16, 16, 4104}, {70, 67, 35}, {72, 136, 264}, {tiles * 50 + 4, 248, 16}
        }) {
            run(
                    chip,
                    PRODUCT,
                    whole(random, 3, "f16", mnk[0], mnk[2]),
                    whole(random, 3, "f16", mnk[2], mnk[1]),
                    poisoned("f32", mnk[0], mnk[1]));
        }

        assertThat(launched).containsExactlyInAnyOrderElementsOf(kernels(chip, PRODUCT));
    }

    @ParameterizedTest
    @MethodSource("chips")
    void convolutionsAttentionAndBytes_ofRaggedSizes_agreeWithJava(String chip) {
        var run = new ChipRun(Kiln.CLIENT.capabilities().getDevicesList().getLast(), chip);

        Convolution.of("conv_2d_nhwc_fhwc f16 f32 n=1 h=9 w=8 c=8 f=18 k=3 padding=1")
                .check(random, run);
        run.assertOnTensorCores();
        StaticProduct.of("i8 i8 i32 nt signed 67 18 144").check(random, run);
        run.assertOnTensorCores();
        Attention.of("f16 1 1 67 70 32 CAUSAL static").check(random, run);
        assertThat(run.names()).singleElement().asString().startsWith("main_attention");
    }

    /** Rows get a block each, then a warp each, and then several blocks. */
    @ParameterizedTest
    @MethodSource("families")
    void loopKernels_areClean(String chip) {
        for (int[] sizes : new int[][] {{1028, 36}, {37, 2051}, {8200, 2}}) {
            run(
                    chip,
                    LOOPS,
                    whole(random, 9, "f32", sizes[0], sizes[1]),
                    poisoned("f32", sizes[1], sizes[0]),
                    poisoned("f32", sizes[1]),
                    poisoned("f32", 1).withShape());
        }

        assertThat(launched).containsExactlyInAnyOrderElementsOf(kernels(chip, LOOPS));
    }

    private void run(String chip, Program program, Tensor... arguments) {
        Call call = Call.forProgram(program)
                .withOptions(CompileOptions.newBuilder().setTuneForChip(chip).build())
                .withSanitize()
                .withProfile()
                .withArguments(arguments);
        Kiln.CLIENT.run(call).profile().getKernelsList().stream()
                .map(KernelProfile::getName)
                .forEach(launched::add);
    }

    private static List<String> kernels(String chip, Program program) {
        return Kiln.CLIENT.compile(program, chip).getModulesList().stream()
                .flatMap(module -> module.getKernelsList().stream())
                .map(Kernel::getName)
                .toList();
    }
}
