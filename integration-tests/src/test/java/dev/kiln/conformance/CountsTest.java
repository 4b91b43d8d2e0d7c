package dev.kiln.conformance;

import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.KernelProfile;
import dev.kiln.v1.Profile;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The CPU device's counts, against figures that follow from the definitions. */
class CountsTest {
    private final Random random = new Random(2024);

    private static Profile profile(String chip, Program program, Tensor... arguments) {
        Call call = Call.forProgram(program)
                .withDevice("cpu")
                .withOptions(CompileOptions.newBuilder().setTuneForChip(chip).build())
                .withProfile()
                .withArguments(arguments);
        return Kiln.CLIENT.run(call).profile();
    }

    /** Of a kernel whose 4 blocks have 64 threads each, with %i the thread's number in the grid. */
    private KernelProfile ofBody(String body) {
        Program program = mlir("""
            !V = memref<16384xf32>
            !S = memref<2048xf32, #gpu.address_space<workgroup>>
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                func.func @copy(%x: !V, %y: !V, %j: index) {
                  %v = memref.load %x[%j] : !V
                  memref.store %v, %y[%j] : !V
                  return
                }
                gpu.func @kernel(%x: !V, %y: !V) workgroup(%s: !S) kernel {
                  %t = gpu.thread_id x
                  %i = gpu.global_id x
                  %c0 = arith.constant 0 : index
                  %c1 = arith.constant 1 : index
                  $BODY
                  gpu.return
                }
              }
              func.func @main(%x: !V, %y: !V) {
                %c1 = arith.constant 1 : index
                %c4 = arith.constant 4 : index
                %c64 = arith.constant 64 : index
                gpu.launch_func @kernels::@kernel blocks in (%c4, %c1, %c1) threads in (%c64, %c1, %c1) args(%x : !V, %y : !V)
                return
              }
            }""", "BODY", body);
        return profile("", program, whole(random, 9, "f32", 16384), poisoned("f32", 16384))
                .getKernels(0);
    }

    private static List<Long> traffic(KernelProfile kernel) {
        return List.of(kernel.getGlobalBytesUsed(), kernel.getGlobalBytesMoved(), kernel.getGlobalBytesDistinct());
    }

    private static List<String> advice(KernelProfile kernel) {
        return kernel.getAdviceList().stream().map(Diagnostic::getMessage).toList();
    }

    /** Eight warps each store four sectors. {@code each} are the sectors of a warp's load, and {@code all} those of all loads. */
    @ParameterizedTest
    @CsvSource({
        "i, 4, 32",
        "i + 1, 5, 33",
        "i * 2, 8, 64",
        "i * 8, 32, 256",
        "i * 33, 32, 256",
        "255 - i, 4, 32",
        "0, 1, 1"
    })
    void stridedCopy_movesTheSectorsThatItsWarpsTouch(String index, long each, long all) {
        KernelProfile kernel = ofBody("""
            %j = affine.apply affine_map<(i) -> ($INDEX)>(%i)
            %v = memref.load %x[%j] : !V
            memref.store %v, %y[%i] : !V""".replace("$INDEX", index));

        assertThat(traffic(kernel)).containsExactly(2 * 256 * 4L, 8 * (each + 4) * 32, (all + 32) * 32);
        assertThat(advice(kernel))
                .hasSize(each >= 8 ? 1 : 0)
                .allMatch(text -> text.startsWith("'memref.load' op has poor coalescing"));
    }

    /** Without its alignment a vector is four loads, each of which touches all 16 of the warp's sectors. */
    @ParameterizedTest
    @CsvSource({"16, 1", "8, 2", "4, 4"})
    void vectorLoad_takesAnInstructionForEachAlignedPiece(int alignment, long instructions) {
        KernelProfile kernel = ofBody("""
            %j = affine.apply affine_map<(i) -> (i * 4)>(%i)
            %v = vector.load %x[%j] {alignment = $BYTES} : !V, vector<4xf32>
            vector.store %v, %y[%j] {alignment = 16} : !V, vector<4xf32>""".replace("$BYTES", "" + alignment));

        assertThat(traffic(kernel)).containsExactly(8192L, 4096 * (instructions + 1), 8192L);
    }

    /** In each of two iterations half of a warp's lanes copy: the even ones, and then the odd. So each sector moves twice. */
    @Test
    void divergentLanes_areGroupedByIterationAndNotByTheirOwnCount() {
        KernelProfile kernel = ofBody("""
            affine.for %round = 0 to 2 {
              %parity = affine.apply affine_map<(i) -> (i mod 2)>(%i)
              %mine = arith.cmpi eq, %parity, %round : index
              scf.if %mine {
                func.call @copy(%x, %y, %i) : (!V, !V, index) -> ()
              }
            }""");

        assertThat(traffic(kernel)).containsExactly(2048L, 4096L, 2048L);
    }

