package dev.kiln.server;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.server.Refusals.refused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Reason;
import dev.kiln.sdk.CompiledProgram;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.cuda.CudaIpc;
import dev.kiln.sdk.cuda.CudaKernel;
import dev.kiln.sdk.cuda.CudaProgram;
import dev.kiln.sdk.cuda.DeviceAllocator;
import dev.kiln.sdk.cuda.DeviceArray;
import dev.kiln.sdk.cuda.Results;
import dev.kiln.testing.OwnContext;
import dev.kiln.v1.IpcMemory;
import dev.kiln.v1.LaunchPlan;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** kiln-sdk-cuda against the stand-in driver. {@link OwnContextTest} runs these in a JVM that has that on its library path. */
class OwnContextCases {
    @AutoClose
    private static final KilnClient KILN = KilnClient.embedded();

    @AutoClose
    private final OwnContext gpu = new OwnContext();

    private final Counting allocator = new Counting();

    private static final class Counting implements DeviceAllocator {
        final IdentityHashMap<CUdeviceptr, Long> held = new IdentityHashMap<>();
        int allocations;

        @Override
        public CUdeviceptr allocate(long bytes, CUstream stream) {
            CUdeviceptr memory = STREAM_ORDERED.allocate(bytes, stream);
            held.put(memory, bytes);
            allocations++;
            return memory;
        }

        @Override
        public void free(CUdeviceptr memory, long bytes, CUstream stream) {
            assertThat(held.remove(memory)).isEqualTo(bytes);
            STREAM_ORDERED.free(memory, bytes, stream);
        }
    }

