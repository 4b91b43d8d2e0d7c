package dev.kiln.conformance;

import static dev.kiln.conformance.Kiln.fails;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.i8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Progress;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import io.grpc.Status;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Buffers that stay on a device between runs. */
class WorkspaceTest extends OnEachDevice {
    /** Steps of x = 3 x + k do not commute, so the result shows their order. */
    private static final Program PROGRAM = Program.forText("""
            func.func @main(%x: memref<?xi32>, %k: i32) {
              %c0 = arith.constant 0 : index
              %three = arith.constant 3 : i32
              %n = memref.dim %x, %c0 : memref<?xi32>
              affine.parallel (%i) = (0) to (symbol(%n)) {
                %v = affine.load %x[%i] : memref<?xi32>
                %t = arith.muli %v, %three : i32
                %w = arith.addi %t, %k : i32
                affine.store %w, %x[%i] : memref<?xi32>
              }
              return
            }
            func.func @add(%x: memref<?xi32>, %y: memref<?xi32>) {
              linalg.add ins(%x, %y : memref<?xi32>, memref<?xi32>) outs(%y : memref<?xi32>)
              return
            }
            func.func @swap_first_on_host(%x: memref<?xi32>, %k: i32) -> i32 {
              %old = affine.load %x[0] : memref<?xi32>
              affine.store %k, %x[0] : memref<?xi32>
              return %old : i32
            }
            func.func @step_then_fail(%x: memref<?xi32>, %k: i32) {
              func.call @main(%x, %k) : (memref<?xi32>, i32) -> ()
              vector.print %k : i32
              %no = arith.constant false
              cf.assert %no, "not today"
              return
            }
            func.func @free(%x: memref<?xi32>) {
              memref.dealloc %x : memref<?xi32>
              return
            }
            func.func @copy_from_the_end(%x: memref<?xi8>) {
              %c0 = arith.constant 0 : index
              %n = memref.dim %x, %c0 : memref<?xi8>
              affine.parallel (%i) = (0) to (1000) {
                %v = affine.load %x[symbol(%n) - 1000 + %i] : memref<?xi8>
                affine.store %v, %x[%i] : memref<?xi8>
              }
              return
            }
            """);

    private static Call call(String entry, Argument... arguments) {
        return Call.forProgram(PROGRAM).withEntry(entry).withArguments(arguments);
    }

    private static Call step(Argument x, int k) {
        return call("main", x, Tensor.scalar(i32, k));
    }

    private static int[] stepped(int[] x, int k) {
        return Arrays.stream(x).map(each -> 3 * each + k).toArray();
    }

    private Workspace open() {
        return Kiln.CLIENT.open(device);
    }

    @Test
    void run_onBuffers_movesNoData() {
        int[] x = random.ints(100_000).toArray();
        try (Workspace workspace = open()) {
            DeviceBuffer buffer = workspace.upload(Tensor.of(x));

            RunResult first = workspace.run(step(buffer, 5));
            RunResult second = workspace.run(step(buffer, 7));

            assertThat(buffer.download().toIntArray()).isEqualTo(stepped(stepped(x, 5), 7));
            assertThat(first.transferredBytes() + second.transferredBytes()).isZero();
            assertThat(second.transferTime()).isZero();
            assertThat(second.deviceTime()).isPositive();
            assertThat(second.device()).isEqualTo(workspace.device().getName()).startsWith(device);
        }
        Tools.assemble(PROGRAM);
    }

    @Test
    void run_withoutAWorkspace_reportsItsTransfersAndTimes() {
        RunResult result = run(PROGRAM, Tensor.of(new int[50_000]), Tensor.scalar(i32, 1));

        assertThat(result.toProto().getCost().getBytesToDevice()).isEqualTo(200_000);
        assertThat(result.toProto().getCost().getBytesFromDevice()).isEqualTo(200_000);
        assertThat(List.of(result.compileTime(), result.transferTime(), result.deviceTime()))
                .allMatch(Duration::isPositive);
    }

    /** Each side of a buffer may be the current one at each kind of use. */
    @Test
    void buffer_randomUsesOnHostAndDevice_matchAnArray() {
        int[] x = new int[300];
        try (Workspace workspace = open()) {
            DeviceBuffer buffer = workspace.allocate(i32, x.length);
            for (int turn = 0; turn < 200; turn++) {
                int k = random.nextInt();
                switch (random.nextInt(4)) {
                    case 0 -> {
                        workspace.run(step(buffer, k));
                        x = stepped(x, k);
                    }
                    case 1 -> {
                        RunResult result = workspace.run(call("swap_first_on_host", buffer, Tensor.scalar(i32, k)));
                        assertThat(result.result(0).toLong()).isEqualTo(x[0]);
                        x[0] = k;
                    }
                    case 2 -> {
                        int at = random.nextInt(3);
                        buffer.upload(4L * at, Tensor.of(new int[] {k}).bytes(), Progress.NONE);
                        x[at] = k;
                    }
                    default -> assertThat(buffer.download().toIntArray()).isEqualTo(x);
                }
            }
            assertThat(buffer.download().toIntArray()).isEqualTo(x);
        }
    }

