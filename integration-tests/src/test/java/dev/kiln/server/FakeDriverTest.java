package dev.kiln.server;

import static dev.kiln.server.FakeDriver.example;
import static dev.kiln.server.FakeDriver.withKernels;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.util.Durations;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Device;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The CUDA device, through the real JCuda, against {@code fake_cuda.c}. This says nothing of the kernels themselves. */
class FakeDriverTest {
    private static TestServer server;
    private static KilnClient client;

    @BeforeAll
    static void start(@TempDir Path driver) throws Exception {
        server = TestServer.start(Map.of(
                "LD_LIBRARY_PATH",
                FakeDriver.build(driver),
                "KILN_WORKER_ENVIRONMENT",
                "FAKE_CUDA_DEVICES",
                "FAKE_CUDA_DEVICES",
                "2",
                "KILN_EXECUTORS",
                "1",
                "KILN_SPARES",
                "0"));
        client = KilnClient.forAddress(server.grpcAddress());
    }

    @AfterAll
    static void stop() {
        client.close();
        server.close();
    }

    @Test
    void capabilities_withADriver_listTheGpuFirst() {
        Device gpu = client.capabilities().getDevices(0);

        assertThat(gpu.getName()).isEqualTo("cuda:0");
        assertThat(gpu.getDescription()).isEqualTo("Fake GPU");
        assertThat(gpu.getChip()).isEqualTo("sm_90a");
        assertThat(gpu.getMemoryBytes()).isEqualTo(80L << 30);
        assertThat(gpu.getMaxBlockSize().getZ()).isEqualTo(64);
        assertThat(gpu.getMaxGridSize().getY()).isEqualTo(65535);
        assertThat(gpu.getMaxSharedMemoryBytes()).isEqualTo(232448);
    }

    @Test
    void run_copyBetweenViews_usesAddressesWithinAllocations() {
        Program program = Program.forText("""
                func.func @main(%bytes: memref<16xi8>) {
                  %c4 = arith.constant 4 : index
                  %c8 = arith.constant 8 : index
                  %from = memref.view %bytes[%c4][] : memref<16xi8> to memref<3xi8>
                  %to = memref.view %bytes[%c8][] : memref<16xi8> to memref<3xi8>
                  gpu.memcpy %to, %from : memref<3xi8>, memref<3xi8>
                  return
                }
                """);
        byte[] bytes = new byte[16];
        new Random(1).nextBytes(bytes);

        RunResult result = client.run(program, Tensor.of(bytes));

        System.arraycopy(bytes, 4, bytes, 8, 3);
        assertThat(result.argument(0).toByteArray()).isEqualTo(bytes);
    }

    @Test
    void run_afterAKernelFault_worksInANewProcess() throws IOException {
        Program faulting = example("parallel_sum");
        KilnException fault =
                catchThrowableOfType(KilnException.class, () -> client.run(faulting, Tensor.of(new float[8])));
        assertThat(fault.reason()).isEqualTo("PROGRAM_FAILED");
        assertThat(fault).hasMessageContaining("CUDA_ERROR_ILLEGAL_ADDRESS");

        var random = new Random(2);
        float[] x = new float[1000];
        float[] y = new float[x.length];
        float[] expected = new float[x.length];
        for (int i = 0; i < x.length; i++) {
            x[i] = random.nextFloat();
            y[i] = random.nextFloat();
            expected[i] = y[i] + 2.5f * x[i];
        }
        RunResult result = client.run(example("saxpy"), Tensor.scalar(Type.f32, 2.5), Tensor.of(x), Tensor.of(y));

        assertThat(result.device()).isEqualTo("cuda:0");
        assertThat(result.argument(2).toFloatArray()).isEqualTo(expected);
    }

    @Test
    void profile_onAGpu_hasLaunchesAndTimesButNoCounts() throws IOException {
        Call call = Call.forProgram(example("saxpy"))
                .withArguments(Tensor.scalar(Type.f32, 2), Tensor.of(new float[1000]), Tensor.of(new float[1000]));

        RunResult result = client.run(call.withProfile());

        assertThat(result.profile().getMultiprocessors()).isEqualTo(132);
        assertThat(result.profile().getKernelsList()).singleElement().satisfies(kernel -> {
            assertThat(kernel.getLaunches()).isOne();
            assertThat(kernel.getDeviceTime())
                    .isEqualTo(result.toProto().getCost().getDeviceTime());
            assertThat(Durations.toNanos(kernel.getDeviceTime())).isPositive();
            assertThat(kernel.getGlobalBytesUsed()).isZero();
        });
    }