    /** Odd lanes run the inner loop twice, which must not put them out of step in the next outer iteration. */
    @Test
    void lanes_afterAnUnevenLoop_reconverge() {
        KernelProfile kernel = ofBody("""
            affine.for %outer = 0 to 3 {
              %count = affine.apply affine_map<(i) -> (1 + i mod 2)>(%i)
              scf.for %inner = %c0 to %count step %c1 {
                %j = affine.apply affine_map<(i, o, n) -> (i + 512 * o + 256 * n)>(%i, %outer, %inner)
                func.call @copy(%x, %y, %j) : (!V, !V, index) -> ()
              }
            }""");

        assertThat(traffic(kernel)).containsExactly(3 * 3072L, 3 * 4096L, 3 * 4096L);
    }

    @ParameterizedTest
    @CsvSource({
        "t, 1, 0",
        "t * 2, 1, 1",
        "t * 3, 1, 0",
        "t * 32, 1, 31",
        "t floordiv 4, 1, 0",
        "t mod 2 * 32, 1, 1",
        "t * 2, 2, 0",
        "t * 4, 2, 2",
        "t * 4, 4, 0",
        "t * 32, 4, 28"
    })
    void sharedLoad_takesAPassForEachAddressInItsBusiestBank(String index, int floats, long extraPasses) {
        KernelProfile kernel = ofBody(Kiln.fill("""
            %j = affine.apply affine_map<(t) -> ($INDEX)>(%t)
            %v = vector.load %s[%j] {alignment = $BYTES} : !S, vector<$Nxf32>
            %place = affine.apply affine_map<(i) -> (i * $N)>(%i)
            vector.store %v, %y[%place] {alignment = $BYTES} : !V, vector<$Nxf32>""", "INDEX", index, "BYTES", 4 * floats, "N", floats));

        assertThat(kernel.getSharedAccesses()).isEqualTo(8);
        assertThat(kernel.getSharedConflicts()).isEqualTo(8 * extraPasses);
        assertThat(traffic(kernel)).containsOnly(256L * 4 * floats);
    }

    @Test
    void arithmetic_countsTwoForAMultiplyAddAndOneForAFunction() {
        KernelProfile kernel = ofBody("""
            %v = vector.load %x[%i] : !V, vector<4xf32>
            %w = vector.fma %v, %v, %v : vector<4xf32>
            %first = vector.extract %w[0] : f32 from vector<4xf32>
            %power = math.exp %first : f32
            %whole = arith.fptosi %power : f32 to i32
            %square = arith.muli %whole, %whole : i32
            %back = arith.sitofp %square : i32 to f32
            %sum = memref.atomic_rmw addf %back, %y[%c0] : (f32, !V) -> f32""");

        assertThat(kernel.getScalarOps()).isEqualTo(256 * (4 * 2 + 1 + 1));
    }

    /** Each of 6 tiles has 32 warps, which store a row and load a column. Unpadded, a column lies in one bank. */
    @ParameterizedTest
    @CsvSource({"32, 31", "33, 0"})
    void transpose_hasConflictsUnlessItsTileIsPadded(int pitch, long extraPasses) {
        String text = SamplesTest.file("transpose.mlir")
                .replace("threads(%y, %x", "threads(%x, %y")
                .replace("%mirrored =", "gpu.barrier %mirrored =")
                .replace("32x32", "32x" + pitch);

        Profile profile =
                profile("sm_80", Program.forText(text), whole(random, 9, "f32", 64, 96), poisoned("f32", 96, 64));

        KernelProfile kernel = profile.getKernels(0);
        assertThat(traffic(kernel)).containsOnly(2 * 64 * 96 * 4L);
        assertThat(kernel.getSharedAccesses()).isEqualTo(6 * 32 * 2);
        assertThat(kernel.getSharedConflicts()).isEqualTo(6 * 32 * extraPasses);
        assertThat(profile.getPeakDeviceBytes()).isEqualTo(2 * 64 * 96 * 4);
        assertThat(advice(kernel))
                .hasSize(pitch == 32 ? 2 : 1)
                .last()
                .asString()
                .contains("at most 6 of 108 multiprocessors");
    }