    @Test
    void run_buffersTensorsAndRepeats_mix() {
        try (Workspace workspace = open()) {
            DeviceBuffer x = workspace.upload(Tensor.of(new int[] {1, 2, 3}));

            workspace.run(call("add", x, x));
            workspace.run(call("add", x, Argument.sameAs(0)));
            workspace.run(call("add", Tensor.of(new int[] {100, 200, 300}), x));
            RunResult result = workspace.run(call("add", x, Tensor.of(new int[] {1, 1, 1})));

            assertThat(result.argument(1).toIntArray()).containsExactly(105, 209, 313);
            assertThat(x.download().toIntArray()).containsExactly(104, 208, 312);
        }
    }

    @Test
    void run_bufferForATensor_leavesItAsItWas() {
        Program square = Program.forText("""
                func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {
                  %y = linalg.mul ins(%x, %x : tensor<?xi32>, tensor<?xi32>) outs(%x : tensor<?xi32>) -> tensor<?xi32>
                  return %y : tensor<?xi32>
                }
                """);
        try (Workspace workspace = open()) {
            DeviceBuffer x = workspace.upload(Tensor.of(new int[] {2, 3}));

            assertThat(workspace.run(square, x).result(0).toIntArray()).containsExactly(4, 9);
            assertThat(x.download().toIntArray()).containsExactly(2, 3);
        }
    }

