package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.assertPointsAt;
import static dev.kiln.conformance.Kiln.fill;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The id ops, and {@code gpu.launch_func} with its sizes, tokens and arguments. */
class LaunchTest extends OnEachDevice {
    private static final List<String> ID_OPS = List.of("thread_id", "block_id", "block_dim", "grid_dim", "global_id");
    private static final List<String> AXES = List.of("x", "y", "z");

    /** Each thread writes every id along every axis to out[global z][global y][global x]. */
    private static final Program IDS = mlir(
            """
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            gpu.func @ids(%out: memref<?x?x?x15xindex>) kernel {
              %x = gpu.global_id x
              %y = gpu.global_id y
              %z = gpu.global_id z
              $STORES
              gpu.return
            }
          }
          func.func @main(%out: memref<?x?x?x15xindex>, %gx: index, %gy: index, %gz: index,
                          %bx: index, %by: index, %bz: index) {
            gpu.launch_func @kernels::@ids blocks in (%gx, %gy, %gz) threads in (%bx, %by, %bz)
                args(%out : memref<?x?x?x15xindex>)
            return
          }
        }""",
            "STORES",
            IntStream.range(0, 15)
                    .mapToObj(i -> fill("""
            %id$I = gpu.$OP $AXIS
            %c$I = arith.constant $I : index
            memref.store %id$I, %out[%z, %y, %x, %c$I] : memref<?x?x?x15xindex>
            """, "I", i, "OP", ID_OPS.get(i / 3), "AXIS", AXES.get(i % 3)))
                    .collect(Collectors.joining()));

    private static final String BOUNDED = """
        module attributes {gpu.container_module} {
          gpu.module @kernels {
            gpu.func @ids(%out: memref<?xindex>) kernel $ATTRIBUTES {
              %t = gpu.thread_id y $BOUND
              memref.store %t, %out[%t] : memref<?xindex>
              gpu.return
            }
          }
          func.func @main(%out: memref<?xindex>) {
            %c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %n = memref.dim %out, %c0 : memref<?xindex>
            gpu.launch_func @kernels::@ids blocks in (%c1, %c1, %c1) threads in (%c1, %n, %c1)
                args(%out : memref<?xindex>)
            return
          }
        }""";

    @ParameterizedTest
    @CsvSource({
        "1,1,1, 1,1,1",
        "3,2,4, 5,3,2",
        "2,1,1, 1024,1,1",
        "1,2,1, 1,1024,1",
        "1,1,2, 4,4,64",
        "1,65535,1, 1,1,1"
    })
    void idOps_alongEveryAxis_tellEachThreadItsPlace(int gx, int gy, int gz, int bx, int by, int bz) {
        int[] grid = {gx, gy, gz};
        int[] block = {bx, by, bz};
        int width = gx * bx;
        int height = gy * by;
        Tensor out = poisoned("index", (long) gz * bz, height, width, 15);

        RunResult run = launch(out, gx, gy, gz, bx, by, bz);

        assertValues(run.argument(0), table(out.size(), i -> {
            int thread = i / 15;
            int axis = i % 3;
            int global = new int[] {thread % width, thread / width % height, thread / width / height}[axis];
            return new int[] {global % block[axis], global / block[axis], block[axis], grid[axis], global}[i % 15 / 3];
        }));
    }

    @ParameterizedTest
    @CsvSource({"0,1,1", "1,0,1", "1,1,0"})
    void launch_noBlocks_doesNothing(int x, int y, int z) {
        Tensor out = poisoned("index", 1, 1, 1, 15);
        assertThat(launch(out, x, y, z, 1, 1, 1).argument(0)).isEqualTo(out);
    }

    @ParameterizedTest
    @CsvSource({
        "1,1,1, 1025,1,1, 1025",
        "1,1,1, 1,1,65, 65",
        "1,1,1, 32,32,2, 1024",
        "1,65536,1, 1,1,1, 65536",
        "1,1,65536, 1,1,1, 65536",
        "2147483648,1,1, 1,1,1, 2147483648",
        "4294967297,1,1, 1,1,1, 4294967297",
        "-1,1,1, 1,1,1, -1"
    })
    void launch_sizeBeyondTheDevice_isRefusedAtTheOp(
            long gx, long gy, long gz, long bx, long by, long bz, String named) {
        KilnException error =
                refused("INVALID_LAUNCH", () -> launch(poisoned("index", 1, 1, 1, 15), gx, gy, gz, bx, by, bz), named);
        assertPointsAt(error, IDS, "gpu.launch_func");
    }

    @Test
    void threadId_upperBound_allowsBlocksUpToItAndNoLarger() {
        Program program = mlir(BOUNDED, "ATTRIBUTES", "", "BOUND", "upper_bound 48");
        assertValues(run(program, poisoned("index", 48)).argument(0), table(48, i -> i));
        assertValues(run(program, poisoned("index", 5)).argument(0), table(5, i -> i));
        refused("INVALID_LAUNCH", () -> run(program, poisoned("index", 49)), "49", "48");
    }

