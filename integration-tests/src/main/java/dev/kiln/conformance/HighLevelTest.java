package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.product;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** linalg, tensors, {@code scf.forall} and the async dialect. */
class HighLevelTest extends OnEachDevice {
    private static final Program MATMUL = mlir("""
        func.func @main(%a: memref<?x?xbf16>, %b: memref<?x?xbf16>, %c: memref<?x?xf32>) {
          linalg.matmul ins(%a, %b : memref<?x?xbf16>, memref<?x?xbf16>) outs(%c : memref<?x?xf32>)
          return
        }
        """);

    @ParameterizedTest
    @CsvSource({"1, 1, 1", "5, 0, 3", "17, 33, 9", "64, 20, 48"})
    void matmul_ofBf16_addsToTheOutput(int m, int k, int n) {
        Tensor a = whole(random, 9, "bf16", m, k);
        Tensor b = whole(random, 9, "bf16", k, n);
        Tensor c = whole(random, 9, "f32", m, n);

        assertValues(runOffloaded(MATMUL, a, b, c).argument(2), product(a, b, c, false));
    }

    @Test
    void matmul_sizesThatDisagree_isAnErrorAtTheOp() {
        Runnable call = () -> run(MATMUL, poisoned("bf16", 2, 3), poisoned("bf16", 4, 2), poisoned("f32", 2, 2));

        assertPointsAt(refused("PROGRAM_FAILED", call, "operand 1 along dimension 0"), MATMUL, "linalg.matmul");
    }

    @ParameterizedTest
    @CsvSource({"3, 1000", "2100, 37"})
    void generic_withKnownAndUnknownReductions_matchesJava(int rows, int columns) {
        Program program = mlir("""
            #all = affine_map<(i, j) -> (i, j)>
            #row = affine_map<(i, j) -> (i)>
            func.func @main(%x: memref<?x?xi64>, %weighted: memref<?xi64>, %last: memref<?xi64>, %total: memref<i64>) {
              linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
                  ins(%x : memref<?x?xi64>) outs(%weighted : memref<?xi64>) {
              ^bb0(%v: i64, %sum: i64):
                %j = linalg.index 1 : index
                %w = arith.index_cast %j : index to i64
                %p = arith.muli %v, %w : i64
                %s = arith.addi %p, %sum : i64
                linalg.yield %s : i64
              }
              linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
                  ins(%x : memref<?x?xi64>) outs(%last : memref<?xi64>) {
              ^bb0(%v: i64, %before: i64):
                linalg.yield %v : i64
              }
              linalg.reduce { arith.addi } ins(%x : memref<?x?xi64>) outs(%total : memref<i64>) dimensions = [0, 1]
              return
            }
            """);
        Tensor x = whole(random, 1000, "i64", rows, columns);
        Tensor weighted = whole(random, 1000, "i64", rows);
        double[] values = elements(x);
        double[] start = elements(weighted);

        RunResult result = runOffloaded(
                program,
                x,
                weighted,
                poisoned("i64", rows),
                Tensor.of(new long[] {7}).withShape());

        assertValues(
                result.argument(1),
                table(
                        rows,
                        i -> start[i]
                                + IntStream.range(0, columns)
                                        .mapToDouble(j -> values[i * columns + j] * j)
                                        .sum()));
        assertValues(result.argument(2), table(rows, i -> values[(i + 1) * columns - 1]));
        assertValues(result.argument(3), 7 + Arrays.stream(values).sum());
    }

    /** All values are negative, so a thread that had no turn must not give a zero. */
    @ParameterizedTest
    @CsvSource({"0, 5", "3, 0", "3, 700", "2100, 20", "3000, 1"})
    void scfReduce_withARegionOfItsOwn_isSharedAmongThreads(int rows, int columns) {
        Program program = mlir("""
            func.func @main(%x: memref<?x?xf32>, %largest: memref<?xf32>) -> (f32, index) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %least = arith.constant -5000.0 : f32
              %rows = memref.dim %x, %c0 : memref<?x?xf32>
              %columns = memref.dim %x, %c1 : memref<?x?xf32>
              %r:2 = scf.parallel (%i) = (%c0) to (%rows) step (%c1) init(%least, %c1) -> (f32, index) {
                %row = scf.parallel (%j) = (%c0) to (%columns) step (%c1) init(%least) -> f32 {
                  %v = memref.load %x[%i, %j] : memref<?x?xf32>
                  scf.reduce(%v : f32) $MAX
                }
                memref.store %row, %largest[%i] : memref<?xf32>
                scf.reduce(%row, %c1 : f32, index) $MAX, {
                ^bb0(%a: index, %b: index):
                  %count = arith.addi %a, %b : index
                  scf.reduce.return %count : index
                }
              }
              return %r#0, %r#1 : f32, index
            }
            """, "MAX", """
            {
            ^bb0(%a: f32, %b: f32):
              %more = arith.cmpf ogt, %a, %b : f32
              %most = arith.select %more, %a, %b : f32
              scf.reduce.return %most : f32
            }""");
        double[] x =
                random.ints((long) rows * columns, -4000, -1).asDoubleStream().toArray();
        double[] largest = table(
                rows,
                i -> Arrays.stream(x, i * columns, (i + 1) * columns).max().orElse(-5000));
        RunResult result = runOffloaded(program, Data.tensor("f32", x, rows, columns), poisoned("f32", rows));

        assertValues(result.argument(1), largest);
        assertValues(result.result(0), Arrays.stream(largest).max().orElse(-5000));
        assertValues(result.result(1), rows + 1);
    }

