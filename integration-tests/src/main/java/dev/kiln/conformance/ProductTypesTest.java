package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.KernelProfile;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The types and layouts of a product that get tensor cores. */
class ProductTypesTest extends OnEachDevice {
    @ParameterizedTest
    @CsvSource(textBlock = """
        sm_90a, wgmma_128x64, i8 i8 i32 nt signed 150 72 352
        sm_90a, wgmma_128x64, i8 i8 i32 nt unsigned 40 24 160
        sm_90a, mma_64x64, i8 i8 i32 nn signed 70 96 352
        sm_80,  mma_64x64, i8 i8 i32 tn unsigned 96 128 200
        sm_75,  mma_64x64, i8 i8 i32 tt signed 96 40 224
        sm_75,  mma_64x64, f16 f16 f32 nn signed 70 80 176
        sm_89,  mma_64x64, f8E4M3FN f8E4M3FN f32 nt signed 70 40 352
        sm_90a, mma_64x64, f8E5M2 f8E4M3FN f32 nn signed 33 96 96
        """)
    void matmul_ofNarrowTypes_isCoalescedAndOnTensorCores(String chip, String kernel, String form) {
        ChipRun run = check(new ChipRun(limits(), chip), kernel, form);

        run.assertCoalesced();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        sm_90a, staged_wgmma_128x64, f16 f16 f32 nn signed 131 67 133
        sm_90a, staged_wgmma_128x64, bf16 bf16 f32 tt signed 70 66 134
        sm_80,  mma_64x64, f16 f16 f16 tn signed 68 70 99
        sm_80,  mma_64x64, i8 i8 i32 nn signed 37 67 131
        sm_90a, staged_wgmma_128x64, i8 i8 i32 nt signed 37 67 136
        """)
    void matmul_whoseRowsAreNotAligned_isStillOnTensorCores(String chip, String kernel, String form) {
        check(new ChipRun(limits(), chip), kernel, form);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        sm_90a, wgmma_128x64, f32 f32 f32 nt signed 70 40 100
        sm_90a, mma_64x64, f32 f32 f32 nn signed 70 44 100
        sm_80,  mma_64x64, f32 f16 f32 tt signed 68 41 52
        sm_80,  mma_64x64, f32 f32 f32 tn signed 33 35 37
        """)
    void matmul_ofF32WithTheOption_isOnTensorCores(String chip, String kernel, String form) {
        check(new ChipRun(limits(), tf32(chip)), kernel, form);
    }

    @Test
    void matmul_ofByteFloatsOnAnOlderChip_hasPlainTiles() {
        var run = new ChipRun(limits(), "sm_80");

        StaticProduct.of("f8E4M3FN f8E5M2 f32 nn signed 33 17 50").check(random, run);

        assertThat(run.names()).containsExactly("main_product_64x64");
    }

    @Test
    void tf32_cutsFactorsOnlyIfAsked() {
        Program program = StaticProduct.of("f32 f32 f32 nn signed 16 16 16").program();
        Tensor fine = tensor("f32", table(256, _ -> 1 + 0x1p-10 + 0x1p-12), 16, 16);
        Tensor unit = tensor("f32", table(256, i -> i / 16 == i % 16 ? 1 : 0), 16, 16);

        assertValues(
                new ChipRun(limits(), tf32("sm_80")).run(program, fine, unit).result(0), table(256, _ -> 1 + 0x1p-10));
        assertValues(new ChipRun(limits(), "sm_80").run(program, fine, unit).result(0), elements(fine));
    }

    @ParameterizedTest
    @CsvSource({"sm_80, %left, %right", "sm_75, %left, %none", "sm_90a, %none, %right"})
    void quantizedMatmul_withZeroPoints_isExactOnTensorCores(String chip, String left, String right) {
        Program program = mlir("""
            func.func @main(%a: tensor<70x112xi8>, %b: tensor<112x48xi8>, %left: i32, %right: i32) -> tensor<70x48xi32> {
              %none = arith.constant 0 : i32
              %zeros = arith.constant dense<0> : tensor<70x48xi32>
              %c = linalg.quantized_matmul ins(%a, %b, $LEFT, $RIGHT : tensor<70x112xi8>, tensor<112x48xi8>, i32, i32)
                  outs(%zeros : tensor<70x48xi32>) -> tensor<70x48xi32>
              return %c : tensor<70x48xi32>
            }""", "LEFT", left, "RIGHT", right);
        Tensor a = whole(random, Byte.MAX_VALUE, "i8", 70, 112);
        Tensor b = whole(random, Byte.MAX_VALUE, "i8", 112, 48);
        var run = new ChipRun(limits(), chip);

        Tensor c = run.run(program, a, b, Tensor.scalar(Type.i32, -128), Tensor.scalar(Type.i32, 41))
                .result(0);

        Tensor x = shifted(a, left.equals("%none") ? 0 : -128);
        Tensor y = shifted(b, right.equals("%none") ? 0 : 41);
        assertValues(c, product(x, y, tensor("i32", new double[70 * 48], 70, 48), false));
        run.assertTuned("main_mma_64x64");
    }

    /** The vectors are read again and again, but from a cache. */
    @ParameterizedTest
    @CsvSource({
        "f16 f16 f32 nn signed 1 1024 272",
        "f32 f32 f32 nt signed 4 300 512",
        "i8 i8 i32 nn signed 3 512 256",
        "bf16 bf16 f32 nn signed 12 1024 64"
    })
    void matmul_ofAFewVectors_readsTheMatrixOnce(String form) {
        var product = StaticProduct.of(form);
        var run = new ChipRun(limits(), "sm_80");

        product.check(random, run);

        long bytes = (long) product.n()
                * product.k()
                * Integer.parseInt(product.right().replaceAll("\\D", ""))
                / Byte.SIZE;
        KernelProfile first = run.kernels().getFirst();
        assertThat(first.getGlobalBytesMoved())
                .isLessThanOrEqualTo(product.layout().equals("nt") ? bytes * (product.m() + 2) : bytes * 2);
    }

    private static Tensor shifted(Tensor bytes, int zero) {
        return tensor(
                "i32",
                Arrays.stream(elements(bytes)).map(number -> number - zero).toArray(),
                bytes.shape());
    }

    private static CompileOptions tf32(String chip) {
        return CompileOptions.newBuilder().setTuneForChip(chip).setTf32(true).build();
    }

    private ChipRun check(ChipRun run, String kernel, String form) {
        StaticProduct.of(form).check(random, run);
        run.assertTuned("main_" + kernel);
        run.assertOnTensorCores();
        return run;
    }
}
