package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.compiler.Compiler;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.Watching;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.cpu.CpuDevice;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Program;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The CPU device with four threads, however many cores there are. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CpuThreadsTest {
    /** Enough blocks that helpers would join, if they were let. */
    private static final int MANY = 1 << 21;

    /** A kernel's body, with %b for its block's number and %t for its thread's. */
    private static final String PROGRAM = """
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                $GLOBALS
                gpu.func @kernel(%out: memref<?xi32>) workgroup(%shared: memref<32xi32, #gpu.address_space<workgroup>>) kernel {
                  %x = gpu.block_id x
                  %y = gpu.block_id y
                  %z = gpu.block_id z
                  %nx = gpu.grid_dim x
                  %ny = gpu.grid_dim y
                  %b = affine.apply affine_map<(x, y, z)[nx, ny] -> ((z * ny + y) * nx + x)>(%x, %y, %z)[%nx, %ny]
                  %t = gpu.thread_id x
                  %c0 = arith.constant 0 : index
                  %one = arith.constant 1 : i32
                  $BODY
                  gpu.return
                }
              }
              func.func @main(%out: memref<?xi32>) {
                %c1 = arith.constant 1 : index
                %x = arith.constant $X : index
                %y = arith.constant $Y : index
                %z = arith.constant $Z : index
                %threads = arith.constant $THREADS : index
                gpu.launch_func @kernels::@kernel blocks in (%x, %y, %z) threads in (%threads, %c1, %c1)
                    args(%out : memref<?xi32>)
                return
              }
            }""";

    private String printed = "";

    /** The kernel's output, which starts as zeros. */
    private int[] launch(String globals, String body, int outputs, int threads, int... grid) {
        String text = PROGRAM.replace("$GLOBALS", globals)
                .replace("$BODY", body)
                .replace("$X", "" + grid[0])
                .replace("$Y", "" + grid[1])
                .replace("$Z", "" + grid[2])
                .replace("$THREADS", "" + threads);
        try (var compiler = new Compiler(Path.of(System.getenv("KILN_LIBDEVICE")));
                var executor = new Executor(support -> List.of(new CpuDevice(support, 4)));
                Arena arena = Arena.ofConfined()) {
            Executable executable = compiler.link(
                    Program.newBuilder().setMlirText(text).build(),
                    "main",
                    "",
                    CompileOptions.getDefaultInstance(),
                    Watching.NONE);
            var out = new HostTensor(Scalar.I32, List.of((long) outputs), arena.allocate(JAVA_INT, outputs));
            printed = executor.run(text, executable, "cpu", List.of(out), arena, false)
                    .stdout();
            return out.data().toArray(JAVA_INT);
        }
    }

    @Test
    void launch_gridOfThreeOddSizes_runsEachBlockOnce() {
        int blocks = 131 * 67 * 53;

        int[] out = launch("", """
                %before = memref.load %out[%b] : memref<?xi32>
                %number = arith.index_cast %b : index to i32
                %after = arith.addi %before, %number : i32
                memref.store %after, %out[%b] : memref<?xi32>""", blocks, 1, 131, 67, 53);

        assertThat(out).isEqualTo(IntStream.range(0, blocks).toArray());
    }

    /** Each block fills its shared memory, and then waits until all four have, which only four threads can end. */
    @Test
    void launch_blocksThatRunAtOnce_haveTheirOwnIdsBarriersAndSharedMemory() {
        int[] out = launch("", """
                %c4 = arith.constant 4 : index
                %zero = arith.constant 0 : i32
                %place = affine.apply affine_map<(b, t) -> (4 + b * 32 + t)>(%b, %t)
                %number = arith.index_cast %place : index to i32
                memref.store %number, %shared[%t] : memref<32xi32, #gpu.address_space<workgroup>>
                gpu.barrier
                %base = memref.extract_aligned_pointer_as_index %out : memref<?xi32> -> index
                %own = affine.apply affine_map<(base, b) -> (base + b * 4)>(%base, %b)
                %own64 = arith.index_cast %own : index to i64
                %ownFlag = llvm.inttoptr %own64 : i64 to !llvm.ptr
                llvm.store volatile %one, %ownFlag : i32, !llvm.ptr
                %other = arith.remui %t, %c4 : index
                %theirs = affine.apply affine_map<(base, b) -> (base + b * 4)>(%base, %other)
                %theirs64 = arith.index_cast %theirs : index to i64
                %theirFlag = llvm.inttoptr %theirs64 : i64 to !llvm.ptr
                scf.while : () -> () {
                  %flag = llvm.load volatile %theirFlag : !llvm.ptr -> i32
                  %unset = arith.cmpi eq, %flag, %zero : i32
                  scf.condition(%unset)
                } do {
                  scf.yield
                }
                gpu.barrier
                %mirror = affine.apply affine_map<(t) -> (31 - t)>(%t)
                %found = memref.load %shared[%mirror] : memref<32xi32, #gpu.address_space<workgroup>>
                memref.store %found, %out[%place] : memref<?xi32>""", 4 + 4 * 32, 32, 2, 1, 2);

        assertThat(out)
                .isEqualTo(IntStream.range(-4, 4 * 32)
                        .map(i -> i < 0 ? 1 : 4 + (i ^ 31))
                        .toArray());
    }

    @Test
    void launch_kernelWithAnAtomic_runsItsBlocksInOrder() {
        int[] out = launch("", """
                %last = memref.atomic_rmw addi %one, %out[%c0] : (i32, memref<?xi32>) -> i32
                %ticket = arith.addi %last, %one : i32
                %place = affine.apply affine_map<(b) -> (b + 1)>(%b)
                memref.store %ticket, %out[%place] : memref<?xi32>""", MANY + 1, 1, MANY, 1, 1);

        assertThat(out)
                .isEqualTo(IntStream.rangeClosed(0, MANY)
                        .map(i -> i == 0 ? MANY : i)
                        .toArray());
    }

    @Test
    void launch_kernelThatChangesAGlobal_hasOneForAllBlocks() {
        int[] out = launch("memref.global \"private\" @count : memref<1xi32> = dense<0>", """
                %count = memref.get_global @count : memref<1xi32>
                %before = memref.load %count[%c0] : memref<1xi32>
                %after = arith.addi %before, %one : i32
                memref.store %after, %count[%c0] : memref<1xi32>
                memref.store %before, %out[%b] : memref<?xi32>""", MANY, 1, MANY, 1, 1);

        assertThat(out).isEqualTo(IntStream.range(0, MANY).toArray());
    }

    @Test
    void launch_kernelThatPrints_printsInTheOrderOfItsBlocks() {
        var _ = launch("", """
                %rest = affine.apply affine_map<(b) -> (b mod 4096)>(%b)
                %due = arith.cmpi eq, %rest, %c0 : index
                scf.if %due {
                  %number = arith.index_cast %b : index to i32
                  gpu.printf "%d ", %number : i32
                }""", 1, 1, MANY, 1, 1);

        assertThat(printed)
                .isEqualTo(IntStream.range(0, MANY / 4096)
                        .mapToObj(i -> i * 4096 + " ")
                        .collect(Collectors.joining()));
    }
}