    @Test
    void parallelLoop_thatPrintsAndAssertsBetweenSharedLoops_doesEachOnceForATurn() {
        Program program = mlir("""
            func.func @main(%x: memref<2x100xi32>, %most: i32) {
              affine.parallel (%i) = (0) to (2) {
                %sum = affine.parallel (%j) = (0) to (100) reduce ("addi") -> i32 {
                  %v = affine.load %x[%i, %j] : memref<2x100xi32>
                  affine.yield %v : i32
                }
                gpu.printf "%d\\n", %sum : i32
                %small = arith.cmpi sle, %sum, %most : i32
                cf.assert %small, "too much"
                affine.parallel (%j) = (0) to (100) {
                  affine.store %sum, %x[%i, %j] : memref<2x100xi32>
                }
              }
              return
            }
            """);
        Tensor x = Data.tensor("i32", table(200, at -> at < 100 ? 1 : 2), 2, 100);

        assertThat(runOffloaded(program, x, Tensor.scalar(Type.i32, 200))
                        .stdout()
                        .lines())
                .containsExactlyInAnyOrder("100", "200");
        assertPointsAt(
                refused("PROGRAM_FAILED", () -> run(program, x, Tensor.scalar(Type.i32, 150)), "too much"),
                program,
                "cf.assert");
    }

    @Test
    void tensors_throughALoop_areValuesAndLeaveTheArgumentsAlone() {
        Program program = mlir("""
            func.func @main(%a: tensor<?xf32>, %rounds: index) -> (tensor<?xf32>, tensor<?xf32>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %sum = scf.for %i = %c0 to %rounds step %c1 iter_args(%t = %a) -> tensor<?xf32> {
                %twice = arith.addf %a, %a : tensor<?xf32>
                %next = arith.subf %t, %twice : tensor<?xf32>
                scf.yield %next : tensor<?xf32>
              }
              return %sum, %a : tensor<?xf32>, tensor<?xf32>
            }
            """);
        Tensor a = whole(random, 100, "f32", 1001);
        double[] values = elements(a);

        RunResult result = runOffloaded(program, a, size(5));

        assertValues(result.result(0), table(values.length, i -> -9 * values[i]));
        assertValues(result.result(1), values);
        assertThat(result.toProto().getUpdatedArgumentsMap()).isEmpty();
    }

    @Test
    void async_tasksAroundAForall_runInAnAllowedOrder() {
        Program program = mlir("""
            func.func @main(%x: memref<100xf64>) -> f64 {
              %c1 = arith.constant 1 : index
              %group = async.create_group %c1 : !async.group
              %read, %first = async.execute -> !async.value<f64> {
                %v = affine.load %x[0] : memref<100xf64>
                async.yield %v : f64
              }
              %done = async.execute [%read] (%first as %v: !async.value<f64>) {
                scf.forall (%i) in (100) {
                  %old = memref.load %x[%i] : memref<100xf64>
                  %new = arith.subf %old, %v : f64
                  memref.store %new, %x[%i] : memref<100xf64>
                }
                async.yield
              }
              %rank = async.add_to_group %done, %group : !async.token
              async.await_all %group
              %result = async.await %first : !async.value<f64>
              return %result : f64
            }
            """);
        Tensor x = whole(random, 100, "f64", 100);
        double[] values = elements(x);

        RunResult result = runOffloaded(program, x);

        assertValues(result.result(0), values[0]);
        assertValues(result.argument(0), table(100, i -> values[i] - values[0]));
    }
}
