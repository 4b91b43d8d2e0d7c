package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A warp's matrix products, and the loads and copies that feed them. Whole numbers keep every sum exact. */
class TensorCoreTest extends OnEachDevice {
    @BeforeEach
    void requireAmpere() {
        requireChip(80);
    }

    @ParameterizedTest
    @CsvSource({
        "f16, f16, f32, 16, 16, 16, false",
        "f16, f16, f16, 16, 16, 16, true",
        "f16, f16, f32, 32, 8, 16, true",
        "f16, f16, f32, 8, 32, 16, false",
        "f32, f32, f32, 16, 16, 8, false",
        "i8, si8, i32, 16, 16, 16, true",
        "i8, si8, i32, 32, 8, 16, false",
        "f64, f64, f64, 8, 8, 4, false"
    })
    void subgroupMma_tilesOfTwoWarpsInALoop_addTheProduct(
            String stored, String factor, String sum, int m, int n, int k, boolean transposed) {
        int depth = 4 * k;
        Program program = mlir(
                """
            !A = !gpu.mma_matrix<$Mx$Kx$FACTOR, "AOp">
            !B = !gpu.mma_matrix<$Kx$Nx$FACTOR, "BOp">
            !C = !gpu.mma_matrix<$Mx$Nx$SUM, "COp">
            func.func @main(%a: memref<?x$DEPTHx$STORED>, %b: memref<$BSHAPEx$STORED>, %c: memref<?x$Nx$SUM>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c2 = arith.constant 2 : index
              %c32 = arith.constant 32 : index
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%tx, %warp, %tz) in (%sx = %c32, %sy = %c2, %sz = %c1) {
                %row = affine.apply affine_map<(w) -> (w * $M)>(%warp)
                %start = gpu.subgroup_mma_load_matrix %c[%row, %c0] {leadDimension = $N : index} : memref<?x$Nx$SUM> -> !C
                %total = affine.for %k = 0 to $DEPTH step $K iter_args(%sum = %start) -> !C {
                  %x = gpu.subgroup_mma_load_matrix %a[%row, %k] {leadDimension = $DEPTH : index}
                      : memref<?x$DEPTHx$STORED> -> !A
                  %y = gpu.subgroup_mma_load_matrix $BLOAD : memref<$BSHAPEx$STORED> -> !B
                  %more = gpu.subgroup_mma_compute %x, %y, %sum $FLAG : !A, !B -> !C
                  affine.yield %more : !C
                }
                gpu.subgroup_mma_store_matrix %total, %c[%row, %c0] {leadDimension = $N : index} : !C, memref<?x$Nx$SUM>
                gpu.terminator
              }
              return
            }
            """,
                "BSHAPE",
                transposed ? "$Nx$DEPTH" : "$DEPTHx32",
                "BLOAD",
                transposed
                        ? "%b[%c0, %k] {leadDimension = $DEPTH : index, transpose}"
                        : "%b[%k, %c0] {leadDimension = 32 : index}",
                "FLAG",
                transposed ? "{b_transpose}" : "",
                "STORED",
                stored,
                "FACTOR",
                factor,
                "SUM",
                sum,
                "DEPTH",
                depth,
                "M",
                m,
                "N",
                n,
                "K",
                k);
        Tensor a = whole(random, 5, stored, 2L * m, depth);
        Tensor b = transposed ? whole(random, 5, stored, n, depth) : whole(random, 5, stored, depth, 32);
        Tensor c = whole(random, 50, sum, 2L * m, n);

        Tensor result = run(program, a, b, c).argument(2);

        double[] wide = elements(b);
        Tensor used = transposed ? b : tensor(stored, table(depth * n, at -> wide[at / n * 32 + at % n]), depth, n);
        assertValues(result, product(a, used, c, transposed));
    }