    @Test
    void launch_knownBlockSize_allowsNoOther() {
        Program program =
                mlir(BOUNDED, "ATTRIBUTES", "attributes {known_block_size = array<i32: 1, 8, 1>}", "BOUND", "");
        assertValues(run(program, poisoned("index", 8)).argument(0), table(8, i -> i));
        refused("INVALID_LAUNCH", () -> run(program, poisoned("index", 7)), "7", "8");
    }

    @Test
    void launch_asyncTokens_orderCopiesAndKernelsThatForkAndJoin() {
        Program program = mlir("""
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                gpu.func @axpy(%a: f32, %x: memref<64xf32>, %y: memref<64xf32>) kernel {
                  %i = gpu.thread_id x
                  %xi = memref.load %x[%i] : memref<64xf32>
                  %yi = memref.load %y[%i] : memref<64xf32>
                  %r = math.fma %a, %xi, %yi : f32
                  memref.store %r, %y[%i] : memref<64xf32>
                  gpu.return
                }
              }
              func.func @main(%x: memref<64xf32>, %y: memref<64xf32>, %out: memref<64xf32>) {
                %c1 = arith.constant 1 : index
                %c64 = arith.constant 64 : index
                %two = arith.constant 2.0 : f32
                %t0 = gpu.wait async
                %p, %t1 = gpu.alloc async [%t0] () : memref<64xf32>
                %q, %t2 = gpu.alloc async [%t0] () : memref<64xf32>
                %t3 = gpu.memcpy async [%t1] %p, %x : memref<64xf32>, memref<64xf32>
                %t4 = gpu.memcpy async [%t2] %q, %y : memref<64xf32>, memref<64xf32>
                %t5 = gpu.launch_func async [%t3] @kernels::@axpy blocks in (%c1, %c1, %c1)
                    threads in (%c64, %c1, %c1) args(%two : f32, %p : memref<64xf32>, %p : memref<64xf32>)
                %t6 = gpu.launch_func async [%t4, %t5] @kernels::@axpy blocks in (%c1, %c1, %c1)
                    threads in (%c64, %c1, %c1) args(%two : f32, %p : memref<64xf32>, %q : memref<64xf32>)
                %t7 = gpu.memcpy async [%t6] %out, %q : memref<64xf32>, memref<64xf32>
                %t8 = gpu.dealloc async [%t7] %p : memref<64xf32>
                %t9 = gpu.dealloc async [%t7] %q : memref<64xf32>
                gpu.wait [%t8, %t9]
                return
              }
            }""");
        Tensor x = whole(random, 100, "f32", 64);
        Tensor y = whole(random, 100, "f32", 64);
        assertValues(
                run(program, x, y, poisoned("f32", 64)).argument(2),
                table(64, i -> 6 * elements(x)[i] + elements(y)[i]));
    }

    @Test
    void launch_scalarsOfMixedSizesAndI32Sizes_arriveIntact() {
        List<String> types = List.of("i8", "f64", "i16", "f16", "i64", "i1", "f32", "bf16", "i32", "index");
        Function<String, String> each = template -> IntStream.range(0, types.size())
                .mapToObj(i -> fill(template, "I", i, "T", types.get(i)))
                .collect(Collectors.joining(template.contains("store") ? "\n" : ", "));
        Program program = mlir(
                """
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                gpu.func @keep($ARGUMENTS) kernel {
                  $STORES
                  gpu.return
                }
              }
              func.func @main($ARGUMENTS) {
                %one = arith.constant 1 : i32
                gpu.launch_func @kernels::@keep blocks in (%one, %one, %one) threads in (%one, %one, %one) : i32
                    args($ARGUMENTS)
                return
              }
            }""",
                "ARGUMENTS",
                each.apply("%v$I : $T") + ", " + each.apply("%m$I : memref<$T>"),
                "STORES",
                each.apply("memref.store %v$I, %m$I[] : memref<$T>"));
        List<Tensor> scalars = types.stream()
                .map(type -> Tensor.scalar(Type.mlir(type), type.equals("i1") ? 1 : -1 - random.nextInt(70)))
                .toList();
        List<Tensor> outputs =
                types.stream().map(type -> Tensor.scalar(Type.mlir(type), 0)).toList();

        RunResult run = run(
                program,
                "main",
                Stream.concat(scalars.stream(), outputs.stream()).toList());

        assertThat(IntStream.range(0, types.size()).mapToObj(i -> run.argument(types.size() + i)))
                .containsExactlyElementsOf(scalars);
    }

    private RunResult launch(Tensor out, long... sizes) {
        return run(
                IDS,
                "main",
                Stream.concat(Stream.of(out), Arrays.stream(sizes).mapToObj(Data::size))
                        .toList());
    }
}