    /** With arguments, launches what the Python reader is to. */
    static void main(String[] file) throws IOException {
        if (file.length > 0) {
            launchAll(CompiledProgram.read(Path.of(file[0])), file[1]);
            return;
        }
        var listener = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(OwnContextCases.class))
                                .build(),
                        listener);
        listener.getSummary().printFailuresTo(new PrintWriter(System.out, true, UTF_8), 8);
        System.out.println(listener.getSummary().getTestsSucceededCount() + " passed, "
                + listener.getSummary().getTotalFailureCount() + " failed");
    }

    private static void launchAll(CompiledProgram compiled, String call) {
        List<String> words = List.of(call.split(" "));
        try (var gpu = new OwnContext();
                CudaProgram program = CudaProgram.load(compiled)) {
            CudaKernel kernel = program.kernel(words.getFirst());
            kernel.launch(
                    gpu.stream,
                    IntStream.range(1, words.size())
                            .mapToObj(i -> {
                                LaunchPlan.Port port = kernel.plan().getArguments(i - 1);
                                long[] numbers = Stream.of(words.get(i).split("x"))
                                        .mapToLong(Long::parseLong)
                                        .toArray();
                                Type type = Type.mlir(port.getElementType());
                                return port.hasOffset()
                                        ? gpu.upload(Tensor.of(
                                                        type,
                                                        new double
                                                                [(int) Arrays.stream(numbers)
                                                                        .reduce(1, Math::multiplyExact)])
                                                .withShape(numbers))
                                        : numbers[0];
                            })
                            .toArray());
            assertThat(JCudaDriver.cuCtxSynchronize()).isZero();
        }
    }

    private static CudaProgram load(Program source) {
        return CudaProgram.load(CompiledProgram.of(KILN.compile(source, CudaProgram.chip())));
    }

    private DeviceArray zeros(String type, long... shape) {
        return gpu.upload(Tensor.of(
                        Type.mlir(type), new double[(int) Arrays.stream(shape).reduce(1, Math::multiplyExact)])
                .withShape(shape));
    }

    @Test
    void launch_fromAThreadWithNoContext_passesScalarsAndArrays() throws Exception {
        try (CudaProgram program = load(FakeDriver.example("saxpy"))) {
            DeviceArray x = gpu.upload(Tensor.of(new float[] {1, 2, 3}));
            DeviceArray y = gpu.upload(Tensor.of(new float[] {10, 20, 30}));

            CompletableFuture.runAsync(() -> program.kernel("main").launch(gpu.stream, -2.5, x, y))
                    .get();

            assertThat(gpu.download(y).toFloatArray()).containsExactly(7.5f, 15, 22.5f);
        }
    }

    @Test
    void launch_withClustersAndATensorMapByAddress_reachesTheDriverWhole() {
        try (CudaProgram program = load(FakeDriver.withKernels("""
                func.func @main(%launch: memref<16xindex>, %shown: memref<16xindex>, %tensor: memref<32x64xbf16>, %blocks: index) -> index {
                  %c1 = arith.constant 1 : index
                  %c2 = arith.constant 2 : index
                  %c8 = arith.constant 8 : index
                  %c16 = arith.constant 16 : index
                  %bytes = arith.constant 60000 : i32
                  gpu.launch_func @kernels::@show_launch clusters in (%c2, %c1, %c1) blocks in (%blocks, %c2, %c1) threads in (%c8, %c1, %c2)
                      dynamic_shared_memory_size %bytes args(%launch : memref<16xindex>)
                  %any = memref.cast %tensor : memref<32x64xbf16> to memref<*xbf16>
                  %map = nvgpu.tma.create.descriptor %any box[%c8, %c16] : memref<*xbf16> -> !Map
                  gpu.launch_func @kernels::@show_map $ONE args(%shown : memref<16xindex>, %map : !Map)
                  %twice = arith.muli %blocks, %c2 : index
                  return %twice : index
                }
                """))) {
            DeviceArray launch = gpu.upload(Tensor.of(Type.index, new long[16]));
            DeviceArray shown = gpu.upload(Tensor.of(Type.index, new long[16]));
            CUdeviceptr tensor = zeros("bf16", 32, 64).pointer();
            CudaKernel kernel = program.kernel("main").withAllocator(allocator);

            refused(
                    Reason.INVALID_LAUNCH,
                    () -> kernel.launch(gpu.stream, launch, shown, tensor, 5),
                    "'gpu.launch_func' op",
                    "do not divide");
            Results results = kernel.launch(gpu.stream, launch.pointer(), shown, tensor, 6);

            assertThat(results.scalar(0).toLong()).isEqualTo(12);
            assertThat(gpu.download(launch).toLongArray()).startsWith(6, 2, 1, 8, 1, 2, 60000, 2, 1, 1, 0);
            assertThat(Arrays.copyOfRange(gpu.download(shown).toLongArray(), 7, 16))
                    .containsExactly(64, 32, 0, 0, 128, 0, 16, 8, 0);
            assertThat(allocator.allocations).isOne();
            assertThat(allocator.held).isEmpty();
        }
    }

    @Test
    void allocator_ofTheCaller_getsBackTemporariesAtOnceAndResultsAtTheirClose() throws IOException {
        try (CudaProgram program = load(FakeDriver.example("planned"))) {
            program.kernel("sum_of_squares")
                    .withAllocator(allocator)
                    .launch(gpu.stream, zeros("f32", 100_000), zeros("f32"));
            assertThat(allocator.allocations).isPositive();
            assertThat(allocator.held).isEmpty();

            try (Results results = program.kernel("product")
                    .withAllocator(allocator)
                    .launch(gpu.stream, zeros("bf16", 70, 256), zeros("bf16", 256, 256))) {
                assertThat(results.array(0)).hasToString("f32[70, 256]");
                assertThat(allocator.held.values()).containsExactly(70L * 256 * Float.BYTES);
                assertThat(results.allocations()).hasSize(1);
            }
            assertThat(allocator.held).isEmpty();
            assertThat(JCudaDriver.cuCtxSynchronize()).isZero();
        }
    }

    @Test
    void arguments_thatDoNotFit_areRefusedBeforeAnyWork() throws IOException {
        try (CudaProgram program = load(FakeDriver.example("planned"))) {
            CudaKernel axpy = program.kernel("axpy");
            CudaKernel product = program.kernel("product");
            DeviceArray x = zeros("f32", 100);
            DeviceArray b = zeros("bf16", 256, 256);
            System.out.println("nothing from here");

            refused(
                    Reason.INDEX_OUT_OF_BOUNDS,
                    () -> axpy.launch(gpu.stream, 2, x, x, 101),
                    "'affine.load' op",
                    "from 0 to 100");
            refused(Reason.ARGUMENT_MISMATCH, () -> axpy.launch(gpu.stream, 2, x, x), "takes 4, but 3");
            refused(
                    Reason.ARGUMENT_MISMATCH,
                    () -> axpy.launch(gpu.stream, 2, x, x, 1.5),
                    "arguments[3]",
                    "index takes integers");
            refused(
                    Reason.ARGUMENT_MISMATCH,
                    () -> axpy.launch(gpu.stream, 2, x.pointer(), x, 1),
                    "arguments[1]",
                    "DeviceArray.of");
            refused(
                    Reason.ARGUMENT_MISMATCH,
                    () -> axpy.launch(gpu.stream, 2, x, b, 1),
                    "arguments[2]",
                    "bf16[256, 256]");
            refused(
                    Reason.ARGUMENT_MISMATCH,
                    () -> axpy.launch(gpu.stream, 2, x, x.withStrides(2), 1),
                    "the strides [2]");
            refused(
                    Reason.ARGUMENT_MISMATCH,
                    () -> axpy.launch(gpu.stream, 2, x, DeviceArray.of(x.address() + 2, f32, 5), 1),
                    "multiple of 4");
            refused(
                    Reason.ARGUMENT_MISMATCH,
                    () -> axpy.launch(gpu.stream, 2, x, DeviceArray.of(0, f32, 5), 1),
                    "null");
            refused(
                    Reason.PROGRAM_FAILED,
                    () -> product.launch(gpu.stream, DeviceArray.of(b.address() + 2, b.elementType(), 3, 256), b),
                    "argument 0",
                    "16 bytes");
            refused(Reason.UNKNOWN_ENTRY, () -> program.kernel("main"), "[sum_of_squares, product, axpy]");
            System.out.println("to here");
        }
    }

    @Test
    void load_forAnotherChipOrWithNoPlanOrNoContext_saysSo() throws IOException {
        CompiledProgram later = CompiledProgram.of(KILN.compile(FakeDriver.example("saxpy"), "sm_100"));

        refused(
                Reason.DEVICE_NOT_AVAILABLE,
                () -> CudaProgram.load(later),
                "compiled for sm_100",
                "9.0",
                "compile it for sm_90a");
        refused(
                Reason.DEVICE_NOT_AVAILABLE,
                () -> CompletableFuture.runAsync(() -> CudaProgram.load(later)).join(),
                "make current");
        try (CudaProgram program = load(FakeDriver.example("parallel_sum"))) {
            refused(Reason.UNKNOWN_ENTRY, () -> program.kernel("main"), "has no launch plan", "on the host");
        }
    }

    @Test
    void ipc_inEachDirection_sharesTheMemory() throws IOException {
        DeviceArray whole = gpu.upload(Tensor.of(new float[] {9, 1, 2, 3, 4}));
        try (Workspace workspace = KILN.open("cuda");
                DeviceBuffer x = CudaIpc.share(DeviceArray.of(whole.address() + 4, f32, 4), workspace);
                DeviceBuffer y = workspace.upload(Tensor.of(new float[] {0, 10, 20, 30, 40}));
                CudaIpc opened = CudaIpc.open(y.slice(1, 4))) {
            workspace.run(FakeDriver.example("saxpy"), Tensor.scalar(f32, 2), x, y.slice(1, 4));
            assertThat(gpu.download(opened.array()).toFloatArray()).containsExactly(12, 24, 36, 48);

            x.upload(Tensor.of(new float[] {5, 6, 7, 8}));
            assertThat(gpu.download(whole).toFloatArray()).containsExactly(9, 5, 6, 7, 8);
        }
    }

    @Test
    void import_ofMemoryThatTheClientHasNotMarked_isRefusedLikeAHandleThatIsNone() {
        try (Workspace owner = KILN.open("cuda");
                Workspace other = KILN.open("cuda")) {
            IpcMemory known = owner.upload(Tensor.of(new int[8])).exportIpc();

            List<String> refusals = Stream.of(
                            known,
                            known.toBuilder().setOffset(1L << 40).build(),
                            known.toBuilder()
                                    .setHandle(ByteString.copyFrom(new byte[64]))
                                    .build(),
                            IpcMemory.getDefaultInstance())
                    .map(memory -> refused(Reason.INVALID_REQUEST, () -> other.importIpc(memory, new byte[16], i32, 8))
                            .getMessage())
                    .toList();

            assertThat(Set.copyOf(refusals)).hasSize(1);
        }
    }

    @Test
    void loanAndSharedBuffer_onAGpu_reachKernels() throws IOException {
        try (Workspace lender = KILN.open("cuda");
                Workspace borrower = KILN.open("cuda")) {
            DeviceBuffer x = lender.upload(Tensor.of(new float[] {1, 2, 3}));
            DeviceBuffer borrowed = borrower.borrow(x.lend());
            DeviceBuffer y = borrower.allocateShared(f32, 3);
            y.memory().asFloatBuffer().put(new float[] {10, 20, 30});
            x.close();
            lender.upload(Tensor.of(new float[3]));

            RunResult ran = borrower.run(FakeDriver.example("saxpy"), Tensor.scalar(f32, 2), borrowed, y);

            assertThat(Tensor.ofBytes(f32, y.memory()).toFloatArray()).containsExactly(12, 24, 36);
            assertThat(ran.toProto().getCost().getBytesToDevice()).isEqualTo(12);
        }
    }
}