    @Test
    void sanitize_onANodeWithAGpu_takesTheCpuDeviceAndIsRefusedInAGpusWorkspace() throws IOException {
        Call call = Call.forProgram(example("parallel_sum"))
                .withArguments(Tensor.of(new float[8]))
                .withSanitize();

        assertThat(client.run(call).device()).isEqualTo("cpu");
        try (Workspace workspace = client.open("cuda")) {
            assertThat(catchThrowableOfType(KilnException.class, () -> workspace.run(call)))
                    .hasMessageContaining("only the CPU device");
        }
    }

    @Test
    void tokens_forkingAndJoiningInALoop_becomeStreamsAndEvents() {
        Program program = withKernels("""
                func.func @main(%x: memref<?xf32>, %y: memref<?xf32>, %z: memref<?xf32>) {
                  %c0 = arith.constant 0 : index
                  %c1 = arith.constant 1 : index
                  %turns = arith.constant 3000 : index
                  %one = arith.constant 1.0 : f32
                  %first = gpu.wait async
                  %last = scf.for %i = %c0 to %turns step %c1 iter_args(%before = %first) -> !gpu.async.token {
                    %s = gpu.wait async [%before]
                    %t = gpu.launch_func async [%s] @kernels::@saxpy $ONE args(%one : f32, %x : memref<?xf32>, %y : memref<?xf32>)
                    %idle = gpu.wait async
                    %u = gpu.launch_func async [%idle, %t] @kernels::@saxpy $ONE
                        args(%one : f32, %y : memref<?xf32>, %z : memref<?xf32>)
                    scf.yield %u : !gpu.async.token
                  }
                  gpu.wait [%last]
                  %fresh = gpu.wait async
                  %copied = gpu.memcpy async [%fresh] %x, %z : memref<?xf32>, memref<?xf32>
                  return
                }
                """);

        RunResult result =
                client.run(program, Tensor.of(new float[] {1}), Tensor.of(new float[1]), Tensor.of(new float[1]));

        assertThat(result.argument(0).toFloatArray()).containsExactly(3000 * 3001 / 2f);
    }

    /** The counts end the loops within a graph, at its end, and before there is one. */
    @ParameterizedTest
    @ValueSource(ints = {20, 1000, 1003})
    void launches_repeatedInLoops_replayAsGraphsAndAllHappenInOrder(int turns) {
        Program program = withKernels("""
                func.func @main(%x: memref<?xf32>, %y: memref<?xf32>, %z: memref<?xf32>, %turns: index,
                                %before: memref<16xindex>, %after: memref<16xindex>) {
                  %c1 = arith.constant 1 : index
                  gpu.launch_func @kernels::@show_driver $ONE args(%before : memref<16xindex>)
                  affine.for %round = 1 to 3 {
                    %whole = arith.index_cast %round : index to i32
                    %a = arith.sitofp %whole : i32 to f32
                    affine.for %i = 0 to %turns {
                      gpu.launch_func @kernels::@saxpy $ONE args(%a : f32, %x : memref<?xf32>, %y : memref<?xf32>)
                      gpu.launch_func @kernels::@saxpy $ONE args(%a : f32, %y : memref<?xf32>, %z : memref<?xf32>)
                    }
                  }
                  gpu.launch_func @kernels::@show_driver $ONE args(%after : memref<16xindex>)
                  return
                }
                """);
        float y = 0;
        float z = 0;
        for (int turn = 0; turn < 2 * turns; turn++) {
            float a = turn < turns ? 1 : 2;
            y += a;
            z += a * y;
        }

        RunResult result = client.run(
                program,
                Tensor.of(new float[] {1}),
                Tensor.of(new float[1]),
                Tensor.of(new float[1]),
                Tensor.scalar(Type.index, turns),
                Tensor.of(Type.index, new long[16]),
                Tensor.of(Type.index, new long[16]));

        assertThat(result.argument(2).toFloatArray()).containsExactly(z);
        long replays = FakeDriver.Seen.in(result.argument(5)).replays()
                - FakeDriver.Seen.in(result.argument(4)).replays();
        assertThat(replays > 0).isEqualTo(turns > 100);
    }

