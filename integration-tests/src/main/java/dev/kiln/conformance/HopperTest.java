package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertClose;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.internal.Resources;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tensor copy engine, mbarriers and wgmma. */
class HopperTest extends OnEachDevice {
    @BeforeEach
    void requireHopper() {
        requireChip(90);
        assumeTrue(List.of("", "sm_90a").contains(limits().getChip()), "only sm_90a has wgmma");
    }

    /** This kernel gave right results on an H100, so it also checks the CPU device's idea of these instructions. */
    @ParameterizedTest
    @CsvSource({"128, 256, 64", "200, 264, 328"})
    void tunedProduct_withMapsByValue_matchesJava(int m, int n, int k) {
        String kernel = Resources.text(HopperTest.class, "matmul_sm90.mlir");
        Program program = mlir(
                """
            !A = !nvgpu.tensormap.descriptor<tensor = memref<128x64xbf16, 3>, $OPTIONS>
            !B = !nvgpu.tensormap.descriptor<tensor = memref<64x64xbf16, 3>, $OPTIONS>
            $KERNEL
              func.func @main(%a: memref<?x?xbf16>, %b: memref<?x?xbf16>, %c: memref<?x?xbf16>, %m: i32, %n: i32, %k: i32) {
                %c1 = arith.constant 1 : index
                %c3 = arith.constant 3 : index
                %c64 = arith.constant 64 : index
                %c128 = arith.constant 128 : index
                %c384 = arith.constant 384 : index
                %bytes = arith.constant 229440 : i32
                %anyA = memref.cast %a : memref<?x?xbf16> to memref<*xbf16>
                %anyB = memref.cast %b : memref<?x?xbf16> to memref<*xbf16>
                %anyC = memref.cast %c : memref<?x?xbf16> to memref<*xbf16>
                %mapA = nvgpu.tma.create.descriptor %anyA box[%c128, %c64] : memref<*xbf16> -> !A
                %mapB = nvgpu.tma.create.descriptor %anyB box[%c64, %c64] : memref<*xbf16> -> !B
                %mapC = nvgpu.tma.create.descriptor %anyC box[%c64, %c64] : memref<*xbf16> -> !B
                gpu.launch_func @matmul::@matmul blocks in (%c3, %c1, %c1) threads in (%c384, %c1, %c1)
                    dynamic_shared_memory_size %bytes args(%mapA : !A, %mapB : !B, %mapC : !B, %m : i32, %n : i32, %k : i32)
                return
              }
            }
            """,
                "OPTIONS",
                "swizzle = swizzle_128b, l2promo = none, oob = zero, interleave = none",
                "KERNEL",
                kernel.replace("gpu.module @", "module attributes {gpu.container_module} { gpu.module @"));
        Tensor a = reals(random, "bf16", m, k);
        Tensor b = reals(random, "bf16", k, n);

        RunResult result = run(
                program,
                a,
                b,
                poisoned("bf16", m, n),
                Tensor.scalar(Type.i32, m),
                Tensor.scalar(Type.i32, n),
                Tensor.scalar(Type.i32, k));

        assertClose(result.argument(2), product(a, b, tensor("f32", new double[m * n], m, n), false), 0x1p-8);
    }

