package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kernels that need more stack than their fixed frames, and than the 1 KiB that a GPU's thread starts with. */
class StackTest extends OnEachDevice {
    private static final int THREADS = 40;

    /** Each thread, in each of 100 iterations, fills an array of $SIZE numbers and reads it backwards. */
    private static Program summing(String size) {
        return mlir("""
            func.func @main(%sizes: memref<?xindex>, %n: index, %sums: memref<?xindex>) {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c100 = arith.constant 100 : index
              %threads = memref.dim %sums, %c0 : memref<?xindex>
              gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                         threads(%t, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
                %total = scf.for %turn = %c0 to %c100 step %c1 iter_args(%before = %c0) -> index {
                  %loaded = memref.load %sizes[%t] : memref<?xindex>
                  %size = $SIZE : index
                  %own = memref.alloca(%size) : memref<?xindex>
                  scf.for %i = %c0 to %size step %c1 {
                    %v = arith.addi %i, %turn : index
                    memref.store %v, %own[%i] : memref<?xindex>
                  }
                  %after = scf.for %i = %c0 to %size step %c1 iter_args(%sum = %before) -> index {
                    %back = affine.apply affine_map<(i, n) -> (n - 1 - i)>(%i, %size)
                    %v = memref.load %own[%back] : memref<?xindex>
                    %term = arith.muli %v, %i : index
                    %more = arith.addi %sum, %term : index
                    scf.yield %more : index
                  }
                  scf.yield %after : index
                }
                memref.store %total, %sums[%t] : memref<?xindex>
                gpu.terminator
              }
              return
            }""", "SIZE", size);
    }

    private static double sum(long size) {
        double sum = 0;
        for (int turn = 0; turn < 100; turn++) {
            for (long i = 0; i < size; i++) {
                sum += (size - 1 - i + turn) * i;
            }
        }
        return sum;
    }

    /** The first three may take more than the allowance of a function whose sizes the launch does not bound. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            arith.addi %n, %n        | 1500 | 1
            arith.addi %n, %t        | 2500 | 1
            arith.minsi %loaded, %n  | 2500 | 5000
            arith.addi %loaded, %c0  | 0    | 2000
            """)
    void alloca_ofADynamicSizeInALoop_hasItsRoomInEveryIteration(String size, int n, int most) {
        long[] loaded = random.longs(THREADS, most / 2, most + 1).toArray();

        Tensor sums = run(summing(size), Tensor.of(Type.index, loaded), size(n), poisoned("index", THREADS))
                .argument(2);

        assertValues(
                sums,
                table(
                        THREADS,
                        t -> sum(
                                switch (size) {
                                    case "arith.addi %n, %n" -> 2L * n;
                                    case "arith.addi %n, %t" -> n + (long) t;
                                    case "arith.minsi %loaded, %n" -> Math.min(loaded[t], n);
                                    default -> loaded[t];
                                })));
    }

    @Test
    void alloca_ofALoadedSizePastTheAllowance_isRefusedAtItsOp() {
        Program program = summing("arith.addi %loaded, %c0");

        KilnException error = Kiln.refused(
                "PROGRAM_FAILED",
                () -> run(program, Tensor.of(Type.index, new long[] {5, 2100}), size(0), poisoned("index", 2)),
                "16384 bytes of stack",
                "arith.minsi");

        assertThat(error.diagnostics().getFirst().getOpName()).isEqualTo("memref.alloca");
    }

    @Test
    void function_thatRecursesWithAnArrayInEachFrame_hasItsRoom() {
        Program program = mlir("""
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                func.func @descend(%depth: index) -> index {
                  %c0 = arith.constant 0 : index
                  %c1 = arith.constant 1 : index
                  %own = memref.alloca(%depth) : memref<?xindex>
                  %last = arith.cmpi eq, %depth, %c0 : index
                  %sum = scf.if %last -> index {
                    scf.yield %c0 : index
                  } else {
                    %less = arith.subi %depth, %c1 : index
                    memref.store %depth, %own[%less] : memref<?xindex>
                    %below = func.call @descend(%less) : (index) -> index
                    %mine = memref.load %own[%less] : memref<?xindex>
                    %twice = arith.addi %below, %below : index
                    %both = arith.addi %mine, %twice : index
                    scf.yield %both : index
                  }
                  return %sum : index
                }
                gpu.func @start(%out: memref<?xindex>) kernel {
                  %t = gpu.thread_id x
                  %sum = func.call @descend(%t) : (index) -> index
                  memref.store %sum, %out[%t] : memref<?xindex>
                  gpu.return
                }
              }
              func.func @main(%out: memref<?xindex>) {
                %c1 = arith.constant 1 : index
                %c40 = arith.constant 40 : index
                gpu.launch_func @kernels::@start blocks in (%c1, %c1, %c1) threads in (%c40, %c1, %c1) args(%out : memref<?xindex>)
                return
              }
            }""");

        assertValues(run(program, poisoned("index", THREADS)).argument(0), table(THREADS, t -> (2L << t) - t - 2));
    }
}