    @Test
    void subgroupMma_constantAndElementwise_applyToEveryElement() {
        Program program = mlir("""
            !C = !gpu.mma_matrix<16x16xf16, "COp">
            func.func @main(%x: memref<16x16xf16>, %y: memref<16x16xf16>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c32 = arith.constant 32 : index
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
                %three = arith.constant 3.0 : f16
                %threes = gpu.subgroup_mma_constant_matrix %three : !C
                %m = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 16 : index, transpose} : memref<16x16xf16> -> !C
                %r = gpu.subgroup_mma_elementwise mulf %m, %threes : (!C, !C) -> !C
                gpu.subgroup_mma_store_matrix %r, %y[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf16>
                gpu.terminator
              }
              return
            }
            """);
        Tensor x = whole(random, 500, "f16", 16, 16);
        double[] values = elements(x);

        Tensor y = run(program, x, poisoned("f16", 16, 16)).argument(1);

        assertValues(y, table(256, at -> 3 * values[at % 16 * 16 + at / 16]));
    }

    /** {@code run} elements fill a register, and 4 x {@code run} of them a row of one of ldmatrix's tiles. */
    @ParameterizedTest
    @CsvSource({"f16, f32, 2, true", "f16, f16, 2, false", "f32, f32, 1, true", "i8, i32, 4, true"})
    void mmaSync_fedByAsyncCopiesAndLdmatrix_addsTheProduct(String type, String sum, int run, boolean transposed) {
        int k = 8 * run;
        Program program = mlir(
                """
            #shared = #gpu.address_space<workgroup>
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                gpu.func @product(%a: memref<16x$Kx$T>, %b: memref<$BSHAPEx$T>, %c: memref<16x8x$SUM>)
                    workgroup(%sa: memref<16x$Kx$T, #shared> {llvm.align = 16 : i64},
                              %sb: memref<$BSHAPEx$T, #shared> {llvm.align = 16 : i64}) kernel {
                  %lane = gpu.thread_id x
                  %row = affine.apply affine_map<(l) -> (l mod 16)>(%lane)
                  %half = affine.apply affine_map<(l) -> (l floordiv 16 * $CHUNK)>(%lane)
                  %b0 = affine.apply affine_map<(l) -> ($BROW)>(%lane)
                  %b1 = affine.apply affine_map<(l) -> ($BCOLUMN)>(%lane)
                  %ta = nvgpu.device_async_copy %a[%row, %half], %sa[%row, %half], $CHUNK
                      : memref<16x$Kx$T> to memref<16x$Kx$T, #shared>
                  affine.if affine_set<(l) : (15 - l >= 0)>(%lane) {
                    %tb = nvgpu.device_async_copy %b[%b0, %b1], %sb[%b0, %b1], $CHUNK {bypassL1}
                        : memref<$BSHAPEx$T> to memref<$BSHAPEx$T, #shared>
                  }
                  %group = nvgpu.device_async_create_group %ta
                  nvgpu.device_async_wait %group
                  gpu.barrier
                  %x = nvgpu.ldmatrix %sa[%row, %half] {numTiles = 4 : i32, transpose = false}
                      : memref<16x$Kx$T, #shared> -> vector<4x$RUNx$T>
                  %y = nvgpu.ldmatrix %sb[%b0, %b1] {numTiles = 2 : i32, transpose = $FLIP}
                      : memref<$BSHAPEx$T, #shared> -> vector<2x$RUNx$T>
                  %top = affine.apply affine_map<(l) -> (l floordiv 4)>(%lane)
                  %bottom = affine.apply affine_map<(l) -> (l floordiv 4 + 8)>(%lane)
                  %column = affine.apply affine_map<(l) -> (l mod 4 * 2)>(%lane)
                  %z0 = vector.load %c[%top, %column] : memref<16x8x$SUM>, vector<2x$SUM>
                  %z1 = vector.load %c[%bottom, %column] : memref<16x8x$SUM>, vector<2x$SUM>
                  %both = vector.broadcast %z0 : vector<2x$SUM> to vector<2x2x$SUM>
                  %z = vector.insert %z1, %both[1] : vector<2x$SUM> into vector<2x2x$SUM>
                  %d = nvgpu.mma.sync(%x, %y, %z) {mmaShape = [16, 8, $K]$MODE}
                      : (vector<4x$RUNx$T>, vector<2x$RUNx$T>, vector<2x2x$SUM>) -> vector<2x2x$SUM>
                  %d0 = vector.extract %d[0] : vector<2x$SUM> from vector<2x2x$SUM>
                  %d1 = vector.extract %d[1] : vector<2x$SUM> from vector<2x2x$SUM>
                  vector.store %d0, %c[%top, %column] : memref<16x8x$SUM>, vector<2x$SUM>
                  vector.store %d1, %c[%bottom, %column] : memref<16x8x$SUM>, vector<2x$SUM>
                  gpu.return
                }
              }
              func.func @main(%a: memref<16x$Kx$T>, %b: memref<$BSHAPEx$T>, %c: memref<16x8x$SUM>) {
                %c1 = arith.constant 1 : index
                %c32 = arith.constant 32 : index
                gpu.launch_func @kernels::@product blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
                    args(%a : memref<16x$Kx$T>, %b : memref<$BSHAPEx$T>, %c : memref<16x8x$SUM>)
                return
              }
            }
            """,
                "BSHAPE",
                transposed ? "8x$K" : "$Kx8",
                "BROW",
                transposed ? "l mod 8" : "l mod 16",
                "BCOLUMN",
                transposed ? "l floordiv 8 mod 2 * $CHUNK" : "0",
                "FLIP",
                !transposed,
                "MODE",
                type.equals("f32") ? ", tf32Enabled" : "",
                "CHUNK",
                4 * run,
                "RUN",
                run,
                "SUM",
                sum,
                "K",
                k,
                "T",
                type);
        Tensor a = whole(random, 9, type, 16, k);
        Tensor b = transposed ? whole(random, 9, type, 8, k) : whole(random, 9, type, k, 8);
        Tensor c = whole(random, 50, sum, 16, 8);

        assertValues(run(program, a, b, c).argument(2), product(a, b, c, transposed));
    }

