package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Instructions that need more alignment than their memrefs' elements have. */
class AlignmentTest extends OnEachDevice {
    /** A tile that follows one float in shared memory is copied in, and read by ldmatrix and by wmma, each at a given offset. */
    private static final Program AFTER_ONE_FLOAT = mlir("""
        !Tile = memref<17x16xf16, #gpu.address_space<workgroup>>
        !One = memref<1xf32, #gpu.address_space<workgroup>>
        !C = !gpu.mma_matrix<16x16xf16, "COp">
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            gpu.func @read(%x: memref<17x16xf16>, %rows: memref<32x8xf16>, %matrix: memref<16x16xf16>, %scale: memref<1xf32>,
                           %to: index, %from: index, %ld: index, %wmma: index) workgroup(%one: !One, %tile: !Tile) kernel {
              %c0 = arith.constant 0 : index
              %lane = gpu.thread_id x
              %s = memref.load %scale[%c0] : memref<1xf32>
              memref.store %s, %one[%c0] : !One
              %row = affine.apply affine_map<(l) -> (l mod 16)>(%lane)
              %half = affine.apply affine_map<(l) -> (l floordiv 16 * 8)>(%lane)
              %target = arith.addi %half, %to : index
              %source = arith.addi %half, %from : index
              %copy = nvgpu.device_async_copy %x[%row, %source], %tile[%row, %target], 8 : memref<17x16xf16> to !Tile
              %group = nvgpu.device_async_create_group %copy
              nvgpu.device_async_wait %group
              gpu.barrier
              %start = arith.addi %half, %ld : index
              %pairs = nvgpu.ldmatrix %tile[%row, %start] {numTiles = 4 : i32, transpose = false} : !Tile -> vector<4x2xf16>
              %flat = vector.shape_cast %pairs : vector<4x2xf16> to vector<8xf16>
              vector.store %flat, %rows[%lane, %c0] : memref<32x8xf16>, vector<8xf16>
              %all = gpu.subgroup_mma_load_matrix %tile[%c0, %wmma] {leadDimension = 16 : index} : !Tile -> !C
              gpu.subgroup_mma_store_matrix %all, %matrix[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf16>
              %kept = memref.load %one[%c0] : !One
              memref.store %kept, %scale[%c0] : memref<1xf32>
              gpu.return
            }
          }
          func.func @main(%x: memref<17x16xf16>, %rows: memref<32x8xf16>, %matrix: memref<16x16xf16>, %scale: memref<1xf32>,
                          %to: index, %from: index, %ld: index, %wmma: index) {
            %c1 = arith.constant 1 : index
            %c32 = arith.constant 32 : index
            gpu.launch_func @kernels::@read blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
                args(%x : memref<17x16xf16>, %rows : memref<32x8xf16>, %matrix : memref<16x16xf16>, %scale : memref<1xf32>,
                     %to : index, %from : index, %ld : index, %wmma : index)
            return
          }
        }""");

    @BeforeEach
    void requireAmpere() {
        requireChip(80);
    }

    private RunResult read(Tensor x, int to, int from, int ld, int wmma) {
        return runUntuned(
                AFTER_ONE_FLOAT,
                x,
                poisoned("f16", 32, 8),
                poisoned("f16", 16, 16),
                reals(random, "f32", 1),
                size(to),
                size(from),
                size(ld),
                size(wmma));
    }

    @Test
    void sharedTile_afterOneFloat_isAlignedForCopiesLdmatrixAndWmma() {
        Tensor x = whole(random, 999, "f16", 17, 16);
        double[] values = elements(x);

        var result = read(x, 0, 0, 0, 0);

        // Lane l has the pair at row l / 4 and column l % 4 * 2 of each 8 x 8 tile, and the tiles go down first.
        assertValues(
                result.argument(1),
                table(256, i -> values[(i / 32 + i / 2 % 2 * 8) * 16 + i / 4 % 2 * 8 + i / 8 % 4 * 2 + i % 2]));
        assertValues(result.argument(2), Arrays.copyOf(values, 256));
        assertThat(Kiln.ptx(AFTER_ONE_FLOAT, "sm_80")).containsPattern("\\.shared \\.align 32 \\.b8 \\w+\\[544]");
    }

    @ParameterizedTest
    @CsvSource({
        "2, 0, 0, 0, nvgpu.device_async_copy, a destination address",
        "0, 4, 0, 0, nvgpu.device_async_copy, a source address",
        "0, 0, 4, 0, nvgpu.ldmatrix, a row address",
        "0, 0, 0, 2, gpu.subgroup_mma_load_matrix, a matrix address"
    })
    void address_thatAGpuFaultsOn_isRefusedAtItsOp(int to, int from, int ld, int wmma, String op, String what) {
        assumeTrue(device.equals("cpu"), "a GPU's fault names no op");
        Tensor x = whole(random, 9, "f16", 17, 16);

        KilnException error =
                Kiln.refused("PROGRAM_FAILED", () -> read(x, to, from, ld, wmma), what, "multiple of 16 bytes");

        Kiln.assertPointsAt(error, AFTER_ONE_FLOAT, op);
    }

    @Test
    void wmma_leadingDimensionOfNoWholeAccesses_isRefusedAtItsOp() {
        assumeTrue(device.equals("cpu"), "a GPU's fault names no op");
        Program program = mlir("""
            func.func @main(%c: memref<16x17xf32>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c32 = arith.constant 32 : index
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
                %one = arith.constant 1.0 : f32
                %m = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<16x16xf32, "COp">
                gpu.subgroup_mma_store_matrix %m, %c[%c0, %c0] {leadDimension = 17 : index}
                    : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x17xf32>
                gpu.terminator
              }
              return
            }""");

        KilnException error = Kiln.refused(
                "PROGRAM_FAILED", () -> runUntuned(program, poisoned("f32", 16, 17)), "a leading dimension");

        Kiln.assertPointsAt(error, program, "gpu.subgroup_mma_store_matrix");
    }

    @Test
    void hostsGlobalAndStackArray_thatAKernelCopiesFrom_areAligned() {
        Program program = mlir("""
            !Tile = memref<8xf32, #gpu.address_space<workgroup>>
            memref.global "private" @odd : memref<1xi8> = dense<1>
            memref.global "private" @table : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]> {alignment = 4}
            func.func @main(%x: memref<4xf32>, %y: memref<8xf32>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c4 = arith.constant 4 : index
              %odd = memref.get_global @odd : memref<1xi8>
              %table = memref.get_global @table : memref<4xf32>
              %local = memref.alloca() : memref<4xf32>
              %byte = memref.alloca() : memref<1xi8>
              memref.copy %odd, %byte : memref<1xi8> to memref<1xi8>
              memref.copy %x, %local : memref<4xf32> to memref<4xf32>
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) workgroup(%tile : !Tile) {
                %a = nvgpu.device_async_copy %table[%c0], %tile[%c0], 4 : memref<4xf32> to !Tile
                %b = nvgpu.device_async_copy %local[%c0], %tile[%c4], 4 : memref<4xf32> to !Tile
                %group = nvgpu.device_async_create_group %a, %b
                nvgpu.device_async_wait %group
                %all = vector.load %tile[%c0] : !Tile, vector<8xf32>
                vector.store %all, %y[%c0] : memref<8xf32>, vector<8xf32>
                gpu.terminator
              }
              return
            }""");
        Tensor x = reals(random, "f32", 4);
        double[] values = elements(x);

        assertValues(
                runUntuned(program, x, poisoned("f32", 8)).argument(1), table(8, i -> i < 4 ? i + 1 : values[i - 4]));
    }
}
