package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.isFloat;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.fill;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.i32;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Threads that work together: shared memory, barriers and shuffles. */
class CooperationTest extends OnEachDevice {
    /** One thread for each element of x, a block for each row. BODY turns the thread's %v into %r. */
    private static final String PER_ELEMENT = """
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            gpu.func @k(%x: memref<?x?x$T>, %y: memref<?x?x$T>) $MEMORY kernel {
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %t = gpu.thread_id x
              %b = gpu.block_id x
              %n = gpu.block_dim x
              %v = memref.load %x[%b, %t] : memref<?x?x$T>
              $BODY
              memref.store %r, %y[%b, %t] : memref<?x?x$T>
              gpu.return
            }
          }
          func.func @main(%x: memref<?x?x$T>, %y: memref<?x?x$T>, %bytes: i32) {
            %c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %blocks = memref.dim %x, %c0 : memref<?x?x$T>
            %threads = memref.dim %x, %c1 : memref<?x?x$T>
            gpu.launch_func @kernels::@k blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
                dynamic_shared_memory_size %bytes args(%x : memref<?x?x$T>, %y : memref<?x?x$T>)
            return
          }
        }""";

    private static final String WORKGROUP = "#gpu.address_space<workgroup>";
    private static final int BLOCKS = 5;

    /** Reverses each row through dynamic shared memory, with 32 floats between one thread's slot and the next's. */
    private static final Program REVERSE = kernel("f32", "", fill("""
        %bytes = gpu.dynamic_shared_memory : memref<?xi8, $W>
        %slots = memref.view %bytes[%c0][%n] : memref<?xi8, $W> to memref<?x32xf32, $W>
        memref.store %v, %slots[%t, %c0] : memref<?x32xf32, $W>
        gpu.barrier
        %last = arith.subi %n, %c1 : index
        %other = arith.subi %last, %t : index
        %r = memref.load %slots[%other, %c0] : memref<?x32xf32, $W>""", "W", WORKGROUP));

    /** 500 threads need more than the 48 KiB that CUDA gives a kernel unasked. */
    @ParameterizedTest
    @ValueSource(ints = {1, 33, 256, 500})
    void dynamicSharedMemory_afterABarrier_holdsOtherThreadsValues(int threads) {
        Tensor x = reals(random, "f32", BLOCKS, threads);
        double[] in = elements(x);
        assertValues(
                apply(REVERSE, x, threads * 128L),
                table(in.length, i -> in[i / threads * threads + threads - 1 - i % threads]));
    }

    @Test
    void dynamicSharedMemory_moreThanTheDeviceHas_isRefused() {
        long bytes = limits().getMaxSharedMemoryBytes() + 1;
        refused("INVALID_LAUNCH", () -> apply(REVERSE, reals(random, "f32", 1, 1), bytes), "shared memory", "" + bytes);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 70, 1024})
    void workgroupMemory_barriersInALoop_rotateEachRow(int threads) {
        Program program =
                kernel("i32", "workgroup(%ring: memref<1024xi32, " + WORKGROUP + ">)", fill("""
            %c7 = arith.constant 7 : index
            %next = arith.addi %t, %c1 : index
            %neighbour = arith.remui %next, %n : index
            %r = scf.for %turn = %c0 to %c7 step %c1 iter_args(%mine = %v) -> i32 {
              memref.store %mine, %ring[%t] : memref<1024xi32, $W>
              gpu.barrier
              %theirs = memref.load %ring[%neighbour] : memref<1024xi32, $W>
              gpu.barrier
              scf.yield %theirs : i32
            }""", "W", WORKGROUP));
        Tensor x = whole(random, 1_000_000, "i32", BLOCKS, threads);
        double[] in = elements(x);
        assertValues(
                apply(program, x, 0), table(in.length, i -> in[i / threads * threads + (i % threads + 7) % threads]));
    }

    /** A lane whose source is outside the warp gets no defined value, so the kernel gives 0 there. */
    @ParameterizedTest
    @CsvSource({"xor, 5, f32", "down, 3, f32", "up, 2, i32", "idx, 17, i32"})
    void shuffle_eachMode_readsTheRightLane(String mode, int offset, String type) {
        Program program =
                kernel(type, "", fill("""
            %offset = arith.constant $OFFSET : i32
            %width = arith.constant 32 : i32
            %got, %valid = gpu.shuffle $MODE %v, %offset, %width : $T
            %zero = arith.constant $ZERO : $T
            %r = arith.select %valid, %got, %zero : $T""", "OFFSET", offset, "MODE", mode, "ZERO", isFloat(type) ? "0.0" : "0"));
        Tensor x = whole(random, 1_000_000, type, BLOCKS, 96);
        double[] in = elements(x);
        assertValues(apply(program, x, 0), table(in.length, i -> {
            int lane = i % 32;
            int source = switch (mode) {
                case "xor" -> lane ^ offset;
                case "down" -> lane + offset;
                case "up" -> lane - offset;
                default -> offset;
            };
            return source < 0 || source >= 32 ? 0 : in[i - lane + source];
        }));
    }

    @Test
    void laneId_isThePlaceInAWarpOf32() {
        Program program = kernel("index", "", "%r = gpu.lane_id");
        assertValues(apply(program, poisoned("index", BLOCKS, 70), 0), table(BLOCKS * 70, i -> i % 70 % 32));
    }

    @ParameterizedTest
    @ValueSource(ints = {32, 100, 512})
    void allReduce_givesEveryThreadItsBlocksSum(int threads) {
        Program program = kernel("f32", "", "%r = gpu.all_reduce add %v uniform {} : (f32) -> f32");
        Tensor x = whole(random, 1000, "f32", BLOCKS, threads);
        double[] sums = table(
                BLOCKS,
                row -> Arrays.stream(elements(x), row * threads, (row + 1) * threads)
                        .sum());
        assertValues(apply(program, x, 0), table(x.size(), i -> sums[i / threads]));
    }

    private static Program kernel(String type, String memory, String body) {
        return mlir(PER_ELEMENT, "BODY", body, "MEMORY", memory, "T", type);
    }

    private Tensor apply(Program program, Tensor x, long sharedBytes) {
        return run(program, x, poisoned(x.elementType().toString(), x.shape()), Tensor.scalar(i32, sharedBytes))
                .argument(1);
    }
}
