package dev.kiln.server;

import static dev.kiln.server.FakeDriver.withKernels;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an executor asks of the stand-in driver for temporaries, transfers and stacks. */
@Timeout(120)
class GpuMemoryTest {
    private static final long MIB = 1 << 20;

    /** More than the small blocks that these tests leave in the pool, and less than a temporary. */
    private static final long SMALL_BLOCKS = 24 * MIB;

    /** Room for the 48 KiB frame's 12.1 GiB of stacks, and half a GiB more. */
    private static final String LIMIT = "12920M";

    private static TestServer server;
    private static KilnClient client;

    @BeforeAll
    static void start(@TempDir Path driver) throws Exception {
        FakeDriver.build(driver);
        server = FakeDriver.serve(driver, "KILN_MAX_DEVICE_MEMORY", LIMIT);
        client = KilnClient.forAddress(server.grpcAddress());
    }

    @AfterAll
    static void stop() {
        client.close();
        server.close();
    }

    /** Each turn has a temporary of 40 MB, which a kernel uses. */
    private static final Program TEMPORARIES = withKernels("""
            func.func @main(%before: memref<16xindex>, %after: memref<16xindex>) {
              %c1 = arith.constant 1 : index
              %n = arith.constant 10000000 : index
              %a = arith.constant 1.0 : f32
              gpu.launch_func @kernels::@show_driver $ONE args(%before : memref<16xindex>)
              affine.for %i = 0 to 20 {
                %t = gpu.alloc(%n) : memref<?xf32>
                gpu.launch_func @kernels::@saxpy $ONE args(%a : f32, %t : memref<?xf32>, %t : memref<?xf32>)
                gpu.dealloc %t : memref<?xf32>
              }
              gpu.launch_func @kernels::@show_driver $ONE args(%after : memref<16xindex>)
              return
            }
            """);

    private static Tensor room() {
        return Tensor.of(Type.index, new long[16]);
    }

    @Test
    void temporary_largeAndInALoop_isAllocatedOnceAndGivenBackAfterTheRun() {
        RunResult run = client.run(TEMPORARIES, room(), room());

        long made = FakeDriver.Seen.in(run.argument(1)).allocations()
                - FakeDriver.Seen.in(run.argument(0)).allocations();
        assertThat(made).as("the temporary, and perhaps the last argument").isBetween(1L, 2L);
        assertThat(FakeDriver.seen(client::run).bytes()).isLessThan(SMALL_BLOCKS);
    }

    @Test
    void temporary_inAWorkspaceThatFallsSilent_isGivenBack() throws Exception {
        try (Workspace gpu = client.open("cuda")) {
            RunResult run = gpu.run(TEMPORARIES, room(), room());
            assertThat(FakeDriver.Seen.in(run.argument(1)).bytes()).isGreaterThan(38 * MIB);

            var rest = new RestClient(server);
            Children.await(() -> rest.get("/q/metrics").body().contains("kiln_held_memory_bytes{side=\"device\"} 0.0"));

            assertThat(FakeDriver.seen(gpu::run).bytes()).isLessThan(SMALL_BLOCKS);
        }
    }

    /** The driver copies late, so a slot that was reused too soon would show. */
    @Test
    void transfers_largerThanTheRing_arePinnedAndWaitForNoContext() {
        Program copy = Program.forText("""
                func.func @main(%from: memref<?xi8>, %to: memref<?xi8>) {
                  gpu.memcpy %to, %from : memref<?xi8>, memref<?xi8>
                  return
                }
                """);
        FakeDriver.Seen before = FakeDriver.seen(client::run);
        for (int size : new int[] {1, 4 << 20, (4 << 20) + 1, 37_000_001}) {
            byte[] bytes = new byte[size];
            new Random(size).nextBytes(bytes);

            assertThat(client.run(copy, Tensor.of(bytes), Tensor.of(new byte[size]))
                            .argument(1))
                    .isEqualTo(Tensor.of(bytes));
        }

        FakeDriver.Seen after = FakeDriver.seen(client::run);
        assertThat(after.pageable()).isZero();
        assertThat(after.waits() - before.waits())
                .as("only the idle executor's probe waits so")
                .isLessThanOrEqualTo(2);
    }

