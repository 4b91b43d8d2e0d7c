package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.fill;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.sdk.Type.f32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.examples.Saxpy;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory is where it is needed, and current, without the program saying so. */
class MemoryTest extends OnEachDevice {
    private static final int N = 100;

    /** A function that runs y += x on the device. M is the type of both. */
    private static final String ADD = """
        func.func private @add(%x: $M, %y: $M) {
          affine.parallel (%i) = (0) to (100) {
            %a = affine.load %x[%i] : $M
            %b = affine.load %y[%i] : $M
            %sum = arith.addi %a, %b : i32
            affine.store %sum, %y[%i] : $M
          }
          return
        }
        """;

    private final Tensor x = whole(random, 1000, "i32", N);
    private final Tensor y = whole(random, 1000, "i32", N);
    private final double[] xs = elements(x);
    private final double[] ys = elements(y);

    @Test
    void hostReadsAndWrites_betweenLaunches_seeAndAreSeen() {
        RunResult run = run(program("""
            func.func @main(%x: $M, %y: $M) -> i32 {
              affine.for %turn = 0 to 5 {
                func.call @add(%x, %y) : ($M, $M) -> ()
                %v = affine.load %y[%turn] : $M
                affine.store %v, %x[%turn + 1] : $M
                affine.store %v, %y[99] : $M
              }
              %last = affine.load %y[50] : $M
              return %last : i32
            }"""), x, y);
        for (int turn = 0; turn < 5; turn++) {
            Arrays.setAll(ys, i -> ys[i] + xs[i]);
            xs[turn + 1] = ys[turn];
            ys[99] = ys[turn];
        }
        assertValues(run.argument(0), xs);
        assertValues(run.argument(1), ys);
        assertValues(run.result(0), ys[50]);
    }

    @Test
    void hostAccess_throughAViewACopyAndAChosenBuffer_isCurrent() {
        Program program = program("""
            func.func @main(%x: $M, %y: $M, %copy: $M, %first: i1) -> i32 {
              %chosen = arith.select %first, %x, %y : $M
              %tail = memref.subview %y[90] [10] [1] : $M to memref<10xi32, strided<[1], offset: 90>>
              func.call @add(%x, %y) : ($M, $M) -> ()
              %v = affine.load %tail[3] : memref<10xi32, strided<[1], offset: 90>>
              affine.store %v, %chosen[0] : $M
              func.call @add(%x, %y) : ($M, $M) -> ()
              memref.copy %y, %copy : $M to $M
              func.call @add(%x, %copy) : ($M, $M) -> ()
              return %v : i32
            }""");
        double read = xs[93] + ys[93];
        for (int first = 0; first < 2; first++) {
            double head = first == 1 ? ys[0] + xs[0] + 2 * read : read + 2 * xs[0];
            RunResult run = run(program, x, y, poisoned("i32", N), Tensor.scalar(Type.i1, first));
            assertValues(run.result(0), read);
            assertValues(run.argument(2), table(N, i -> i == 0 ? head : ys[i] + 3 * xs[i]));
        }
    }

    @Test
    void sameAs_twoArguments_areOneBuffer() {
        Program program = program("""
            func.func @main(%x: $M, %y: $M) -> i32 {
              func.call @add(%x, %y) : ($M, $M) -> ()
              func.call @add(%x, %y) : ($M, $M) -> ()
              %v = affine.load %x[7] : $M
              return %v : i32
            }""");
        RunResult shared = run(program, x, Argument.sameAs(0));
        assertValues(shared.result(0), 4 * xs[7]);
        assertValues(shared.argument(0), table(N, i -> 4 * xs[i]));
        assertValues(shared.argument(1), table(N, i -> 4 * xs[i]));

        assertValues(run(program, x, x).argument(1), table(N, i -> 3 * xs[i]));
    }

