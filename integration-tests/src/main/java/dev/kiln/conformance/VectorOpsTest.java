package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The vector dialect, in a kernel and on the host, against values worked out on paper. */
class VectorOpsTest extends OnEachDevice {
    /** Runs the ops in each place, on a copy of the numbers from 1 to 16, and stores the %r that they give. */
    private static final String PROGRAM = """
        !m = memref<4x4xf32>
        !v = vector<2x4xf32>
        !a = vector<2xf32>
        !b = vector<4xf32>
        #dot = {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                iterator_types = ["parallel", "reduction"]}
        #gram = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (j, i)>],
                 iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<maxnumf>}
        func.func @work(%x: !m, %one: index, %out: memref<?xf32>) {
          %c0 = arith.constant 0 : index
          %c2 = arith.constant 2 : index
          %three = arith.addi %one, %c2 : index
          %pad = arith.constant -1.0 : f32
          %v = vector.load %x[%c0, %c0] : !m, !v
          %a = vector.load %x[%c0, %c0] : !m, !a
          %b = vector.load %x[%one, %c0] : !m, !b
          %mask = vector.create_mask %one, %three : vector<2x4xi1>
          $OPS
          %flat = vector.shape_cast %r : $TYPE to vector<$COUNTxf32>
          vector.store %flat, %out[%c0] : memref<?xf32>, vector<$COUNTxf32>
          return
        }
        func.func @main(%x: !m, %y: !m, %one: index, %host: memref<?xf32>, %device: memref<?xf32>) {
          call @work(%x, %one, %host) : (!m, index, memref<?xf32>) -> ()
          affine.parallel (%i) = (0) to (1) {
            func.call @work(%y, %one, %device) : (!m, index, memref<?xf32>) -> ()
          }
          return
        }
        """;

    static Stream<Arguments> cases() {
        return Stream.of(
                gives("!b", "%r = vector.multi_reduction <mul>, %v, %b [0] : !v to !b", 25, 72, 147, 256),
                gives("!a", """
                    %all = vector.multi_reduction <add>, %v, %pad [0, 1] : !v to f32
                    %r = vector.broadcast %all : f32 to !a""", 35, 35),
                gives("!a", """
                    %r = vector.mask %mask { vector.multi_reduction <add>, %v, %a [1] : !v to !a } : vector<2x4xi1> -> !a""", 7, 2),
                gives("!a", """
                    %whole = arith.fptosi %v : !v to vector<2x4xi32>
                    %cubes = math.ipowi %whole, %whole : vector<2x4xi32>
                    %start = arith.constant dense<300> : vector<2xi32>
                    %most = vector.multi_reduction <maxsi>, %cubes, %start [1] : vector<2x4xi32> to vector<2xi32>
                    %r = arith.sitofp %most : vector<2xi32> to !a""", 300, 16_777_216),
                gives("!a", "%r = vector.contract #dot %v, %b, %a : !v, !b into !a", 71, 176),
                gives("!a", """
                    %r = vector.mask %mask { vector.contract #dot %v, %b, %a : !v, !b into !a } : vector<2x4xi1> -> !a""", 39, 2),
                gives("vector<2x2xf32>", """
                    %half = arith.truncf %v : !v to vector<2x4xf16>
                    %start = arith.constant dense<[[0.0, 40.0], [0.0, 0.0]]> : vector<2x2xf32>
                    %r = vector.contract #gram %half, %half, %start : vector<2x4xf16>, vector<2x4xf16> into vector<2x2xf32>""", 16, 40, 32, 64),
                gives(
                        "!v",
                        "%r, %last = vector.scan <add>, %v, %a {inclusive = true, reduction_dim = 1} : !v, !a",
                        1,
                        3,
                        6,
                        10,
                        5,
                        11,
                        18,
                        26),
                gives(
                        "!v",
                        "%r, %last = vector.scan <mul>, %v, %a {inclusive = false, reduction_dim = 1} : !v, !a",
                        1,
                        1,
                        2,
                        6,
                        2,
                        10,
                        60,
                        420),
                gives("!v", """
                    %r = vector.mask %mask { vector.transfer_read %x[%one, %c0], %pad : !m, !v } : vector<2x4xi1> -> !v""", 5, 6, 7, -1, -1, -1, -1, -1),
                gives("!v", """
                    vector.mask %mask { vector.transfer_write %v, %x[%c2, %c0] : !v, !m } : vector<2x4xi1>
                    %r = vector.load %x[%c2, %c0] : !m, !v""", 1, 2, 3, 12, 13, 14, 15, 16),
                gives("!v", """
                    %r = vector.transfer_read %x[%one, %three], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : !m, !v""", 8, 12, 16, -1, -1, -1, -1, -1),
                gives("!v", """
                    %places = arith.constant dense<[[15, 0, 9, 1], [2, 2, 2, 2]]> : vector<2x4xi32>
                    %all = vector.constant_mask [2, 4] : vector<2x4xi1>
                    %r = vector.mask %mask {
                      vector.gather %x[%c0, %c0][%places], %all, %v : !m, vector<2x4xi32>, vector<2x4xi1>, !v into !v
                    } : vector<2x4xi1> -> !v""", 16, 1, 10, 4, 5, 6, 7, 8),
                gives("!v", """
                    %block = vector.load %x[%c0, %one] : !m, vector<2x2xf32>
                    %turned = vector.transpose %block, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
                    vector.store %turned, %x[%c2, %c2] : !m, vector<2x2xf32>
                    %r = vector.load %x[%c2, %c0] : !m, !v""", 9, 10, 2, 6, 13, 14, 3, 7),
                gives("!v", """
                    %row = vector.extract %v[%one] : !b from !v
                    %twice = vector.insert %row, %v[0] : !b into !v
                    %r = vector.insert %pad, %twice[%one, %three] : f32 into !v""", 5, 6, 7, 8, 5, 6, 7, -1),
                gives("!v", """
                    %e:8 = vector.to_elements %v : !v
                    %pair = vector.from_elements %e#7, %e#1 : !a
                    %r = vector.outerproduct %pair, %b : !a, !b""", 40, 48, 56, 64, 10, 12, 14, 16));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("cases")
    void ops_inAKernelAndOnTheHost_giveTheirValues(String type, String ops, double[] expected) {
        Tensor numbers = tensor("f32", table(16, i -> i + 1), 4, 4);
        Tensor out = poisoned("f32", expected.length);
        RunResult result = runOffloaded(
                mlir(PROGRAM, "OPS", ops, "TYPE", type, "COUNT", expected.length), numbers, numbers, size(1), out, out);

        assertValues(result.argument(3), expected);
        assertValues(result.argument(4), expected);
    }

    @Test
    void scalableVector_isRefusedAtItsOp() {
        Program program = mlir("""
            func.func @main(%x: f32) {
              %v = vector.broadcast %x : f32 to vector<[4]xf32>
              return
            }
            """);

        assertPointsAt(
                refused("UNSUPPORTED_PROGRAM", () -> run(program, Tensor.scalar(Type.f32, 1)), "scalable"),
                program,
                "vector.broadcast");
    }

    private static Arguments gives(String type, String ops, double... expected) {
        return arguments(type, ops, expected);
    }
}