    @Test
    void launch_thatOnlyTheDriverRefuses_isAnInvalidLaunch() {
        Program program = withKernels("""
                func.func @main(%out: memref<16xindex>) {
                  %c1 = arith.constant 1 : index
                  %bytes = arith.constant 232448 : i32
                  gpu.launch_func @kernels::@show_launch $ONE dynamic_shared_memory_size %bytes args(%out : memref<16xindex>)
                  return
                }
                """);

        KilnException error = catchThrowableOfType(
                KilnException.class, () -> client.run(program, Tensor.of(Type.index, new long[16])));

        assertThat(error.reason()).isEqualTo("INVALID_LAUNCH");
        assertThat(error).hasMessageContaining("CUDA_ERROR_INVALID_VALUE");
    }

    @Test
    void launch_withClustersOnAStream_reachesTheDriverWhole() {
        Program program = withKernels("""
                func.func @main(%out: memref<16xindex>) {
                  %c1 = arith.constant 1 : index
                  %c2 = arith.constant 2 : index
                  %c3 = arith.constant 3 : index
                  %c5 = arith.constant 5 : index
                  %c6 = arith.constant 6 : index
                  %c8 = arith.constant 8 : index
                  %bytes = arith.constant 70000 : i32
                  %stream = gpu.wait async
                  %done = gpu.launch_func async [%stream] @kernels::@show_launch clusters in (%c2, %c3, %c1)
                      blocks in (%c8, %c6, %c5) threads in (%c3, %c5, %c2) dynamic_shared_memory_size %bytes
                      args(%out : memref<16xindex>)
                  return
                }
                """);

        long[] seen = client.run(program, Tensor.of(Type.index, new long[16]))
                .argument(0)
                .toLongArray();

        assertThat(seen).startsWith(8, 6, 5, 3, 5, 2, 70000, 2, 3, 1, 0);
        assertThat(FakeDriver.seen(client::run).cubins())
                .as("the cubins that the driver was given")
                .isPositive();
    }

    @Test
    void tensorMap_ofAViewThatTheHostChangesLater_isEncodedForCurrentData() {
        Program program = withKernels("""
                func.func @main(%out: memref<16xindex>) {
                  %c1 = arith.constant 1 : index
                  %c8 = arith.constant 8 : index
                  %c16 = arith.constant 16 : index
                  %all = memref.alloc() : memref<40x64xbf16>
                  %view = memref.subview %all[1, 8] [30, 50] [1, 1] : memref<40x64xbf16> to memref<30x50xbf16, strided<[64, 1], offset: 72>>
                  %any = memref.cast %view : memref<30x50xbf16, strided<[64, 1], offset: 72>> to memref<*xbf16>
                  %map = nvgpu.tma.create.descriptor %any box[%c8, %c16] : memref<*xbf16> -> !Map
                  %mark = arith.constant 0x3F4D : bf16
                  memref.store %mark, %all[%c1, %c8] : memref<40x64xbf16>
                  gpu.launch_func @kernels::@show_map $ONE args(%out : memref<16xindex>, %map : !Map)
                  return
                }
                """);

        long[] seen = client.run(program, Tensor.of(Type.index, new long[16]))
                .argument(0)
                .toLongArray();

        assertThat(seen).containsExactly(9, 2, 0x4D, 0, 1, 2, 1, 50, 30, 0, 0, 128, 0, 16, 8, 0);
    }

    /** The driver gives out memory full of other bytes. */
    @Test
    void alloc_newDeviceMemory_showsNothingOfWhatWasThere() {
        Program program = Program.forText("""
                func.func @main(%seen: memref<77777xi8>) {
                  %fresh = gpu.alloc() : memref<77777xi8>
                  gpu.memcpy %seen, %fresh : memref<77777xi8>, memref<77777xi8>
                  return
                }
                """);
        byte[] poison = new byte[77777];
        Arrays.fill(poison, (byte) -1);

        assertThat(client.run(program, Tensor.of(poison)).argument(0).toByteArray())
                .containsOnly(0);
    }

    @Test
    void open_onANodeWithTwoGpus_takesTheOneWithTheFewestWorkspaces() throws IOException {
        try (Workspace first = client.open("cuda")) {
            assertThat(first.device().getName()).isEqualTo("cuda:0");
            try (Workspace second = client.open("")) {
                assertThat(second.device().getName()).isEqualTo("cuda:1");
                DeviceBuffer y = second.allocate(Type.f32, 2);
                second.run(example("saxpy"), Tensor.scalar(Type.f32, 2), Tensor.of(new float[] {1, 2}), y);
                assertThat(y.download().toFloatArray()).containsExactly(2, 4);
            }
            try (Workspace third = client.open("cuda")) {
                assertThat(third.device().getName()).isEqualTo("cuda:1");
            }
        }
    }

