package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Launches whose blocks come in clusters. */
class ClusterTest extends OnEachDevice {
    private static final List<String> IDS =
            List.of("cluster_id", "cluster_dim", "cluster_block_id", "cluster_dim_blocks");

    @BeforeEach
    void requireHopper() {
        requireChip(90);
    }

    /** Each block of a grid of (4, 6, 2) writes its ids along x, y and z. */
    private static Program showIds(String attributes, String clusters) {
        var stores = new StringBuilder();
        for (int i = 0; i < 12; i++) {
            stores.append(Kiln.fill("""
                %v$I = gpu.$OP $AXIS
                %i$I = arith.constant $I : index
                memref.store %v$I, %out[%z, %y, %x, %i$I] : memref<2x6x4x12xindex>
                """, "I", i, "OP", IDS.get(i / 3), "AXIS", "xyz".charAt(i % 3)));
        }
        return mlir("""
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                gpu.func @ids(%out: memref<2x6x4x12xindex>) kernel $ATTRIBUTES {
                  %x = gpu.block_id x
                  %y = gpu.block_id y
                  %z = gpu.block_id z
                  $STORES
                  gpu.return
                }
              }
              func.func @main(%out: memref<2x6x4x12xindex>, %x: index, %y: index, %z: index) {
                %c1 = arith.constant 1 : index
                %c2 = arith.constant 2 : index
                %c4 = arith.constant 4 : index
                %c6 = arith.constant 6 : index
                gpu.launch_func @kernels::@ids $CLUSTERS blocks in (%c4, %c6, %c2) threads in (%c1, %c1, %c1)
                    args(%out : memref<2x6x4x12xindex>)
                return
              }
            }
            """, "ATTRIBUTES", attributes, "STORES", stores, "CLUSTERS", clusters);
    }

    private Tensor ids(Program program, int x, int y, int z) {
        return run(program, poisoned("index", 2, 6, 4, 12), size(x), size(y), size(z))
                .argument(0);
    }

    private static double[] expected(int... cluster) {
        int[] grid = {4, 6, 2};
        return table(48 * 12, at -> {
            int axis = at % 3;
            int block = new int[] {at / 12 % 4, at / 48 % 6, at / 288}[axis];
            return new int[] {block / cluster[axis], grid[axis] / cluster[axis], block % cluster[axis], cluster[axis]}
                    [at % 12 / 3];
        });
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1", "2, 3, 1", "2, 2, 2", "4, 1, 2"})
    void clusterIds_alongEveryAxis_tellEachBlockItsPlace(int x, int y, int z) {
        assertValues(ids(showIds("", "clusters in (%x, %y, %z)"), x, y, z), expected(x, y, z));
    }

    @Test
    void launch_withNoClusters_takesTheKernelsOwnSize() {
        assertValues(
                ids(showIds("attributes {known_cluster_size = array<i32: 2, 3, 1>}", ""), 0, 0, 0), expected(2, 3, 1));
    }

    @ParameterizedTest
    @CsvSource({
        "3, 1, 1, do not divide",
        "4, 3, 1, 1 to 8 blocks",
        "0, 1, 1, 1 to 8 blocks",
        "2, 2, 1, known_cluster_size"
    })
    void launch_clustersThatDoNotFit_isRefusedAtTheOp(int x, int y, int z, String cause) {
        Program program = showIds("attributes {known_cluster_size = array<i32: 2, 3, 1>}", "clusters in (%x, %y, %z)");

        assertPointsAt(refused("INVALID_LAUNCH", () -> ids(program, x, y, z), cause), program, "gpu.launch_func");
    }

    @Test
    void compile_forAChipWithoutClusters_isRefused() {
        refused(
                "UNSUPPORTED_PROGRAM",
                () -> Kiln.ptx(showIds("", "clusters in (%x, %y, %z)"), "sm_80"),
                "sm_90 or later");
    }
}