    @Test
    void workspace_sharedByThreads_givesEachItsOwnAnswers() {
        try (Workspace workspace = open()) {
            IntStream.range(0, 4)
                    .mapToObj(thread -> CompletableFuture.runAsync(
                            () -> {
                                int[] x = {thread};
                                DeviceBuffer buffer = workspace.upload(Tensor.of(x));
                                for (int k = 0; k < 50; k++) {
                                    var _ = workspace.submit(step(buffer, k));
                                    x = stepped(x, k);
                                }
                                assertThat(buffer.download().toIntArray()).isEqualTo(x);
                            },
                            Thread::startVirtualThread))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    @Test
    void submit_thousandsOfCalls_runInOrder() {
        int[] x = random.ints(64).toArray();
        Call step = Call.forArtifact(Kiln.CLIENT.compile(PROGRAM).getArtifactId());
        try (Workspace workspace = open()) {
            DeviceBuffer buffer = workspace.upload(Tensor.of(x));
            List<CompletableFuture<RunResult>> results = new ArrayList<>();
            for (int k = 0; k < 10_000; k++) {
                results.add(workspace.submit(step.withArguments(buffer, Tensor.scalar(i32, k))));
                x = stepped(x, k);
            }

            assertThat(buffer.download().toIntArray()).isEqualTo(x);
            assertThat(results).allMatch(result -> result.state() == Future.State.SUCCESS);
        }
    }

    @Test
    void submit_failureThatNobodyRead_isThrownByTheNextWait() {
        try (Workspace workspace = open()) {
            DeviceBuffer x = workspace.upload(Tensor.of(new int[] {1}));

            var _ = workspace.submit(call("absent"));
            var _ = workspace.submit(step(x, 1));
            Kiln.refused("UNKNOWN_ENTRY", workspace::sync, "@absent");
            assertThatThrownBy(workspace.submit(call("absent"))::join).hasCauseInstanceOf(KilnException.class);

            assertThat(x.download().toIntArray()).containsExactly(4);
        }
    }

    @Test
    void transfer_inChunks_reportsProgressAndKeepsEveryByte() throws IOException {
        byte[] bytes = new byte[(11 << 20) + 12];
        random.nextBytes(bytes);
        List<Long> up = new ArrayList<>();
        List<Long> down = new ArrayList<>();
        var copy = new ByteArrayOutputStream();
        try (Workspace workspace = open()) {
            DeviceBuffer buffer = workspace.allocate(f32, bytes.length / 4);

            buffer.upload(Channels.newChannel(new ByteArrayInputStream(bytes)), (done, _) -> up.add(done));
            buffer.download(Channels.newChannel(copy), (done, total) -> down.add(total - done));

            assertThatThrownBy(() ->
                            buffer.upload(Channels.newChannel(new ByteArrayInputStream(new byte[9])), Progress.NONE))
                    .hasMessageContaining("ended after 9 of the " + bytes.length);
        }
        assertThat(Arrays.mismatch(copy.toByteArray(), bytes)).isEqualTo(-1);
        assertThat(up).hasSize(12).isSorted().endsWith((long) bytes.length);
        assertThat(down).hasSize(12).endsWith(0L);
    }

    @Test
    void buffer_above2GiB_isWrittenReadAndUsedAtItsEnd() {
        long size = (2L << 30) + (3 << 20);
        assumeTrue(
                Math.min(Kiln.CLIENT.capabilities().getLimits().getMaxHostMemoryBytes(), limits().getMemoryBytes())
                        > size + (1 << 20),
                "the server has too little memory");
        byte[] end = new byte[5 << 20];
        random.nextBytes(end);
        try (Workspace workspace = open()) {
            DeviceBuffer buffer = workspace.allocate(i8, size);

            buffer.upload(size - end.length, ByteBuffer.wrap(end), Progress.NONE);
            workspace.run(call("copy_from_the_end", buffer));

            byte[] again = new byte[end.length];
            buffer.download(size - end.length, ByteBuffer.wrap(again), Progress.NONE);
            assertThat(Arrays.mismatch(again, end)).isEqualTo(-1);
            byte[] start = new byte[1001];
            buffer.download(0, ByteBuffer.wrap(start), Progress.NONE);
            assertThat(start).isEqualTo(Arrays.copyOfRange(end, end.length - 1000, end.length + 1));
        }
    }

    @Test
    void allocate_whereOtherDataWas_givesZeros() {
        try (Workspace workspace = open()) {
            workspace.upload(Tensor.of(random.ints(1000).toArray())).close();

            assertThat(workspace.allocate(i32, 10, 100).download())
                    .isEqualTo(Tensor.of(new int[1000]).withShape(10, 100));
            DeviceBuffer empty = workspace.allocate(i32, 0);
            workspace.run(step(empty, 1));
            assertThat(empty.download().size()).isZero();
        }
    }

    @Test
    void buffer_freedOrForeign_isNotFound() {
        try (Workspace workspace = open();
                Workspace other = open()) {
            DeviceBuffer mine = workspace.upload(Tensor.of(new int[] {1}));
            DeviceBuffer foreign = other.upload(Tensor.of(new int[] {2}));
            DeviceBuffer freed = workspace.allocate(i32, 1);
            freed.close();

            for (Runnable use : List.<Runnable>of(
                    freed::download,
                    () -> freed.upload(Tensor.of(new int[1])),
                    () -> workspace.run(step(freed, 1)),
                    () -> workspace.run(step(foreign, 1)),
                    () -> Kiln.CLIENT.run(step(mine, 1)))) {
                assertThat(fails(Status.Code.NOT_FOUND, "BUFFER_NOT_FOUND", use))
                        .hasMessageContaining(".buffer: ");
            }
            assertThat(mine.download().toIntArray()).containsExactly(1);
            assertThat(foreign.download().toIntArray()).containsExactly(2);
        }
    }

    @Test
    void run_thatFails_keepsTheBuffersAndWhatWasPrinted() {
        try (Workspace workspace = open()) {
            DeviceBuffer x = workspace.upload(Tensor.of(new int[] {1, 2}));

            KilnException error = Kiln.refused(
                    "PROGRAM_FAILED",
                    () -> workspace.run(call("step_then_fail", x, Tensor.scalar(i32, 10))),
                    "not today");
            Kiln.refused("PROGRAM_FAILED", () -> workspace.run(call("free", x)), "did not allocate");
            Kiln.refused(
                    "ARGUMENT_MISMATCH",
                    () -> workspace.run(step(workspace.allocate(f32, 2), 1)),
                    "the buffer has the element type f32");
            Kiln.refused(
                    "ARGUMENT_MISMATCH",
                    () -> workspace.run(call("main", x, workspace.allocate(i32))),
                    "only for a memref");
            fails(Status.Code.RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", () -> workspace.allocate(i8, 1L << 42));
            fails(Status.Code.RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", () -> workspace.allocate(i8, Long.MAX_VALUE));

            assertThat(error.stdout()).isEqualTo("10\n");
            Kiln.assertPointsAt(error, PROGRAM, "cf.assert");
            assertThat(x.download().toIntArray()).containsExactly(13, 16);
        }
    }

    @Test
    void run_kernelFaults_losesThatWorkspaceOnly() {
        Program faulting = Program.forText("""
                func.func @main(%x: memref<?xi32>) {
                  %c1 = arith.constant 1 : index
                  %far = arith.constant 0x1000000000000000 : index
                  %one = arith.constant 1 : i32
                  vector.print str "so far\\n"
                  gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1)
                      threads(%g, %h, %i) in (%j = %c1, %k = %c1, %l = %c1) {
                    memref.store %one, %x[%far] : memref<?xi32>
                    gpu.terminator
                  }
                  return
                }
                """);
        try (Workspace doomed = open();
                Workspace other = open()) {
            DeviceBuffer lost = doomed.allocate(i32, 4);
            DeviceBuffer kept = other.upload(Tensor.of(new int[] {1}));

            KilnException fault =
                    Kiln.refused("PROGRAM_FAILED", () -> doomed.run(faulting, lost), "fault", "buffers are lost");

            assertThat(fault.stdout()).isEqualTo("so far\n");
            assertThat(fails(Status.Code.ABORTED, "WORKSPACE_LOST", lost::download))
                    .hasMessageContainingAll("buffers are lost", "fault");
            other.run(step(kept, 1));
            assertThat(kept.download().toIntArray()).containsExactly(4);
        }
    }
}