    /** The driver puts work off until someone waits, and takes a millisecond for each piece. */
    @Test
    void submit_manyLaunches_givesEachItsOwnDeviceTime() throws IOException {
        try (Workspace gpu = client.open("cuda:1")) {
            DeviceBuffer y = gpu.allocate(Type.f32, 1);
            Call call = Call.forProgram(example("saxpy"))
                    .withArguments(Tensor.scalar(Type.f32, 1), gpu.upload(Tensor.of(new float[] {1})), y);
            gpu.run(call);

            var results = Stream.generate(() -> gpu.submit(call)).limit(3000).toList();

            assertThat(y.download().toFloatArray()).containsExactly(3001);
            assertThat(results).allMatch(result -> result.join().deviceTime().toMillis() == 1);
        }
    }

    /** Runs of unlike lengths share a measurement too, and each still gets its own part of it. */
    @Test
    void submit_twoProgramsByTurns_sharesEventsAndGraphsAmongTheRuns() throws IOException {
        Program thrice = withKernels("""
                func.func @main(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
                  %c1 = arith.constant 1 : index
                  affine.for %i = 0 to 3 {
                    gpu.launch_func @kernels::@saxpy $ONE args(%a : f32, %x : memref<?xf32>, %y : memref<?xf32>)
                  }
                  return
                }
                """);
        int rounds = 5000;
        try (Workspace gpu = client.open("cuda:0")) {
            DeviceBuffer x = gpu.upload(Tensor.of(new float[] {1}));
            DeviceBuffer y = gpu.allocate(Type.f32, 1);
            DeviceBuffer z = gpu.allocate(Type.f32, 1);
            List<Call> calls = List.of(
                    Call.forProgram(example("saxpy")).withArguments(Tensor.scalar(Type.f32, 1), x, y),
                    Call.forProgram(thrice).withArguments(Tensor.scalar(Type.f32, 0x1p-10), y, z));
            calls.forEach(gpu::run);
            FakeDriver.Seen before = FakeDriver.seen(gpu::run);

            var results = IntStream.range(0, 2 * rounds)
                    .mapToObj(i -> gpu.submit(calls.get(i % 2)))
                    .toList();

            FakeDriver.Seen after = FakeDriver.seen(gpu::run);
            float sum = 0;
            for (int i = 0; i < 3 * (rounds + 1); i++) {
                int ones = i / 3 + 1;
                sum += 0x1p-10f * ones;
            }
            assertThat(z.download().toFloatArray()).containsExactly(sum);
            assertThat(after.events() - before.events())
                    .as("two for each run would be " + 4 * rounds)
                    .isLessThan(2L * rounds);
            assertThat(after.replays()).isGreaterThan(before.replays());
            assertThat(IntStream.range(0, results.size()))
                    .allMatch(i -> results.get(i).join().deviceTime().toMillis() == (i % 2 == 0 ? 1 : 3));
        }
    }

    @Test
    void workspace_outOfDeviceMemoryAndThenAFault_survivesOnlyTheFirst() throws IOException {
        Program faulting = example("thread_ids");
        try (Workspace gpu = client.open("cuda")) {
            DeviceBuffer x = gpu.upload(Tensor.of(new float[] {7}));

            KilnException full = catchThrowableOfType(KilnException.class, () -> gpu.allocate(Type.i8, 2L << 30));
            assertThat(full).hasMessageContainingAll("RESOURCE_EXHAUSTED", "cuda:0 has no room");
            assertThat(x.download().toFloatArray()).containsExactly(7);

            DeviceBuffer out = gpu.allocate(Type.index, 4);
            KilnException fault = catchThrowableOfType(KilnException.class, () -> gpu.run(faulting, out));
            assertThat(fault.reason()).isEqualTo("PROGRAM_FAILED");
            assertThat(fault).hasMessageContainingAll("CUDA_ERROR_ILLEGAL_ADDRESS", "buffers are lost");
            assertThat(catchThrowableOfType(KilnException.class, x::download).reason())
                    .isEqualTo("WORKSPACE_LOST");
        }
    }
}