    @Test
    void argument_thatKernelsOnlyRead_isNotSentBack() {
        RunResult run = run(Saxpy.program(), Tensor.scalar(f32, 2), reals(random, "f32", N), reals(random, "f32", N));
        assertThat(run.toProto().getUpdatedArgumentsMap()).containsOnlyKeys(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"memref.alloc", "memref.alloca"})
    void hostAllocation_filledByTheHostEachTurn_reachesTheDeviceAndComesBack(String allocation) {
        Program program = program(fill(
                """
            func.func @main(%x: $M, %y: $M) {
              affine.for %turn = 0 to 3 {
                %scratch = $ALLOCATE() : $M
                memref.copy %y, %scratch : $M to $M
                func.call @add(%x, %scratch) : ($M, $M) -> ()
                affine.for %i = 0 to 100 {
                  %v = affine.load %scratch[%i] : $M
                  affine.store %v, %y[%i] : $M
                }
                $FREE
              }
              return
            }""", "ALLOCATE", allocation, "FREE", allocation.endsWith("a") ? "" : "memref.dealloc %scratch : $M"));
        assertValues(run(program, x, y).argument(1), table(N, i -> ys[i] + 3 * xs[i]));
    }

    @Test
    void globals_usedByKernels_startAfreshInEveryRun() {
        Program program = program(fill("""
            memref.global "private" constant @table : $M = dense<$VALUES>
            memref.global "private" @total : $M = dense<5>
            func.func @main(%y: $M) -> i32 {
              %table = memref.get_global @table : $M
              %total = memref.get_global @total : $M
              func.call @add(%table, %total) : ($M, $M) -> ()
              %v = affine.load %total[1] : $M
              affine.store %v, %total[0] : $M
              affine.parallel (%i) = (0) to (100) {
                %inside = memref.get_global @total : $M
                %t = affine.load %inside[%i] : $M
                affine.store %t, %y[%i] : $M
              }
              return %v : i32
            }""", "VALUES", Arrays.toString(x.toIntArray())));
        for (int again = 0; again < 3; again++) {
            RunResult run = run(program, poisoned("i32", N));
            assertValues(run.result(0), 5 + xs[1]);
            assertValues(run.argument(0), table(N, i -> 5 + xs[Math.max(i, 1)]));
        }
    }

    @Test
    void returnedMemrefs_allocationViewAndArgument_holdWhatTheDeviceWrote() {
        RunResult run = run(program("""
            func.func @main(%x: $M, %y: $M) -> (memref<?xi32>, memref<4x3xi32, strided<[20, 2], offset: 11>>, $M) {
              %new = memref.alloc() : $M
              memref.copy %x, %new : $M to $M
              func.call @add(%x, %new) : ($M, $M) -> ()
              func.call @add(%new, %y) : ($M, $M) -> ()
              %dynamic = memref.cast %new : $M to memref<?xi32>
              %view = memref.reinterpret_cast %new to offset: [11], sizes: [4, 3], strides: [20, 2]
                  : $M to memref<4x3xi32, strided<[20, 2], offset: 11>>
              return %dynamic, %view, %y : memref<?xi32>, memref<4x3xi32, strided<[20, 2], offset: 11>>, $M
            }"""), x, y);
        assertValues(run.result(0), table(N, i -> 2 * xs[i]));
        assertThat(run.result(1).shape()).containsExactly(4, 3);
        assertValues(run.result(1), table(12, i -> 2 * xs[11 + i / 3 * 20 + i % 3 * 2]));
        assertValues(run.result(2), table(N, i -> ys[i] + 2 * xs[i]));
    }

    @Test
    void buffers_swappedByALoop_stayApart() {
        RunResult run = run(program("""
            func.func @main(%x: $M, %y: $M) {
              %r:2 = affine.for %turn = 0 to 4 iter_args(%from = %x, %to = %y) -> ($M, $M) {
                func.call @add(%from, %to) : ($M, $M) -> ()
                affine.yield %to, %from : $M, $M
              }
              return
            }"""), x, y);
        assertValues(run.argument(0), table(N, i -> 5 * xs[i] + 3 * ys[i]));
        assertValues(run.argument(1), table(N, i -> 3 * xs[i] + 2 * ys[i]));
    }

    @Test
    void tensors_farAboveGrpcsDefaultMessageSize_goBothWays() {
        Tensor big = whole(random, 1000, "f32", 5_000_001);
        double[] in = elements(big);
        RunResult run = run(Saxpy.program(), Tensor.scalar(f32, 2), big, Argument.sameAs(1));
        assertValues(run.argument(2), table(in.length, i -> 3 * in[i]));
    }

    private static Program program(String main) {
        return mlir(ADD + main, "M", "memref<100xi32>");
    }
}
