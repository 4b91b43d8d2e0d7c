package dev.kiln.conformance;

import dev.kiln.v1.Device;
import java.util.List;
import java.util.function.Consumer;

/**
 * Every kernel that Kiln tunes, at sizes that come from the device: more tiles than it has multiprocessors, and ragged edges
 * on all sides. Each case requires the right values, and that the kernel which it names is the one that ran.
 */
public final class TunedKernels {
    /** One kernel, in one form. */
    public static final class Case {
        private final String name;
        private final String chip;
        private final List<String> kernels;
        private final Consumer<LargeLaunch> check;

        private Case(String name, String chip, List<String> kernels, Consumer<LargeLaunch> check) {
            this.name = name;
            this.chip = chip;
            this.kernels = kernels;
            this.check = check;
        }

        /** Says what was launched. Throws if that or a value is wrong, and aborts as JUnit does on a GPU that lacks the kernel. */
        public String check(Device device) {
            var launch = new LargeLaunch(device, chip, kernels);
            check.accept(launch);
            return launch.describe();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    /** A matrix kernel, and the chip that it is generated for. */
    private record Tile(String kind, int height, int width, String chip) {
        String name() {
            return kind + "_" + height + "x" + width;
        }

        /** Enough tiles for a quarter of the multiprocessors to get a second. */
        int count(LargeLaunch launch) {
            return launch.multiprocessors * 5 / 4 + 1;
        }

        /** Rows for that many tiles, where there are so many beside each other and in the batch. The last is partly filled. */
        int rows(LargeLaunch launch, int besideEachOther) {
            return Math.ceilDiv(count(launch), besideEachOther) * height - 11;
        }

        /** Whole groups of eight, as the large kernels need, but no whole tile. */
        int columns() {
            return ACROSS * width - 24;
        }
    }

    private static final int ACROSS = 5;

    /** More K tiles than any kernel has stages, and a ragged one. */
    private static final int DEPTH = 4 * 64 + 8;

    private static final int SHORT_DEPTH = 64 + 8;

    private static final Tile WGMMA = new Tile("wgmma", 128, 256, "sm_90a");
    private static final Tile MMA = new Tile("mma", 128, 128, "sm_80");
    private static final Tile REGISTERS = new Tile("product", 128, 128, "sm_75");

    private TunedKernels() {}

    /** What real work spends most time in comes first. */
    public static List<Case> all() {
        return List.of(
                product(WGMMA, "bf16", "f32", false, DEPTH),
                product(MMA, "f16", "f32", false, DEPTH),
                product(REGISTERS, "f32", "f32", false, SHORT_DEPTH),
                convolution(new Tile("staged_wgmma", 128, 128, "sm_90a")),
                convolution(MMA),
                attention("wgmma", "sm_90a"),
                attention("mma", "sm_80"),
                loop("elementwise", LargeLoops::elementwise, "main_parallel"),
                loop("transpose", LargeLoops::transpose, "main_parallel"),
                loop("sum", LargeLoops::sum, "main_parallel", "main_total"),
                loop("row sums by warps", LargeLoops::rowSumsByWarps, "main_parallel"),
                loop("row sums by blocks", LargeLoops::rowSumsByBlocks, "main_parallel"),
                loop(
                        "softmax",
                        launch -> FusionTest.checkSoftmax(launch.random, launch.multiprocessors * 4 + 1, 1036, launch),
                        "main_rows"),
                loop(
                        "column sums",
                        launch -> SkinnyShapes.checkSums(launch.random, 65539, 16, 0, true, launch),
                        "main_columns",
                        "main_columns_1"),
                loop(
                        "a few long row sums",
                        launch -> SkinnyShapes.checkSums(launch.random, 5, 262147, 1, true, launch),
                        "main_parallel",
                        "main_parallel_1"),
                loop(
                        "depthwise convolution",
                        launch -> Convolution.of("depthwise_conv_2d_nhwc_hwc f16 f32 h=29 w=31 c=72 k=3 padding=1 n="
                                        + Math.ceilDiv(launch.multiprocessors, 8))
                                .check(launch.random, launch),
                        "main_windows_2x4x4"),
                loop("COO SpMV", LargeLoops::cooSpmv, "coo_spmv_i32_i32_f32"),
                loop("CSR SpMV", LargeLoops::csrSpmv, "csr_gather_i32_i32_f32"),
                product(WGMMA, "f16", "f16", true, SHORT_DEPTH),
                product(MMA, "bf16", "f32", true, SHORT_DEPTH),
                product(REGISTERS, "f64", "f64", true, SHORT_DEPTH),
                product(REGISTERS, "i32", "i32", false, SHORT_DEPTH),
                bytes(WGMMA, "nt"),
                bytes(MMA, "nn"),
                fused(WGMMA),
                fused(MMA),
                fused(new Tile("mma", 128, 128, "sm_75")),
                new Case(
                        "mma_128x128, with prologues",
                        MMA.chip,
                        List.of("main_mma_128x128"),
                        launch -> FusionTest.checkPrologues(
                                launch.random, MMA.rows(launch, 2), 248, SHORT_DEPTH, launch)),
                new Case(
                        "mma_64x64, with K split",
                        MMA.chip,
                        List.of("main_mma_64x64_parts", "main_columns"),
                        launch -> SkinnyShapes.checkProduct(launch.random, "f16", 56, 64, 32776, true, launch)),
                product(new Tile("wgmma", 128, 64, "sm_90a"), "f16", "f32", false, DEPTH),
                product(new Tile("mma", 64, 64, "sm_80"), "bf16", "f32", false, DEPTH),
                product(new Tile("product", 64, 64, "sm_75"), "f32", "f32", true, SHORT_DEPTH));
    }

    private static Case loop(String name, Consumer<LargeLaunch> check, String... kernels) {
        return new Case(name, "", List.of(kernels), check);
    }

    /** The transposed form is also a batch. */
    private static Case product(Tile tile, String type, String result, boolean transposes, int depth) {
        int count = transposes ? 2 : 1;
        String name = "%s, %s into %s%s".formatted(tile.name(), type, result, transposes ? ", a transposed batch" : "");
        return new Case(name, tile.chip, List.of("main_" + tile.name()), launch -> {
            // A transposed operand's rows lie along memory, and so must be whole groups of four too.
            int rows = tile.rows(launch, ACROSS * count) - (transposes ? 1 : 0);
            new WindowedProduct(type, result, transposes)
                    .check(launch.random, new WindowedProduct.Sizes(count, rows, tile.columns(), depth, 8, 8), launch);
        });
    }

    private static Case bytes(Tile tile, String layout) {
        return new Case(
                tile.name() + ", i8 into i32",
                tile.chip,
                List.of("main_" + tile.name()),
                launch -> new StaticProduct(
                                "i8", "i8", "i32", layout, "signed", tile.rows(launch, 1), tile.width - 16, 144)
                        .check(launch.random, launch));
    }

    private static Case convolution(Tile tile) {
        return new Case(
                tile.name() + ", a convolution",
                tile.chip,
                List.of("main_" + tile.name()),
                launch -> Convolution.of("conv_1d_nwc_wcf f16 f32 w=251 c=8 f=72 k=5 padding=2 n="
                                + (launch.multiprocessors * 3 / 4 + 3))
                        .check(launch.random, launch));
    }

    private static Case attention(String instruction, String chip) {
        String kernel = "attention_" + instruction + "_128x64";
        return new Case(
                kernel,
                chip,
                List.of("main_" + kernel),
                launch -> new Attention(
                                "f16", launch.multiprocessors / 2 + 1, 1, 200, 200, 16, Attention.Mask.CAUSAL, false)
                        .check(launch.random, launch));
    }

    private static Case fused(Tile tile) {
        return new Case(
                tile.name() + ", with a bias and a ReLU",
                tile.chip,
                List.of("main_" + tile.name()),
                launch -> MatmulTest.checkBiasAndRelu(
                        launch.random, tile.rows(launch, ACROSS), tile.columns(), SHORT_DEPTH, launch));
    }
}