    /** C += A B of 64 x 96 x 128 in tiles of 16, with a thread for each element of C. */
    @Test
    void tiledProduct_readsEachFactorOnceForEachTileOfTheOther() {
        Program program = mlir("""
            !Tile = memref<16x16xf32, #gpu.address_space<workgroup>>
            #place = affine_map<(tile, within) -> (tile * 16 + within)>
            func.func @main(%a: memref<64x128xf32>, %b: memref<128x96xf32>, %c: memref<64x96xf32>) {
              %c1 = arith.constant 1 : index
              %c4 = arith.constant 4 : index
              %c6 = arith.constant 6 : index
              %c16 = arith.constant 16 : index
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c6, %gy = %c4, %gz = %c1)
                  threads(%x, %y, %z) in (%sx = %c16, %sy = %c16, %sz = %c1) workgroup(%left : !Tile, %right : !Tile) {
                %row = affine.apply #place(%by, %y)
                %column = affine.apply #place(%bx, %x)
                %start = memref.load %c[%row, %column] : memref<64x96xf32>
                %total = affine.for %tile = 0 to 8 iter_args(%outer = %start) -> f32 {
                  %ka = affine.apply #place(%tile, %x)
                  %kb = affine.apply #place(%tile, %y)
                  %va = memref.load %a[%row, %ka] : memref<64x128xf32>
                  %vb = memref.load %b[%kb, %column] : memref<128x96xf32>
                  memref.store %va, %left[%y, %x] : !Tile
                  memref.store %vb, %right[%y, %x] : !Tile
                  gpu.barrier
                  %part = affine.for %k = 0 to 16 iter_args(%sum = %outer) -> f32 {
                    %p = memref.load %left[%y, %k] : !Tile
                    %q = memref.load %right[%k, %x] : !Tile
                    %more = math.fma %p, %q, %sum : f32
                    affine.yield %more : f32
                  }
                  gpu.barrier
                  affine.yield %part : f32
                }
                memref.store %total, %c[%row, %column] : memref<64x96xf32>
                gpu.terminator
              }
              return
            }""");
        long a = 64 * 128 * 4;
        long b = 128 * 96 * 4;
        long c = 64 * 96 * 4;

        KernelProfile kernel = profile(
                        "",
                        program,
                        whole(random, 9, "f32", 64, 128),
                        whole(random, 9, "f32", 128, 96),
                        whole(random, 9, "f32", 64, 96))
                .getKernels(0);

        assertThat(traffic(kernel)).containsExactly(6 * a + 4 * b + 2 * c, 6 * a + 4 * b + 2 * c, a + b + 2 * c);
        assertThat(kernel.getSharedAccesses()).isEqualTo(24 * 8 * 8 * (2 + 16 * 2));
        assertThat(kernel.getSharedConflicts()).isZero();
        assertThat(kernel.getScalarOps()).isEqualTo(2 * 64 * 96 * 128);
        assertThat(kernel.getTensorCoreOps()).isZero();
        assertThat(kernel.getAdviceList()).isEmpty();
    }

    /** 120 x 128 x 192. The rows are padded to 128 for the tensor cores, but the copies stop at the edge. */
    @ParameterizedTest
    @CsvSource({"sm_80, main_mma_64x64, 2", "sm_90a, main_wgmma_128x64, 1"})
    void generatedProduct_countsItsPaddingOnTensorCores(String chip, String name, long tilesDown) {
        Program program = mlir("""
            func.func @main(%a: memref<120x192xf16>, %b: memref<192x128xf16>, %c: memref<120x128xf32>) {
              linalg.matmul ins(%a, %b : memref<120x192xf16>, memref<192x128xf16>) outs(%c : memref<120x128xf32>)
              return
            }""");
        long a = 120 * 192 * 2;
        long b = 192 * 128 * 2;
        long c = 120 * 128 * 4;

        KernelProfile kernel = profile(
                        chip,
                        program,
                        whole(random, 3, "f16", 120, 192),
                        whole(random, 3, "f16", 192, 128),
                        whole(random, 3, "f32", 120, 128))
                .getKernels(0);

        long used = 2 * a + tilesDown * b + 2 * c;
        assertThat(kernel.getName()).isEqualTo(name);
        assertThat(kernel.getLocation().getLine()).isEqualTo(2);
        assertThat(kernel.getTensorCoreOps()).isEqualTo(2 * 128 * 128 * 192);
        assertThat(traffic(kernel)).containsExactly(used, used, a + b + 2 * c);
        assertThat(kernel.getSharedConflicts()).isZero();
    }

    @Test
    void fillsAndCopies_areListedAndTemporariesCountOnlyWhileTheyLive() {
        Program program = mlir("""
            func.func @main(%y: memref<?xf32>, %n: index) {
              %one = arith.constant 1.0 : f32
              affine.for %round = 0 to 3 {
                %scratch = gpu.alloc (%n) : memref<?xf32>
                gpu.memset %scratch, %one : memref<?xf32>, f32
                gpu.memcpy %y, %scratch : memref<?xf32>, memref<?xf32>
                gpu.dealloc %scratch : memref<?xf32>
              }
              return
            }""");

        Profile profile = profile("", program, poisoned("f32", 4096), size(4096));

        assertThat(profile.getKernelsList())
                .extracting(kernel -> kernel.getLocation().getLine())
                .containsExactly(5, 6);
        assertThat(profile.getKernelsList())
                .extracting(KernelProfile::getLaunches)
                .containsOnly(3L);
        assertThat(traffic(profile.getKernels(0))).containsOnly(3 * 16384L);
        assertThat(profile.getKernels(1).getName()).isEqualTo("copy");
        assertThat(traffic(profile.getKernels(1))).containsOnly(2 * 3 * 16384L);
        assertThat(profile.getPeakDeviceBytes()).isEqualTo(2 * 16384);
    }
}