    @Test
    void asyncCopy_ofFewerElementsInTwoGroups_fillsWithZerosAndLandsByGroup() {
        Program program = mlir("""
            !Shared = memref<2x128xf32, #gpu.address_space<workgroup>>
            memref.global "private" @tiles : !Shared = uninitialized {alignment = 16}
            func.func @main(%x: memref<2x128xf32>, %y: memref<2x128xf32>) {
              %c1 = arith.constant 1 : index
              %c32 = arith.constant 32 : index
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
                %c0 = arith.constant 0 : index
                %tiles = memref.get_global @tiles : !Shared
                %at = affine.apply affine_map<(t) -> (4 * t)>(%t)
                %count = affine.apply affine_map<(t) -> (t mod 5)>(%t)
                %first = nvgpu.device_async_copy %x[%c0, %at], %tiles[%c0, %at], 4, %count : memref<2x128xf32> to !Shared
                %g0 = nvgpu.device_async_create_group %first
                %second = nvgpu.device_async_copy %x[%c1, %at], %tiles[%c1, %at], 4 : memref<2x128xf32> to !Shared
                %g1 = nvgpu.device_async_create_group %second
                nvgpu.device_async_wait %g0 {numGroups = 1 : i32}
                %v0 = vector.load %tiles[%c0, %at] : !Shared, vector<4xf32>
                vector.store %v0, %y[%c0, %at] : memref<2x128xf32>, vector<4xf32>
                nvgpu.device_async_wait %g1
                %v1 = vector.load %tiles[%c1, %at] : !Shared, vector<4xf32>
                vector.store %v1, %y[%c1, %at] : memref<2x128xf32>, vector<4xf32>
                gpu.terminator
              }
              return
            }
            """);
        Tensor x = reals(random, "f32", 2, 128);
        double[] values = elements(x);

        Tensor y = run(program, x, poisoned("f32", 2, 128)).argument(1);

        assertValues(y, table(256, at -> at >= 128 || at % 4 < at / 4 % 5 ? values[at] : 0));
    }
}