    @Test
    void warpgroupMma_onTilesInStaticSharedMemory_givesTheProduct() {
        Program program = mlir("""
            !Tile = memref<64x64xf16, 3>
            !Map = !nvgpu.tensormap.descriptor<tensor = !Tile, swizzle = swizzle_128b, l2promo = none, oob = zero, interleave = none>
            !Barrier = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
            !Operand = !nvgpu.warpgroup.descriptor<tensor = !Tile>
            !Sums = !nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>
            memref.global "private" @left : !Tile = uninitialized
            memref.global "private" @right : !Tile = uninitialized
            memref.global "private" @sums : memref<64x64xf32, 3> = uninitialized
            func.func @main(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<64x64xf32>) {
              %c1 = arith.constant 1 : index
              %c64 = arith.constant 64 : index
              %c128 = arith.constant 128 : index
              %anyA = memref.cast %a : memref<64x64xf16> to memref<*xf16>
              %anyB = memref.cast %b : memref<64x64xf16> to memref<*xf16>
              %mapA = nvgpu.tma.create.descriptor %anyA box[%c64, %c64] : memref<*xf16> -> !Map
              %mapB = nvgpu.tma.create.descriptor %anyB box[%c64, %c64] : memref<*xf16> -> !Map
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%t, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1) {
                %c0 = arith.constant 0 : index
                %bytes = arith.constant 16384 : index
                %even = arith.constant false
                %left = memref.get_global @left : !Tile
                %right = memref.get_global @right : !Tile
                %sums = memref.get_global @sums : memref<64x64xf32, 3>
                %last = arith.constant 127 : index
                %leader = arith.cmpi eq, %t, %last : index
                %ready = nvgpu.mbarrier.create -> !Barrier
                nvgpu.mbarrier.init %ready[%c0], %c1, predicate = %leader : !Barrier
                gpu.barrier
                nvgpu.tma.prefetch.descriptor %mapA, predicate = %leader : !Map
                nvgpu.mbarrier.arrive.expect_tx %ready[%c0], %bytes, predicate = %leader : !Barrier
                nvgpu.tma.async.load %mapA[%c0, %c0], %ready[%c0] to %left, predicate = %leader : !Map, !Barrier -> !Tile
                nvgpu.tma.async.load %mapB[%c0, %c0], %ready[%c0] to %right, predicate = %leader : !Map, !Barrier -> !Tile
                nvgpu.mbarrier.try_wait.parity %ready[%c0], %even, %bytes : !Barrier
                %x = nvgpu.warpgroup.generate.descriptor %left, %mapA : !Tile, !Map -> !Operand
                %y = nvgpu.warpgroup.generate.descriptor %right, %mapB : !Tile, !Map -> !Operand
                %zeros = nvgpu.warpgroup.mma.init.accumulator -> !Sums
                %z = nvgpu.warpgroup.mma %x, %y, %zeros {transposeB, waitGroup = 0} : !Operand, !Operand, !Sums -> !Sums
                nvgpu.warpgroup.mma.store %z, %sums : !Sums to memref<64x64xf32, 3>
                gpu.barrier
                affine.for %i = 0 to 32 {
                  %row = affine.apply affine_map<(i, t) -> (2 * i + t floordiv 64)>(%i, %t)
                  %column = affine.apply affine_map<(t) -> (t mod 64)>(%t)
                  %v = memref.load %sums[%row, %column] : memref<64x64xf32, 3>
                  memref.store %v, %c[%row, %column] : memref<64x64xf32>
                }
                gpu.terminator
              }
              return
            }
            """);
        Tensor a = whole(random, 9, "f16", 64, 64);
        Tensor b = whole(random, 9, "f16", 64, 64);

        Tensor c = run(program, a, b, poisoned("f32", 64, 64)).argument(2);

        assertValues(c, product(a, b, tensor("f32", new double[64 * 64], 64, 64), false));
    }

    private static final Program MOVE_BOX = mlir("""
        !Box = memref<2x3x8xf32, 3>
        !Map = !nvgpu.tensormap.descriptor<tensor = !Box, swizzle = none, l2promo = none, oob = zero, interleave = none>
        !Barrier = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
        memref.global "private" @box : !Box = uninitialized
        func.func @main(%x: memref<?x?x?xf32>, %y: memref<2x3x8xf32>, %width: index) {
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %c3 = arith.constant 3 : index
          %anyX = memref.cast %x : memref<?x?x?xf32> to memref<*xf32>
          %anyY = memref.cast %y : memref<2x3x8xf32> to memref<*xf32>
          %from = nvgpu.tma.create.descriptor %anyX box[%c2, %c3, %width] : memref<*xf32> -> !Map
          %to = nvgpu.tma.create.descriptor %anyY box[%c2, %c3, %width] : memref<*xf32> -> !Map
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                     threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
            %c0 = arith.constant 0 : index
            %c4 = arith.constant 4 : index
            %bytes = arith.constant 192 : index
            %even = arith.constant false
            %box = memref.get_global @box : !Box
            %ready = nvgpu.mbarrier.create -> !Barrier
            nvgpu.mbarrier.init %ready[%c0], %c1 : !Barrier
            nvvm.fence.mbarrier.init
            nvgpu.mbarrier.arrive.expect_tx %ready[%c0], %bytes : !Barrier
            nvgpu.tma.async.load %from[%c4, %c3, %c1], %ready[%c0] to %box : !Map, !Barrier -> !Box
            nvgpu.mbarrier.try_wait.parity %ready[%c0], %even, %bytes : !Barrier
            nvgpu.tma.async.store %box to %to[%c0, %c0, %c0] : !Box -> !Map
            nvvm.cp.async.bulk.commit.group
            nvvm.cp.async.bulk.wait_group 0
            gpu.terminator
          }
          return
        }
        """);

    @Test
    void tensorCopy_ofABoxThatPassesTheEdges_fillsWithZeros() {
        Tensor x = reals(random, "f32", 4, 5, 8);
        double[] values = elements(x);

        Tensor y = run(MOVE_BOX, x, poisoned("f32", 2, 3, 8), size(8)).argument(1);

        assertValues(
                y,
                table(
                        48,
                        at -> at / 8 % 3 < 2 && at % 8 < 4
                                ? values[(1 + at / 24) * 40 + (3 + at / 8 % 3) * 8 + 4 + at % 8]
                                : 0));
    }

    @ParameterizedTest
    @CsvSource({"7, 8, multiples of 16 bytes", "8, 257, from 1 to 256", "8, 3, but they have 12"})
    void tensorMap_thatTheEngineCannotUse_isRefusedAtTheOp(int columns, int width, String cause) {
        KilnException error = refused(
                "PROGRAM_FAILED",
                () -> run(MOVE_BOX, reals(random, "f32", 4, 5, columns), poisoned("f32", 2, 3, 8), size(width)),
                cause);

        assertPointsAt(error, MOVE_BOX, "nvgpu.tma.create.descriptor");
    }
}