    @Test
    void uploads_betweenLaunchesWithNoWait_eachReachTheirOwnLaunch() {
        Program program = withKernels("""
                func.func @main(%x: memref<?xf32>, %y: memref<?xf32>) {
                  %c0 = arith.constant 0 : index
                  %c1 = arith.constant 1 : index
                  %a = arith.constant 1.0 : f32
                  affine.for %i = 0 to 3000 {
                    %whole = arith.index_cast %i : index to i32
                    %v = arith.sitofp %whole : i32 to f32
                    memref.store %v, %x[%c0] : memref<?xf32>
                    gpu.launch_func @kernels::@saxpy $ONE args(%a : f32, %x : memref<?xf32>, %y : memref<?xf32>)
                  }
                  return
                }
                """);

        RunResult run = client.run(program, Tensor.of(new float[5000]), Tensor.of(new float[5000]));

        assertThat(run.argument(1).toFloatArray()[0]).isEqualTo(2999 * 3000 / 2f);
    }

    /** The driver gives the kernel {@code idle_N} a frame of N bytes. This one also allocates {@code n} floats. */
    private static Call withFrame(int bytes, int floats) {
        Program program = Program.forText("""
                module attributes {gpu.container_module} {
                  gpu.module @kernels {
                    gpu.func @idle_FRAME(%n: index) kernel {
                      ALLOCA
                      gpu.return
                    }
                    gpu.func @show_driver(%out: memref<16xindex>) kernel {
                      %t = gpu.thread_id x
                      memref.store %t, %out[%t] : memref<16xindex>
                      gpu.return
                    }
                  }
                  func.func @main(%n: index, %out: memref<16xindex>) {
                    %c1 = arith.constant 1 : index
                    gpu.launch_func @kernels::@idle_FRAME blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%n : index)
                    gpu.launch_func @kernels::@show_driver blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
                        args(%out : memref<16xindex>)
                    return
                  }
                }""".replace("FRAME", "" + bytes)
                .replace("ALLOCA", floats == 0 ? "" : "%own = memref.alloca(%n) : memref<?xf32>"));
        return Call.forProgram(program).withArguments(Tensor.scalar(Type.index, floats), room());
    }

    @ParameterizedTest
    @CsvSource({"512, 0, 1024", "49152, 0, 49152", "0, 5000, 21504", "2048, 5000, 23552"})
    void stack_ofAFrameAndADynamicAlloca_isReservedAndGivenBack(int frame, int floats, long reserved) {
        assertThat(FakeDriver.Seen.in(client.run(withFrame(frame, floats)).argument(1))
                        .stack())
                .isEqualTo(reserved);
        assertThat(FakeDriver.seen(client::run).stack()).isEqualTo(1024);
    }

    @Test
    void stack_pastTheCallersLimitOrTheGpus_isRefusedAtTheLaunch() {
        KilnException counted = catchThrowableOfType(KilnException.class, () -> client.run(withFrame(65536, 0)));
        KilnException impossible = catchThrowableOfType(KilnException.class, () -> client.run(withFrame(0, 200_000)));

        assertThat(counted.reason()).isEqualTo("OUT_OF_MEMORY");
        assertThat(counted)
                .hasMessageContainingAll(
                        "gpu.launch_func", "65536 bytes of stack", "270336 threads", "kiln.max-device-memory");
        assertThat(impossible.reason()).isEqualTo("INVALID_LAUNCH");
        assertThat(impossible).hasMessageContaining("a GPU allows 524288");
    }

    @Test
    void stack_keptInAWorkspace_makesWayForABuffer() {
        try (Workspace gpu = client.open("cuda")) {
            gpu.run(withFrame(49152, 0));

            gpu.allocate(Type.i8, 600 * MIB);

            assertThat(FakeDriver.seen(gpu::run).stack()).isEqualTo(1024);
        }
    }
}
